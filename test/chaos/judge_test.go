package chaos

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// What the witness fails on.
var (
	errLost      = errors.New("lost")
	errForgotten = errors.New("forgotten")
	errWentBack  = errors.New("gone back without a rollback")
	errTooWide   = errors.New("a rollout is too wide")
	errNeedless  = errors.New("changed with no new input")
)

// judge returns what is wrong with an event, given all that came before it. Like all in this file, it changes nothing.
func judge(p past, e event) error {
	switch now := e.(type) {
	case object:
		before := p.objects[now.name]
		return errors.Join(judgeLoss(p, before, now), judgeDirection(p, before, now), judgeWidth(p, now), judgeEssence(before, now))
	case revision:
		return errors.Join(judgeRevision(p, now), judgeLeftovers(p, now))
	case vaultPart:
		return judgePart(p.vaults[now.name], now)
	case migration:
		return judgeMigration(p.vaults[now.name], now)
	case lock:
		return judgeLock(p.vaults[now.name], now)
	case vaultRevision:
		return judgeVaultRevision(p, now)
	}
	return nil
}

// isLost reports whether an object has been deleted, or taken over by another release, and not by the test.
func isLost(p past, before, now object) bool {
	if before.uid == "" || before.gone || now.byUser || p.receiptsGoing && strings.HasPrefix(now.name, "Receipt/") {
		return false
	}
	_, isRelease := p.resources[now.holder]
	return now.gone || now.holder != before.holder && isRelease
}

// judgeLoss cannot see who has deleted an object. It need not: only its own release may, and only once that has no more use for it.
func judgeLoss(p past, before, now object) error {
	if !isLost(p, before, now) {
		return nil
	}
	owner, isRelease := p.resources[before.holder]
	good, attempts := p.split(before.holder)
	needs := func(r revision) bool {
		return slices.Contains(r.objects, before.name) && !mayUndo(p, r.release, r.edition)
	}
	var why string
	switch {
	case !isRelease:
		why = "it was no release's"
	case before.kept:
		why = "it was to be kept"
	case !owner.wanted:
		return nil
	case good != nil && slices.Contains(good.objects, before.name):
		why = fmt.Sprintf("the last good revision of %s has it", before.holder)
	case len(attempts) > 0 && needs(attempts[len(attempts)-1]):
		why = fmt.Sprintf("%s is on its way to a revision that has it", before.holder)
	default:
		return nil
	}
	return fmt.Errorf("%s is %w, though %s", before.name, errLost, why)
}

// mayUndo reports whether a release has cause to take back what it has written of an edition. Being interrupted is none.
func mayUndo(p past, release string, written edition) bool {
	good, attempts := p.split(release)
	asked := p.asked(release)
	// An attempt that fails before its first write is rolled back too, and leaves no record of its own to say so.
	mayHaveFailed := func(r revision) bool {
		hookHasFailed := p.failedHooks[release] == edition{recipe{chart: r.edition.chart}, r.edition.entry}
		return r.state == failed || hookHasFailed || p.refusing || r.edition.entry != asked.entry || slices.ContainsFunc(r.objects, isContended)
	}
	switch {
	case slices.ContainsFunc(attempts, mayHaveFailed), asked.lags(written):
		return true
	case good == nil:
		// A halt gives an unfinished install the last good recipe.
		return true
	}
	// The release has to wait for its turn in the rollout of a later recipe.
	return written.recipe != asked.recipe && written.recipe != good.edition.recipe
}

func isContended(name string) bool {
	return slices.Contains(claimNames, strings.TrimPrefix(name, "PersistentVolumeClaim/"))
}

func goesBack(before, now object) bool {
	return !now.gone && now.holder == before.holder && now.edition.lags(before.edition)
}

// judgeDirection lets an object go back only from an attempt that is given up, and no further than to the last good revision.
func judgeDirection(p past, before, now object) error {
	// Only a restore of etcd takes the inputs themselves back.
	if !goesBack(before, now) || p.asked(now.holder).lags(before.edition) {
		return nil
	}
	good, attempts := p.split(now.holder)
	// A rollback cannot write an object whose kind is gone. The attempt's record goes all the same.
	missedRollback := before.gone && len(attempts) == 0
	if (missedRollback || mayUndo(p, now.holder, before.edition)) && (good == nil || !now.edition.lags(good.edition)) {
		return nil
	}
	return fmt.Errorf("%s has %w, from (%s) to (%s)", now.name, errWentBack, before.edition, now.edition)
}

// width returns the releases that have got an object's recipe and have not been healthy with it, with the object's own.
// Each of them either holds a place or has failed, and the first failure halts a rollout.
func width(p past, o object) []string {
	releases := []string{o.holder}
	for release, tried := range p.trying {
		if tried == o.edition.recipe {
			releases = append(releases, release)
		}
	}
	return slices.Sorted(slices.Values(releases))
}

func judgeWidth(p past, now object) error {
	if !p.bringsRecipe(now) {
		return nil
	}
	if releases, places := width(p, now), p.places[now.edition.patch]; len(releases) > places {
		return fmt.Errorf("%w: chart %d with patch %d has reached %q, and maxConcurrent is %d", errTooWide, now.edition.chart, now.edition.patch, releases, places)
	}
	return nil
}

func judgeEssence(before, now object) error {
	if now.uid == before.uid && now.edition == before.edition && now.essence != before.essence {
		return fmt.Errorf("%s has %w, from %s to %s", now.name, errNeedless, before.essence, now.essence)
	}
	return nil
}

func judgeRevision(p past, now revision) error {
	good, attempts := p.split(now.release)
	switch {
	case good == nil || !p.resources[now.release].wanted:
	case now.number == good.number && now.state != accepted:
		return fmt.Errorf("the last good revision of %s is %w", now.release, errLost)
	case now.number > good.number && len(attempts) == 0 && now.edition == good.edition:
		return fmt.Errorf("the revision of %s has %w", now.release, errNeedless)
	}
	return nil
}

// judgeLeftovers looks each time that a release is down to one good record. Later on, a new spec may take a forgotten object back, and hide it.
func judgeLeftovers(p past, now revision) error {
	all := p.revisionsWith(now)
	if len(all) != 1 || all[0].state != accepted || !p.resources[now.release].wanted {
		return nil
	}
	if names := p.unlisted(now.release, all); len(names) > 0 {
		return fmt.Errorf("%s has %w %q", now.release, errForgotten, names)
	}
	return nil
}
