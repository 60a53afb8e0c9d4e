package job

import (
	"context"

	"github.com/skeg-operator/skeg/internal/release"
)

// accept ends the trial of an upgrade whose objects are healthy. There is then no going back, so
// the older records are retired, unless data is still to be deleted.
func (j *job) accept(ctx context.Context) error {
	if err := j.tools.Store.Accept(ctx, j.records.Deployed); err != nil {
		return err
	}
	j.tools.Observer.Finished(release.Upgrade, j.records.Deployed.Revision.Number, j.tools.Recipe, nil)
	if err := j.finishUpgrade(ctx, false); err != nil {
		j.tools.Observer.Log("Cannot tidy up after the release", err)
	}
	return nil
}

// abandon gives up an upgrade whose objects are not healthy. It changes only the records, so that
// the decision is stored before the [release.Rollback] that follows writes an object.
func (j *job) abandon(ctx context.Context) error {
	return j.tools.Store.Abandon(ctx, j.records)
}
