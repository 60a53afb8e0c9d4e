package action

import (
	"context"
	"maps"
	"slices"

	"github.com/skeg-operator/skeg/internal/apply"
	"github.com/skeg-operator/skeg/internal/fate"
	"github.com/skeg-operator/skeg/internal/helm"
	"github.com/skeg-operator/skeg/internal/inventory"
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

// finishUpgrade deals with the data that earlier revisions had, and then retires their records.
// Settled is set if the upgrade has passed its health gate and the resource asks for no other. Only then is data deleted.
func (a *action) finishUpgrade(ctx context.Context, settled bool) error {
	store, deployed := a.tools.Store, a.records.Deployed
	change, err := a.changeSinceOlder()
	if err != nil {
		return err
	}
	change.Pruner.Standing.Settled = settled
	if err := change.PruneData(ctx); err != nil {
		return err
	}
	if err := store.Delete(ctx, a.records.Unreadable...); err != nil {
		return err
	}
	if err := store.Relabel(ctx, deployed); err != nil || change.Pruner.Postponed {
		return err
	}
	return store.Retire(ctx, a.records.Older)
}

// changeSinceOlder returns the change from the older revisions that are not retired to the deployed one.
func (a *action) changeSinceOlder() (*apply.Change, error) {
	deployed := a.records.Deployed
	wanted, err := a.revisions.ObjectsOf(deployed)
	if err != nil {
		return nil, err
	}
	older := slices.DeleteFunc(slices.Clone(a.records.Older), func(record *helm.Record) bool { return !record.SaysDeployed() })
	change := &apply.Change{
		Release:     a.tools.Release,
		Wanted:      wanted,
		Hooks:       a.manifests.StoredHookObjects(deployed),
		FormerHooks: a.manifests.SealedHookObjects(older),
		Pruner:      a.guard.newPruner(fate.Dropped, deployed.Revision.Inputs),
	}
	// A forged record could leave out any object, to have it deleted.
	change.Pruner.Standing.DeletesData = change.Pruner.Standing.DeletesData && deployed.Revision.Sealed
	for _, record := range older {
		objects, err := a.revisions.ObjectsOf(record)
		if err != nil {
			return nil, err
		}
		for _, o := range objects {
			former := inventory.Former{Object: o}
			if record.Revision.Sealed || a.tools.Store.Verified(a.records, record, o.Ref.Key()) {
				former.Origin = fate.Revision
			}
			change.Former = append(change.Former, former)
		}
	}
	return change, nil
}
