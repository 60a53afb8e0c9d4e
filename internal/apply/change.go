package apply

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/skeg-operator/skeg/internal/apply/waiting"
	"github.com/skeg-operator/skeg/internal/inventory"
	"github.com/skeg-operator/skeg/internal/kube"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/refusal"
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
	// CRDsAhead are the CRDs that will have been written by the time that the change is made.
	CRDsAhead []inventory.Object
	// Force drops what others have added.
	Force bool
	// Returning is set for a rollback.
	Returning bool
	// Pruner deals with the former objects that are not wanted.
	Pruner *Pruner
	// Tolerate, if set, says whether the change may go on without an object that cannot be written.
	Tolerate func(error) bool
	// Rules gives an object's policy.
	Rules func(context.Context, inventory.Object) Rules
	// Warn emits an event. Only an install or an upgrade needs it.
	Warn func(reason, message string)

	// Written are the objects that have been created or changed, or may have been.
	Written []object.Key
	// Created holds the server's answers for those that were created.
	Created map[object.Key]*kube.Snapshot

	// absent holds the wanted objects that the survey did not find.
	absent map[object.Key]bool
	// writes are what the last dry run found to do, by the index in Wanted.
	writes map[int]refusal.Extent
	// unverified are the indexes of the objects that no dry run has judged yet, because hooks may end their refusal.
	unverified []int
	// planned is set by [Change.Plan], and holds the last dry run of each update.
	planned map[object.Key]Effect
}

// Rules are how an object is treated.
type Rules struct {
	Sharing object.Sharing
	// Recreate is `onImmutable: recreate`.
	Recreate bool
	// KeepsEdits is set in the modes warn and disabled. In the mode correct, a drift check follows that puts right whatever differs.
	KeepsEdits bool
	// MaxHold is `drift.maxHold`. An object that is held keeps its edits too.
	MaxHold time.Duration
	// Expires is set if the object is deleted once it has finished, and must not then run again.
	Expires bool
}

// relationTo returns what one of the wanted objects is to the release.
func (c *Change) relationTo(key object.Key) inventory.Relation {
	switch {
	case slices.ContainsFunc(c.Former.Of(key), func(former inventory.Former) bool { return former.Deployed && former.Trusted }):
		return inventory.Deployed
	case inventory.Contains(c.FormerHooks, key):
		return inventory.FormerHook
	}
	return inventory.Wanted
}

// own returns nil, and no error, for one of the deployed objects that is no longer the
// release's to write. The change skips it, and the drift check reports it.
func (c *Change) own(ctx context.Context, ref object.Ref, live *kube.Snapshot) (*Held, error) {
	relation := c.relationTo(ref.Key())
	held, err := c.Release.Own(ctx, ref, live, relation)
	if notOwn, ok := errors.AsType[*NotOwnError](err); ok && (relation == inventory.Deployed || c.Former.IsDeployed(ref.Key()) && notOwn.Holder != "") {
		return nil, nil
	}
	return held, err
}

// Apply writes the wanted objects, and then prunes the former ones that are not wanted.
//
// An upgrade that has had a dry run stops at the first write that fails. Anything else goes on, so
// that a rollback restores all that it can.
func (c *Change) Apply(ctx context.Context) error {
	var failures []error
	var postponed []int
	c.Created = map[object.Key]*kube.Snapshot{}
	for i := range c.Wanted {
		_, err := c.write(ctx, i, kube.Store)
		switch {
		case err == nil:
		case errors.Is(err, waiting.ErrTerminating), c.mayEndByItself(i, err):
			// What holds an object that is being deleted may be another that is about to change.
			postponed = append(postponed, i)
		case c.tolerates(err):
		case c.writes != nil, waiting.Helps(err) && !c.Returning:
			return errors.Join(append(failures, err)...)
		default:
			failures = append(failures, err)
		}
	}
	for _, i := range postponed {
		if len(failures) == 0 || c.Returning {
			if err := c.writeLate(ctx, i); err != nil && !c.tolerates(err) {
				failures = append(failures, err)
			}
		}
	}
	if len(failures) > 0 && !c.Returning {
		return errors.Join(failures...)
	}
	return errors.Join(append(failures, c.pruneAll(ctx))...)
}

func (c *Change) tolerates(err error) bool {
	return c.Tolerate != nil && c.Tolerate(err)
}

func (c *Change) pruneAll(ctx context.Context) error {
	if err := c.Prune(ctx); err != nil {
		return err
	}
	return c.retainClaimsOfDroppedTemplates(ctx)
}

// ToPrune returns the objects that an unfinished revision may have written, and that neither the deployed nor the
// wanted one has. They are pruned whether the change succeeds or is rolled back. A rollback has none.
func (c *Change) ToPrune() inventory.Formers {
	var toPrune inventory.Formers
	for _, former := range c.Former.Dropped(c.wantedAndHooks()) {
		if !former.NamedOnly && !c.Former.IsDeployed(former.Object.Ref.Key()) && !c.Returning {
			toPrune = append(toPrune, former)
		}
	}
	return toPrune
}

func (c *Change) wantedAndHooks() []inventory.Object {
	return slices.Concat(c.Wanted, c.Hooks)
}

// writeLate writes an object that had to wait for the others, or for a dropped object to make way.
func (c *Change) writeLate(ctx context.Context, i int) error {
	madeWay := false
	return c.Release.Persist(ctx, func() (bool, error) {
		_, err := c.write(ctx, i, kube.Store)
		if err != nil && !madeWay {
			madeWay = true
			if err := c.PruneOnly(ctx, func(dropped inventory.Object) bool { return refusal.MayEndByDeletion(dropped, c.Wanted[i], err) }); err != nil {
				return false, err
			}
		}
		return errors.Is(err, waiting.ErrTerminating) || err != nil && c.mayEndByItself(i, err), err
	})
}

// Prune is the part of [Change.Apply] that deals with the objects that are not wanted.
func (c *Change) Prune(ctx context.Context) error {
	return c.PruneOnly(ctx, func(inventory.Object) bool { return true })
}

// unwanted returns the dropped objects, and the data of hooks that the chart no longer has.
func (c *Change) unwanted() []Unwanted {
	wanted := c.wantedAndHooks()
	var unwanted []Unwanted
	for _, former := range c.Former.Dropped(wanted) {
		unwanted = append(unwanted, Unwanted{Object: former.Object, Origin: former.Origin, NamedOnly: former.NamedOnly})
	}
	for _, hook := range c.FormerHooks {
		key := hook.Ref.Key()
		isKnown := inventory.Contains(wanted, key) || len(c.Former.Of(key)) > 0
		if hook.Ref.Name != "" && hook.MayBeRetained() && !isKnown {
			unwanted = append(unwanted, UnwantedHook(hook))
		}
	}
	return unwanted
}

// PruneOnly has the pruner deal with the chosen ones of the unwanted objects.
func (c *Change) PruneOnly(ctx context.Context, chosen func(inventory.Object) bool) error {
	c.Pruner.Wanted = c.wantedAndHooks()
	// The data in a claim that is still wanted may need credentials that are not.
	if slices.ContainsFunc(c.Pruner.Wanted, func(o inventory.Object) bool { return object.HasClaims(o.Body) }) {
		c.Pruner.ReleaseFacts.ClaimStays = true
	}
	return c.Pruner.Prune(ctx, slices.DeleteFunc(c.unwanted(), func(u Unwanted) bool { return !chosen(u.Object) }))
}
