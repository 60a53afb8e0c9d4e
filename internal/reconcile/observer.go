package reconcile

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/skeg-operator/skeg/internal/action"
	"github.com/skeg-operator/skeg/internal/config"
	"github.com/skeg-operator/skeg/internal/crds"
	"github.com/skeg-operator/skeg/internal/engine"
	"github.com/skeg-operator/skeg/internal/fleet"
	"github.com/skeg-operator/skeg/internal/lookup"
	"github.com/skeg-operator/skeg/internal/pool"
	"github.com/skeg-operator/skeg/internal/release"
	"github.com/skeg-operator/skeg/internal/retained"
	"github.com/skeg-operator/skeg/internal/rollout"
	"github.com/skeg-operator/skeg/internal/values"
	"github.com/skeg-operator/skeg/internal/window"
)

// observer reads a release's inputs and records. It changes nothing but its own caches, and reads
// each thing again only after its watch has shown a change.
type observer struct {
	kind *Kind
	// notify asks for a reconcile.
	notify func()
	// reconcileNow is the last value seen of that annotation.
	reconcileNow string

	// tools, values and lookups are nil until the first [observer.use].
	tools     *engine.Tools
	values    *values.Follower
	lookups   *lookup.Follower
	records   *recordCache
	obstacles *obstacles
}

func newObserver(k *Kind, yielder *pool.Yielder, notify func()) *observer {
	cache := k.Engine.Cache
	return &observer{
		kind:      k,
		notify:    notify,
		records:   &recordCache{cache: cache, changes: cache.Subscribe(notify)},
		obstacles: &obstacles{cache: cache, client: k.Engine.Cluster.Operator.Yielding(yielder), changes: cache.Subscribe(notify)},
	}
}

// stopFollowing ends the watches that an uninstall does not need.
func (v *observer) stopFollowing() {
	v.records.changes.Set()
	v.obstacles.changes.Set()
	if v.tools != nil {
		v.lookups.Close()
	}
}

func (v *observer) close() {
	if v.tools != nil {
		v.values.Close()
	}
}

// heedReconcileNow forgets all that can be read again, if that annotation has a new value. It reports whether it has.
func (v *observer) heedReconcileNow(resource *unstructured.Unstructured) bool {
	asked := resource.GetAnnotations()[config.ReconcileNowAnnotation]
	isNew := asked != v.reconcileNow && v.tools != nil
	v.reconcileNow = asked
	if isNew {
		v.records.invalidate()
		v.values.Forget()
		v.lookups.Forget()
	}
	return isNew
}

// noteAction takes what an action has read and parsed. It may have written records, and their watch may not have said so yet.
func (v *observer) noteAction(step release.Step, result action.Result) {
	v.records.invalidate()
	if result.Stale {
		return
	}
	v.records.parser = result.Parser
	if step.Traits().WritesObjects {
		v.records.invalidateObjects()
	}
	if result.Inputs != nil {
		v.lookups.Rendered(result.Inputs)
	}
}

// use has the observer read with some tools. All that was worked out with other tools is read again.
func (v *observer) use(tools *engine.Tools) {
	if tools == v.tools {
		return
	}
	if v.tools == nil {
		cache := v.kind.Engine.Cache
		v.values = values.NewFollower(tools.Values, cache, v.notify)
		v.lookups = lookup.NewFollower(tools.Lookups, cache, tools.Recipe.Mentions, v.notify)
		v.records.changes.Set(tools.Store.Selection(cache))
	}
	v.tools = tools
	v.values.Use(tools.Values)
	v.lookups.Use(tools.Recipe.Mentions)
	v.records.invalidateObjects()
}

// maxRecipeChanges is how often the target recipe may turn out to be another within one reconcile.
const maxRecipeChanges = 3

// observeRelease adds the target recipe, the values and the records to an observed state. The records have a say in which
// the recipe is, so they may have to be read again with another. It returns a manifest if the deployed objects are new.
func (v *observer) observeRelease(ctx context.Context, o observed, box *toolbox, resource *unstructured.Unstructured, slot rollout.Slot, blockers []release.Blocker) (observed, *manifest) {
	var newest *manifest
	failed := func(err error) (observed, *manifest) {
		o.recordsErr = err
		return o, newest
	}
	next := box.presentRecipe(o.config)
	for range maxRecipeChanges {
		tools, err := box.prepare(ctx, resource, o.config.Watch, next)
		if err != nil {
			return failed(err)
		}
		v.use(tools)
		o.tools = tools
		v.obstacles.follow(accountOf(v.tools), blockers)
		o.accountErr = v.obstacles.checkAccount(ctx, accountOf(v.tools))
		o.values = v.observeValues(ctx, o, resource)

		found, fresh, err := v.records.read(ctx, o, resource)
		if err != nil {
			return failed(err)
		}
		newest = cmp.Or(fresh.after(newest), newest)
		o, err = v.observeTarget(ctx, o, resource, found, slot)
		if err != nil {
			return failed(err)
		}
		if o.target.Recipe.ID == next.ID {
			o.records = found
			o.mayBeHalted = v.mayBeHalted(o)
			return o, newest
		}
		next = o.target.Recipe
	}
	return failed(errors.New("the release's records keep changing"))
}

