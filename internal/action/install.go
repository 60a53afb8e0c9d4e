package action

import (
	"context"
	"slices"

	"github.com/skeg-operator/skeg/internal/helm"
	"github.com/skeg-operator/skeg/internal/release"
	"github.com/skeg-operator/skeg/internal/rendering"
)

// install makes revision 1. It takes in the objects of an earlier attempt, or of a release
// whose records are lost. A failure removes nothing, since they may be running.
func (a *action) install(ctx context.Context) error {
	d, err := a.prepareInstall(ctx)
	if err == nil {
		err = d.deploy(ctx)
	}
	if err == nil {
		d.reportSuccess(release.Install)
		d.conclude(ctx)
		return nil
	}
	if ended := a.finish(ctx, release.Install, 1, err); ended {
		d.markFailed(ctx)
	}
	return err
}

func (a *action) newInstall() (*deployment, error) {
	options, err := a.tools.Helm.ForInstall(a.request.Resource)
	return &deployment{action: a, options: options, how: rendering.Options{Revision: 1, Install: true}}, err
}

// prepareInstall does all that comes before the record is written. It returns a deployment even with an error.
func (a *action) prepareInstall(ctx context.Context) (*deployment, error) {
	d, err := a.newInstall()
	if err != nil {
		return d, err
	}
	// What an earlier attempt has written no longer shows as a change.
	wasUpgrading := slices.ContainsFunc(a.records.Unfinished, func(record *helm.Record) bool {
		return record.Revision.Inputs != nil && record.Revision.Inputs.Upgrading
	})
	d.how.Install = !wasUpgrading
	if err := d.prepare(ctx); err != nil {
		return d, err
	}
	if err := d.takeUpExisting(ctx); err != nil || !d.inputs.OverRunning {
		return d, err
	}
	return d, d.prepareOverRunning(ctx, wasUpgrading)
}
