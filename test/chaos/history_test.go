package chaos

import (
	"fmt"
	"maps"
	"slices"
)

// A recipe is the number of a chart, and that of the policy's patch. Both only go up.
type recipe struct{ chart, patch int }

// An edition is what a revision or an object was rendered from. Entry numbers the resource's specs, and only goes up too.
type edition struct {
	recipe
	entry int
}

func (e edition) String() string {
	return fmt.Sprintf("chart %d, patch %d, entry %d", e.chart, e.patch, e.entry)
}

// lags reports whether any part of an edition is older than another's.
func (e edition) lags(other edition) bool {
	return e.chart < other.chart || e.patch < other.patch || e.entry < other.entry
}

// An event is the new state of one thing in the cluster: an [object], a [revision], a [resource], a [hookFailure], an [offer], a [definition] or the [weather].
// The vaults have events of their own.
type event interface {
	enter(*past)
}

// An object is one of the chart's, or a stranger's with such a name. Releases are named NAMESPACE/NAME, and objects KIND/NAME.
type object struct {
	name, uid string
	// holder is the release that Helm's annotations name, if any.
	holder string
	// gone is set as soon as its deletion has begun, and byUser if that was the test's doing.
	kept, retained, gone, byUser bool
	// edition is zero for a kind that does not show it.
	edition edition
	// essence is what must not change by itself: a Secret's data, or a workload's pods.
	essence string
	// healthy is set for a Receipt that has been seen to work.
	healthy bool
}

// A revision is a release record.
type revision struct {
	release string
	number  int
	state   revisionState
	edition edition
	objects []string
}

type revisionState int

const (
	// unproven revisions are being written, or are at the health gate.
	unproven revisionState = iota
	accepted
	failed
	deleted
)

// A resource asks for a release. It is no longer wanted once its deletion has begun.
type resource struct {
	release string
	wanted  bool
	entry   int
}

// A hookFailure is a hook's pod that has failed. Its edition has no patch.
type hookFailure struct {
	release string
	edition edition
}

// An offer is a new chart, or else a new policy with its patch and its maxConcurrent.
type offer struct {
	chart, patch, places int
	flawed               bool
}

// A definition says whether the Receipts' is being deleted, which takes them all with it.
type definition struct{ going bool }

// The weather is refusing from the start of a fault that makes requests fail, until the fleet has converged.
type weather struct{ refusing bool }

// past is what the events so far come to.
type past struct {
	// objects has the last version of each, gone or not.
	objects   map[string]object
	resources map[string]resource
	// revisions are each release's, oldest first. A list is replaced, and never changed.
	revisions map[string][]revision

	// failedHooks has each release's last. The record stays pending while the upgrade is undone.
	failedHooks map[string]edition

	latest recipe
	// places is the most that any policy with a patch has allowed. A rollout may have begun under any of them.
	places map[int]int
	// trying has the last recipe that a rollout has brought to each release, until the release has been healthy with it.
	trying map[string]recipe

	receiptsGoing, refusing bool

	vaults map[string]vaultPast
	// reached has the vaults that have begun an attempt at each version, and flawed the versions that cannot work. A list is never changed.
	reached map[string][]string
	flawed  map[string]bool
	// undone and recorded have edits to the vaults.
	undone, recorded map[string]bool
}

func newPast() past {
	return past{
		objects: map[string]object{}, resources: map[string]resource{}, revisions: map[string][]revision{},
		places: map[int]int{}, trying: map[string]recipe{}, failedHooks: map[string]edition{},
		vaults: map[string]vaultPast{}, reached: map[string][]string{}, flawed: map[string]bool{},
		undone: map[string]bool{}, recorded: map[string]bool{},
	}
}

func (p past) clone() past {
	p.objects, p.resources, p.revisions = maps.Clone(p.objects), maps.Clone(p.resources), maps.Clone(p.revisions)
	p.places, p.trying = maps.Clone(p.places), maps.Clone(p.trying)
	p.failedHooks = maps.Clone(p.failedHooks)
	p.vaults, p.reached = maps.Clone(p.vaults), maps.Clone(p.reached)
	p.undone, p.recorded = maps.Clone(p.undone), maps.Clone(p.recorded)
	// The charts are not in etcd, so flawed stays shared.
	return p
}

func (o object) enter(p *past) {
	switch {
	case p.bringsRecipe(o):
		p.trying[o.holder] = o.edition.recipe
	case o.healthy && p.trying[o.holder] == o.edition.recipe:
		delete(p.trying, o.holder)
	}
	p.objects[o.name] = o
}

// revisionsWith returns a release's revisions as they are after a write to one of them.
func (p past) revisionsWith(r revision) []revision {
	all := slices.DeleteFunc(slices.Clone(p.revisions[r.release]), func(old revision) bool { return old.number == r.number })
	if r.state != deleted {
		all = append(all, r)
	}
	slices.SortFunc(all, func(a, b revision) int { return a.number - b.number })
	return all
}

// unlisted names the objects that a release has neither deleted nor retained, and that none of some revisions has.
func (p past) unlisted(release string, revisions []revision) []string {
	var names []string
	for name, o := range p.objects {
		listed := slices.ContainsFunc(revisions, func(r revision) bool { return slices.Contains(r.objects, name) })
		if o.holder == release && !o.gone && !o.kept && !o.retained && !listed {
			names = append(names, name)
		}
	}
	return names
}

func (r revision) enter(p *past) {
	p.revisions[r.release] = p.revisionsWith(r)
	// A Receipt that an earlier attempt has left as it is wanted is not written again, and so is not reported healthy again.
	if r.state == accepted && p.trying[r.release] == r.edition.recipe && p.isHealthyWith(r.release, r.edition) {
		delete(p.trying, r.release)
	}
}

func (p past) isHealthyWith(release string, e edition) bool {
	for _, o := range p.objects {
		if o.holder == release && o.edition == e && o.healthy && !o.gone {
			return true
		}
	}
	return false
}

func (r resource) enter(p *past) {
	p.resources[r.release] = r
	if !r.wanted {
		delete(p.trying, r.release)
	}
}

func (o offer) enter(p *past) {
	if o.chart != 0 {
		p.latest.chart = o.chart
		p.flawed[vaultVersion(o.chart)] = o.flawed
		return
	}
	p.latest.patch, p.places[o.patch] = o.patch, max(p.places[o.patch], o.places)
}

func (h hookFailure) enter(p *past) { p.failedHooks[h.release] = h.edition }

func (d definition) enter(p *past) { p.receiptsGoing = d.going }

func (w weather) enter(p *past) { p.refusing = w.refusing }

// split returns a release's last accepted revision, or nil, and the attempts that have come after it.
func (p past) split(release string) (good *revision, attempts []revision) {
	all := p.revisions[release]
	for i, r := range slices.Backward(all) {
		if r.state == accepted {
			return &r, all[i+1:]
		}
	}
	return nil, all
}

// asked is what a release would be with the latest of everything.
func (p past) asked(release string) edition {
	return edition{p.latest, p.resources[release].entry}
}

// bringsRecipe reports whether an object is the first sign that an installed release has had its turn in a rollout.
func (p past) bringsRecipe(o object) bool {
	owner := p.resources[o.holder]
	good, _ := p.split(o.holder)
	if o.gone || o.edition == (edition{}) || !owner.wanted || good == nil {
		return false
	}
	hasIt := func(e edition) bool { return e.chart >= o.edition.chart && e.patch >= o.edition.patch }
	return !hasIt(good.edition) && !hasIt(p.objects[o.name].edition) && p.trying[o.holder] != o.edition.recipe
}
