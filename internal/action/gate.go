package action

import (
	"context"
	"slices"

	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/release"
)

// accept ends the health gate of an upgrade whose objects are healthy. There is then no going back, so
// the older records are retired, unless data is still to be deleted.
func (a *action) accept(ctx context.Context) error {
	if err := a.tools.Store.Accept(ctx, a.records.Deployed); err != nil {
		return err
	}
	a.tools.Reporter.Finished(release.Upgrade, a.records.Deployed.Revision.Number, a.tools.Recipe, nil)
	if err := a.finishUpgrade(ctx, false); err != nil {
		a.tools.Reporter.Log("Cannot prune after the release", err)
	}
	return nil
}

// abandon gives up an upgrade whose objects are not healthy. It changes only the records, so that
// the decision is stored before the [release.Rollback] that follows writes an object.
func (a *action) abandon(ctx context.Context) error {
	return a.tools.Store.Abandon(ctx, a.records)
}

// expectations returns what the health gate is to expect of the new revision's objects.
func (d *deployment) expectations() release.Expectations {
	changes := make([]release.ObjectChange, len(d.change.Wanted))
	for i, o := range d.change.Wanted {
		key := o.Ref.Key()
		changes[i] = release.ObjectChange{
			Key:       key,
			After:     o.Body.Object,
			Absent:    slices.Contains(d.survey.Absent, key),
			Unhealthy: slices.Contains(d.request.Unhealthy, key),
		}
		for _, former := range d.change.Former.Of(key) {
			if former.Deployed {
				changes[i].Before = former.Object.Body.Object
			} else {
				changes[i].Attempted = former.Object.Body.Object
			}
		}
		if d.records.Deployed == nil && !changes[i].Absent && object.IsJob(key.GroupKind) {
			// The records are lost. A Job that exists has not been changed, since its template cannot be.
			changes[i].Before = o.Body.Object
		}
	}
	return release.Expect(changes, d.earlierExpectations())
}

// earlierExpectations returns those of the last revision that has written the objects, or nil if that has succeeded.
func (d *deployment) earlierExpectations() release.Expectations {
	for _, record := range slices.Backward(d.records.Unfinished) {
		if !record.Revision.Untouched {
			return record.Expectations()
		}
	}
	if deployed := d.records.Deployed; deployed != nil && !deployed.Revision.AtGateSince.IsZero() {
		return deployed.Expectations()
	}
	return nil
}
