package action

import (
	"context"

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
