package action

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/skeg-operator/skeg/internal/apply"
	"github.com/skeg-operator/skeg/internal/apply/waiting"
	"github.com/skeg-operator/skeg/internal/fate"
	"github.com/skeg-operator/skeg/internal/helm"
	"github.com/skeg-operator/skeg/internal/inventory"
	"github.com/skeg-operator/skeg/internal/manifest"
	"github.com/skeg-operator/skeg/internal/object"
)

// prune finishes what an upgrade has left for later, or what a crash or an error has kept it from doing.
// It is planned only for a release that is up to date, so it is the one step that deletes dropped data.
func (a *action) prune(ctx context.Context) error {
	if !a.request.Data.DeleteWhenDropped {
		return a.finishUpgrade(ctx, false)
	}
	unchanged, err := a.isResourceUnchanged(ctx)
	if err != nil {
		return err
	}
	return a.finishUpgrade(ctx, unchanged)
}

// isResourceUnchanged asks the server whether the resource is still as the step was planned for.
func (a *action) isResourceUnchanged(ctx context.Context) (bool, error) {
	target, planned := a.tools.Release, a.request.Resource
	snapshot, err := target.Cluster.Operator.Get(ctx, target.Resource)
	if snapshot == nil || snapshot.Terminating {
		return false, err
	}
	live, err := snapshot.Unstructured()
	sameSpec := live.GetUID() == planned.GetUID() && live.GetGeneration() == planned.GetGeneration()
	sameMetadata := maps.Equal(live.GetLabels(), planned.GetLabels()) && maps.Equal(live.GetAnnotations(), planned.GetAnnotations())
	return sameSpec && sameMetadata, err
}

// finishUpgrade deals with the objects that only earlier revisions or attempts had, and then retires their records.
// Settled is set if the upgrade has passed its health gate and the resource asks for no other. Only then is data deleted.
func (a *action) finishUpgrade(ctx context.Context, settled bool) error {
	store, deployed := a.tools.Store, a.records.Deployed
	attempted, err := a.revisions.ToPrune(append(a.records.Unretired(), deployed)...)
	if err != nil {
		return err
	}
	change, err := a.changeSinceOlder(attempted)
	if err != nil {
		return err
	}
	var stuck error
	change.Pruner.ReleaseFacts.Settled = settled
	change.Pruner.Tolerate = func(_ apply.Unwanted, err error) bool {
		stuck = errors.Join(stuck, err)
		return !waiting.Helps(err)
	}
	if deployed.Revision.Sealed {
		err = change.Prune(ctx)
	} else {
		// A forged record could leave out any object, to have it deleted. So only what was left for this step is pruned.
		err = change.PruneOnly(ctx, func(o inventory.Object) bool { return mayBePostponed(o) || len(attempted.Of(o.Ref.Key())) > 0 })
	}
	if err != nil {
		return err
	}
	if err := store.Delete(ctx, a.records.Unreadable...); err != nil {
		return err
	}
	stillToPrune := attempted.Among(change.Pruner.Stuck).Distinct()
	if err := store.SetToPrune(ctx, deployed, manifest.NamesOf(stillToPrune)); err != nil {
		return err
	}
	if err := store.Relabel(ctx, deployed); err != nil || change.Pruner.Postponed {
		return err
	}
	return errors.Join(stuck, store.Retire(ctx, a.olderWithout(change.Pruner.Stuck)))
}

// mayBePostponed reports whether an upgrade may leave an object's fate to a later step. That of credentials
// depends on the claims that a StatefulSet has left, so such a set counts too.
func mayBePostponed(o inventory.Object) bool {
	return o.MayBeRetained() || object.HasClaims(o.Body)
}

// olderWithout returns the older records, less those that list a stuck object. Nothing else says that it is still to be deleted.
func (a *action) olderWithout(stuck []object.Key) []*helm.Record {
	return slices.DeleteFunc(slices.Clone(a.records.Older), func(record *helm.Record) bool {
		if len(stuck) == 0 || !record.IsUnretired() {
			return false
		}
		// They have been placed before.
		objects, _ := a.revisions.ObjectsOf(record)
		return slices.ContainsFunc(stuck, func(key object.Key) bool { return inventory.Contains(objects, key) })
	})
}

// changeSinceOlder returns the change that leads to the deployed revision, from the older ones that are
// not retired and from some objects of attempts.
func (a *action) changeSinceOlder(attempted inventory.Formers) (*apply.Change, error) {
	deployed := a.records.Deployed
	wanted, err := a.revisions.ObjectsOf(deployed)
	if err != nil {
		return nil, err
	}
	older, err := a.revisions.Older()
	if err != nil {
		return nil, err
	}
	change := &apply.Change{
		Release: a.tools.Release,
		Wanted:  wanted,
		// Attempts go first. An object's origin is taken from its first version, so data that an attempt has made is retained.
		// Its content is taken from the last, and attempts give only names.
		Former:      slices.Concat(attempted, older),
		Hooks:       a.manifests.StoredHookObjects(deployed),
		FormerHooks: a.manifests.SealedHookObjects(a.records.Unretired()),
		Pruner:      a.guard.NewPruner(fate.Dropped, deployed.Revision.Inputs),
	}
	change.Pruner.ReleaseFacts.DeletesData = change.Pruner.ReleaseFacts.DeletesData && deployed.Revision.Sealed
	return change, nil
}
