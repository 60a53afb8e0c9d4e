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
	change, err := a.changeSinceOlder()
	if err != nil {
		return err
	}
	var stuck error
	change.Pruner.ReleaseFacts.Settled = settled
	change.Pruner.Tolerate = func(_ apply.Unwanted, err error) bool {
		stuck = errors.Join(stuck, err)
		return !waiting.Helps(err)
	}
	prune := change.Prune
	if !deployed.Revision.Sealed {
		// A forged record could leave out any object, to have it deleted.
		prune = change.PruneData
	}
	if err := prune(ctx); err != nil {
		return err
	}
	if err := store.Delete(ctx, a.records.Unreadable...); err != nil {
		return err
	}
	if err := a.keepToPrune(ctx, change.Pruner.Stuck); err != nil {
		return err
	}
	if err := store.Relabel(ctx, deployed); err != nil || change.Pruner.Postponed {
		return err
	}
	return errors.Join(stuck, store.Retire(ctx, a.olderWithout(change.Pruner.Stuck)))
}

// keepToPrune has the deployed record forget the objects of earlier attempts, but for those that are stuck.
func (a *action) keepToPrune(ctx context.Context, stuck []object.Key) error {
	toPrune, err := a.revisions.ToPrune(a.records.Deployed)
	if err != nil {
		return err
	}
	return a.tools.Store.SetToPrune(ctx, a.records.Deployed, manifest.NamesOf(toPrune.Among(stuck)))
}

// olderWithout returns the older records, less those that list a stuck object. Nothing else says that it is still to be deleted.
func (a *action) olderWithout(stuck []object.Key) []*helm.Record {
	return slices.DeleteFunc(slices.Clone(a.records.Older), func(record *helm.Record) bool {
		if len(stuck) == 0 || !record.IsUnretired() {
			return false
		}
		// They have been placed before.
		objects, _ := a.revisions.Listed(record)
		return slices.ContainsFunc(stuck, func(key object.Key) bool { return inventory.Contains(objects, key) })
	})
}

// changeSinceOlder returns the change from the older revisions that are not retired, and from the attempts that came between, to the deployed one.
func (a *action) changeSinceOlder() (*apply.Change, error) {
	deployed := a.records.Deployed
	wanted, err := a.revisions.ObjectsOf(deployed)
	if err != nil {
		return nil, err
	}
	older := slices.DeleteFunc(slices.Clone(a.records.Older), func(record *helm.Record) bool { return !record.IsUnretired() })
	change := &apply.Change{
		Release:     a.tools.Release,
		Wanted:      wanted,
		Hooks:       a.manifests.StoredHookObjects(deployed),
		FormerHooks: a.manifests.SealedHookObjects(older),
		Pruner:      a.guard.NewPruner(fate.Dropped, deployed.Revision.Inputs),
	}
	change.Pruner.ReleaseFacts.DeletesData = change.Pruner.ReleaseFacts.DeletesData && deployed.Revision.Sealed
	for _, record := range older {
		objects, err := a.revisions.ObjectsOf(record)
		if err != nil {
			return nil, err
		}
		for _, o := range objects {
			former := inventory.Former{Object: o}
			isPlain := !o.MayBeRetained() && deployed.Revision.Sealed
			if isPlain || record.Revision.Sealed || a.tools.Store.Verified(a.records, record, o.Ref.Key()) {
				former.Origin = fate.Revision
			}
			change.Former = append(change.Former, former)
		}
	}
	for _, record := range append(older, deployed) {
		toPrune, err := a.revisions.ToPrune(record)
		if err != nil {
			return nil, err
		}
		change.Former = append(change.Former, toPrune...)
	}
	return change, nil
}
