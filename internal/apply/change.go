package apply

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/skeg-operator/skeg/internal/inventory"
	"github.com/skeg-operator/skeg/internal/kube"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/refusal"
	"github.com/skeg-operator/skeg/internal/release"
)

// Change takes a release's objects from the revisions that may have been written to another. It is
// an install, an upgrade or a rollback. Call [Change.Survey], then [Change.DryRun] if the server is
// to be asked first, then [Change.Apply]. One goroutine owns it.
type Change struct {
	Release *Release
	// Wanted are the objects to end up with, in the order of writing.
	Wanted []inventory.Object
	// Former are those of the deployed revision and of unfinished ones, oldest first.
	Former inventory.Formers
	// Hooks are the objects of the wanted revision's hooks, and FormerHooks those of the deployed one's.
	Hooks, FormerHooks []inventory.Object
	// CRDsAhead are the definitions that will have been written by the time that the change is made.
	CRDsAhead []inventory.Object
	// Force drops what others have added. Returning is set for a rollback.
	Force, Returning bool
	// Pruner deals with the former objects that are not wanted.
	Pruner *Pruner
	// Rules gives an object's policy.
	Rules func(context.Context, inventory.Object) Rules

	// Written are the objects that have been created or changed, or may have been.
	Written []object.Key
	// Created holds the server's answers for those that were created.
	Created map[object.Key]*kube.Snapshot

	// absent holds the wanted objects that the survey did not find.
	absent map[object.Key]bool
	// writes are what the last rehearsal found to do, by the index in Wanted.
	writes map[int]refusal.Extent
	// doubtful are the objects whose dry run was refused for a cause that may yet pass.
	doubtful []int
	// planned is set by [Change.Plan], and holds the last dry run of each update.
	planned map[object.Key]Effect
}

// Rules are how an object is treated.
type Rules struct {
	Sharing object.Sharing
	// Recreate is `onImmutable: recreate`.
	Recreate bool
	// Repaired is set if a drift check follows that puts right whatever differs.
	Repaired bool
	// Expires is set if the object is deleted once it has finished, and must not then run again.
	Expires bool
}

// Survey is what a change has found in the cluster.
type Survey struct {
	// Existing are the wanted objects that exist, and that the release may write.
	Existing map[object.Key]*kube.Snapshot
	// Absent are those that do not exist.
	Absent []object.Key
	// Adopted are those of Existing that are new to the resource.
	Adopted []object.Ref
}

// hold returns nil, and no error, for one of the deployed objects that is no longer the
// release's to write. The change passes over it, and the drift check reports it.
func (c *Change) hold(ctx context.Context, ref object.Ref, live *kube.Snapshot) (*Held, error) {
	relation, key := Wanted, ref.Key()
	switch {
	case slices.ContainsFunc(c.Former.Of(key), func(former inventory.Former) bool { return former.Deployed && former.Trusted }):
		relation = Deployed
	case inventory.Contains(c.FormerHooks, key):
		relation = FormerHook
	}
	held, err := c.Release.Hold(ctx, ref, live, relation)
	if notOwn, ok := errors.AsType[*NotOwnError](err); ok && (relation == Deployed || c.Former.IsDeployed(key) && notOwn.Holder != "") {
		return nil, nil
	}
	return held, err
}

// maxBlockers bounds the objects that are watched for a refused change.
const maxBlockers = 10

// Survey reads the wanted objects. If any of them is someone else's, the error names them all.
func (c *Change) Survey(ctx context.Context) (Survey, error) {
	survey, blocked := Survey{Existing: map[object.Key]*kube.Snapshot{}}, &refusal.BlockedError{}
	var conflicts []string
	advice := ""
	c.absent = map[object.Key]bool{}
	lives, err := c.Release.readAll(ctx, c.Wanted)
	if err != nil {
		return survey, err
	}
	for i, o := range c.Wanted {
		key, live := o.Ref.Key(), lives[i]
		if live == nil {
			c.absent[key] = true
			survey.Absent = append(survey.Absent, key)
			continue
		}
		held, err := c.hold(ctx, o.Ref, live)
		if conflict, ok := errors.AsType[*NotOwnError](err); ok {
			conflicts, blocked.Blockers = append(conflicts, conflict.Error()), append(blocked.Blockers, release.Blocker{Ref: o.Ref, UID: live.UID})
			if conflict.Holder == "" {
				advice = "; `adopt: true` in watches.yaml takes over objects that have no owner"
			}
		} else if err != nil {
			return survey, err
		}
		if held == nil {
			continue
		}
		survey.Existing[key] = live
		known := inventory.Contains(c.FormerHooks, key) || slices.ContainsFunc(c.Former.Of(key), func(former inventory.Former) bool { return former.Taken })
		if !known && !c.Release.Owner.IsNamedBy(held.marks) {
			survey.Adopted = append(survey.Adopted, o.Ref)
		}
	}
	if len(conflicts) == 0 {
		return survey, nil
	}
	blocked.Blockers = blocked.Blockers[:min(len(blocked.Blockers), maxBlockers)]
	blocked.Err = fmt.Errorf("objects exist that are not the release's own: %s%s", strings.Join(conflicts, ", "), advice)
	return survey, blocked
}

