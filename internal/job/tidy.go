package job

import (
	"context"

	"github.com/skeg-operator/skeg/internal/apply"
)

// tidy finishes what a crash or an error has kept an upgrade from doing once it was deployed.
func (j *job) tidy(ctx context.Context) error {
	store := j.tools.Store
	wanted, err := j.objectsOf(j.records.Deployed)
	if err != nil {
		return err
	}
	change := &apply.Change{Release: j.tools.Release, Wanted: wanted, Hooks: j.storedHookObjects(j.records.Deployed)}
	for _, record := range j.records.Older {
		if !record.Unretired() {
			continue
		}
		objects, err := j.objectsOf(record)
		if err != nil {
			return err
		}
		for _, o := range objects {
			trusted := record.Revision.Sealed || store.Vouched(j.records, record, o.Ref.Key())
			change.Former = append(change.Former, apply.Former{Object: o, Disposable: trusted && j.records.Deployed.Revision.Sealed})
		}
	}
	if err := change.DeleteData(ctx); err != nil {
		return err
	}
	if err := store.Delete(ctx, j.records.Unreadable...); err != nil {
		return err
	}
	if err := store.Relabel(ctx, j.records.Deployed); err != nil {
		return err
	}
	return store.Retire(ctx, j.records.Older)
}