// observeTarget adds where the release is going, and the recipe that it is to run for now.
func (v *observer) observeTarget(ctx context.Context, o observed, resource *unstructured.Unstructured, found *records, slot rollout.Slot) (_ observed, err error) {
	choice := v.choiceOf(o, resource, found, slot)
	if found.deployed == nil && !o.deleting && o.config.HasUpgradePaths() {
		if choice.RetainedAt, err = retained.ChartVersion(ctx, v.tools.Release.Client, v.tools.Release.Owner); err != nil {
			return o, err
		}
	}
	if o.way, err = fleet.Plan(ctx, choice); err != nil {
		return o, err
	}
	choice.RolledBack = o.staysRolledBack()
	choice.Midway = found.isMidway(o.way.Next)
	if !found.hasBegun(o.way.Next) {
		o.closedUntil = window.ClosedUntil(o.config.Watch.Upgrade.Windows, o.now)
		choice.OutsideWindow = !o.closedUntil.IsZero()
	}
	o.target, err = fleet.Choose(ctx, choice, o.way)
	return o, err
}

func (v *observer) choiceOf(o observed, resource *unstructured.Unstructured, found *records, slot rollout.Slot) fleet.Choice {
	choice := fleet.Choice{
		Kept:      v.kind.Fleet.Recipes.Store,
		Effective: o.config,
		// With no policy to go by, which recipe is the latest is not known.
		NeedsSlot: o.config.Kind.Rollout != nil || o.config.Kind.Fault != nil,
		Halted:    o.rollout.Halted,
		Slot:      slot,
		Stored:    o.versions,
		Origin:    found.origin,
		Present:   v.tools.Recipe,
	}
	if o.rollout.Halted && o.rollout.Proven != nil {
		choice.Proven = o.rollout.Proven.For(resource).Latest
	}
	return choice
}

func (v *observer) mayBeHalted(o observed) bool {
	if o.config.Kind.Rollout == nil || o.rollout.Counted {
		return false
	}
	good := v.kind.Fleet.Recipes.Store.LastGood()
	return good != "" && good != o.config.Latest.ID
}

// observeValues reads nothing if the Before stage has failed.
func (v *observer) observeValues(ctx context.Context, o observed, resource *unstructured.Unstructured) valuesState {
	digest, err := "", o.extensionErr
	if err == nil {
		digest, err = v.values.Digest(ctx, resource)
	}
	if o.accountErr != nil {
		digest, err = "", o.accountErr
	}
	return valuesState{digest: digest, err: err, inputs: inputsOf(v.kind.Engine, o, resource, digest)}
}

// readValues reads the values for an action from the server.
func (v *observer) readValues(ctx context.Context, o observed, resource *unstructured.Unstructured) (map[string]any, valuesState) {
	content, digest, err := v.values.Read(ctx, resource)
	return content, valuesState{digest: digest, err: err, inputs: inputsOf(v.kind.Engine, o, resource, digest)}
}

// observeCluster adds to an observed state, whose records are known, what has changed in the cluster since earlier actions.
func (v *observer) observeCluster(ctx context.Context, o observed, past *results) observed {
	o.lookups = v.observeLookups(ctx, o, past.failedRender)
	v.obstacles.follow(accountOf(v.tools), past.blockers())
	o.unblocked = v.obstacles.isAnyGone(ctx, past.blockers())
	o.crdsPending = v.areCRDsPending(ctx, past.crdsFor(o.crdInputs()))
	return o
}

func (v *observer) observeLookups(ctx context.Context, o observed, failed *release.Inputs) lookupState {
	var deployed *release.Inputs
	if revision := o.records.history.Deployed; revision != nil {
		deployed = revision.Inputs
	}
	var state lookupState
	state.recheck, state.err = v.lookups.Refresh(ctx, o.now, o.records.deployedRefs(), deployed, failed)
	state.changedSinceFailure = v.lookups.Changed(failed)
	if v.lookups.Changed(deployed) || deployed != nil && deployed.PostRendererDigest != o.postRendererDigest {
		state.change = release.Changed
	}
	return state
}

// areCRDsPending is given what was found of crds/ with the present inputs, or nil.
func (v *observer) areCRDsPending(ctx context.Context, found *crds.Found) bool {
	if found == nil {
		return v.tools.Recipe.HasCRDs()
	}
	versions, watched := crds.Versions(ctx, v.kind.Engine.Cluster.Discovery, found.Names)
	return watched && !slices.Equal(versions, found.ResourceVersions)
}
