package job

import (
	"context"
	"maps"
	"slices"

	"github.com/skeg-operator/skeg/internal/apply"
	"github.com/skeg-operator/skeg/internal/fate"
	"github.com/skeg-operator/skeg/internal/helm"
)

// tidy finishes what an upgrade has left for later, or what a crash or an error has kept it from doing.
// It is planned only for a release that is up to date, so it is the one step that deletes dropped data.
func (j *job) tidy(ctx context.Context) error {
	if !j.in.Data.DeleteWhenDropped {
		return j.finishUpgrade(ctx, false)
	}
	unchanged, err := j.isResourceUnchanged(ctx)
	if err != nil {
		return err
	}
	return j.finishUpgrade(ctx, unchanged)
}

// isResourceUnchanged asks the server whether the resource is still as the step was planned for.
func (j *job) isResourceUnchanged(ctx context.Context) (bool, error) {
	target, planned := j.tools.Release, j.in.Resource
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
// Settled is as in [fate.Release].
func (j *job) finishUpgrade(ctx context.Context, settled bool) error {
	store, deployed := j.tools.Store, j.records.Deployed
	change, err := j.changeSinceOlder()
	if err != nil {
		return err
	}
	change.Pruner.Standing.Settled = settled
	if err := change.PruneData(ctx); err != nil {
		return err
	}
	if err := store.Delete(ctx, j.records.Unreadable...); err != nil {
		return err
	}
	if err := store.Relabel(ctx, deployed); err != nil || change.Pruner.Postponed {
		return err
	}
	return store.Retire(ctx, j.records.Older)
}

// changeSinceOlder returns the change from the older revisions that are not retired to the deployed one.
func (j *job) changeSinceOlder() (*apply.Change, error) {
	deployed := j.records.Deployed
	wanted, err := j.objectsOf(deployed)
	if err != nil {
		return nil, err
	}
	older := slices.DeleteFunc(slices.Clone(j.records.Older), func(record *helm.Record) bool { return !record.Unretired() })
	change := &apply.Change{
		Release:     j.tools.Release,
		Wanted:      wanted,
		Hooks:       j.storedHookObjects(deployed),
		FormerHooks: j.sealedHookObjects(older),
		Pruner:      j.newPruner(fate.Dropped, deployed.Revision.Inputs),
	}
	// A forged record could leave out any object, to have it deleted.
	change.Pruner.Standing.DeletesData = change.Pruner.Standing.DeletesData && deployed.Revision.Sealed
	for _, record := range older {
		objects, err := j.objectsOf(record)
		if err != nil {
			return nil, err
		}
		for _, o := range objects {
			former := apply.Former{Object: o}
			if record.Revision.Sealed || j.tools.Store.Vouched(j.records, record, o.Ref.Key()) {
				former.Origin = fate.Revision
			}
			change.Former = append(change.Former, former)
		}
	}
	return change, nil
}