// Apply writes the wanted objects, and then prunes the former ones that are not wanted.
//
// An upgrade that has been rehearsed stops at the first write that fails. Anything else goes on, so
// that a rollback restores all that it can.
func (c *Change) Apply(ctx context.Context) error {
	var failures []error
	var postponed []int
	c.Created = map[object.Key]*kube.Snapshot{}
	for i := range c.Wanted {
		_, err := c.write(ctx, i, kube.Store)
		switch {
		case err == nil:
		case c.mayEndByItself(i, err):
			postponed = append(postponed, i)
		case c.writes != nil:
			return err
		default:
			failures = append(failures, err)
		}
	}
	for _, i := range postponed {
		if len(failures) == 0 || c.Returning {
			failures = appendError(failures, c.writeLate(ctx, i))
		}
	}
	if len(failures) > 0 && !c.Returning {
		return errors.Join(failures...)
	}
	return errors.Join(append(failures, c.pruneAll(ctx))...)
}

func (c *Change) pruneAll(ctx context.Context) error {
	if err := c.prune(ctx, func(inventory.Object) bool { return true }); err != nil {
		return err
	}
	return c.retainClaimsOfDroppedTemplates(ctx)
}

// ToPrune returns the objects that an unfinished revision has created, and that neither the deployed nor the
// wanted one has. They are pruned whether the change succeeds or is rolled back. A rollback has none.
func (c *Change) ToPrune() []inventory.Object {
	var toPrune []inventory.Object
	for _, dropped := range c.Former.Dropped(c.wantedAndHooks()) {
		if dropped.IsMade() && !dropped.NamedOnly && !c.Former.IsDeployed(dropped.Object.Ref.Key()) && !c.Returning {
			toPrune = append(toPrune, dropped.Object)
		}
	}
	return toPrune
}

func (c *Change) wantedAndHooks() []inventory.Object {
	return slices.Concat(c.Wanted, c.Hooks)
}

func appendError(failures []error, err error) []error {
	if err == nil {
		return failures
	}
	return append(failures, err)
}

// writeLate writes an object that had to wait for the others, or for a leftover to make way.
func (c *Change) writeLate(ctx context.Context, i int) error {
	madeWay := false
	return c.Release.persist(ctx, func() (bool, error) {
		_, err := c.write(ctx, i, kube.Store)
		if err != nil && !madeWay {
			madeWay = true
			if err := c.prune(ctx, func(dropped inventory.Object) bool { return refusal.MayEndByDeletion(dropped, c.Wanted[i], err) }); err != nil {
				return false, err
			}
		}
		return err != nil && c.mayEndByItself(i, err), err
	})
}

// PruneData is the part of [Change.Apply] that the pruner may have postponed.
func (c *Change) PruneData(ctx context.Context) error {
	// A StatefulSet that is gone may have left claims, which the fate of credentials depends on.
	return c.prune(ctx, func(o inventory.Object) bool { return o.MayBeRetained() || object.HasClaims(o.Body) })
}

// prune has the pruner deal with some of the leftovers, and with the data of hooks that the chart no longer has.
func (c *Change) prune(ctx context.Context, chosen func(inventory.Object) bool) error {
	wanted := slices.Concat(c.Wanted, c.Hooks)
	var unwanted []Unwanted
	for _, dropped := range c.Former.Dropped(c.wantedAndHooks()) {
		unwanted = append(unwanted, Unwanted{Object: dropped.Object, Origin: dropped.Origin, NamedOnly: dropped.NamedOnly})
	}
	for _, hook := range c.FormerHooks {
		if key := hook.Ref.Key(); hook.Ref.Name != "" && hook.MayBeRetained() && !inventory.Contains(wanted, key) && len(c.Former.Of(key)) == 0 {
			unwanted = append(unwanted, UnwantedHook(hook))
		}
	}
	c.Pruner.Wanted = wanted
	// The data in a claim that is still wanted may need credentials that are not.
	c.Pruner.Standing.ClaimStays = c.Pruner.Standing.ClaimStays || slices.ContainsFunc(wanted, func(o inventory.Object) bool { return object.HasClaims(o.Body) })
	return c.Pruner.Prune(ctx, slices.DeleteFunc(unwanted, func(u Unwanted) bool { return !chosen(u.Object) }))
}
