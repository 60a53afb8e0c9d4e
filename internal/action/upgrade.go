package action

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/skeg-operator/skeg/internal/apply/waiting"
	"github.com/skeg-operator/skeg/internal/helm"
	"github.com/skeg-operator/skeg/internal/inventory"
	"github.com/skeg-operator/skeg/internal/phase"
	"github.com/skeg-operator/skeg/internal/release"
	"github.com/skeg-operator/skeg/internal/rendering"
	"github.com/skeg-operator/skeg/internal/values"
)

// upgrade makes a new revision. It is dry-run first, and if it fails after it has written an object, it is rolled back.
func (a *action) upgrade(ctx context.Context) error {
	d, err := a.newUpgrade()
	if err == nil {
		err = d.attemptUpgrade(ctx)
	}
	if err == nil {
		d.reportSuccess(release.Upgrade)
		d.conclude(ctx)
		return nil
	}
	// After a wait the attempt goes on from here. Going back would run old code after a migration.
	if ended := a.finish(ctx, release.Upgrade, d.how.Revision, err); !ended || d.complete {
		return err
	}
	// A resource that is being deleted is not rolled back, because its migration may have run. The uninstall comes next.
	if !d.hasWritten() || errors.Is(err, waiting.ErrResourceGoing) {
		d.markFailed(ctx)
	} else if failure := d.undo(ctx); failure != nil {
		a.result.Err = errors.Join(a.result.Err, fmt.Errorf("the rollback is unfinished: %s", failure.Error()))
	}
	return err
}

// hasWritten reports whether this attempt, or an earlier one, may have written an object.
func (d *deployment) hasWritten() bool {
	if d.record != nil {
		return !d.record.Progress.Untouched
	}
	return slices.ContainsFunc(d.records.Unfinished, func(record *helm.Record) bool { return !record.Revision.Untouched })
}

// reportSuccess gives the event for a revision that is deployed. One at the health gate has not succeeded yet.
func (d *deployment) reportSuccess(step release.Step) {
	if d.gated {
		d.tools.Reporter.Note("AwaitingHealth", fmt.Sprintf("Revision %d is written, and has %s to be healthy", d.how.Revision, d.tools.Watch.HealthTimeout()))
		return
	}
	d.tools.Reporter.Finished(step, d.how.Revision, d.tools.Recipe, nil)
}

func (a *action) newUpgrade() (*deployment, error) {
	deployed := a.records.Deployed.Revision
	options, err := a.tools.Helm.ForUpgrade(a.request.Resource)
	d := &deployment{action: a, options: options, how: rendering.Options{Revision: deployed.Number + 1}}
	d.how.Regenerates = deployed.Inputs.NeedsRegeneration(rendering.Regeneration(a.request.Resource))
	// With the same inputs, the record has been edited, or copied from another namespace.
	sameInputs := deployed.SameChart && deployed.Values == values.Digest(a.request.Values) && !d.how.Regenerates
	d.rewrite = a.request.Review == release.Unverified && sameInputs
	d.options.NoHooks = d.options.NoHooks || d.rewrite
	d.gated = a.tools.Watch.HealthTimeout() > 0 && !d.rewrite
	return d, err
}

func (d *deployment) attemptUpgrade(ctx context.Context) error {
	if err := d.prepare(ctx); err != nil {
		return err
	}
	// The record of the revision that is running may be lost, so that only an older one is left.
	lost := d.records.Deployed.Revision.Superseded && len(d.records.Unfinished) == 0
	unsealed := len(d.records.Unfinished) > 0 && !d.records.Unfinished[len(d.records.Unfinished)-1].Revision.Sealed
	if (d.rewrite || lost || unsealed) && d.resumed == nil && !d.how.Regenerates {
		if err := d.keepRandom(ctx); err != nil {
			return err
		}
	}
	if err := d.dryRun(ctx); err != nil {
		return err
	}
	return d.deploy(ctx)
}

// dryRun asks the server about all that the attempt has still to write.
func (d *deployment) dryRun(ctx context.Context) error {
	progress := d.startingProgress()
	if progress.IsDone(phase.Write) {
		return nil
	}
	first, all, err := d.hooksToRun()
	if err != nil {
		return err
	}
	if pre, _ := d.events(); progress.IsDone(pre) {
		first = nil
	}
	if err := d.change.DryRun(ctx, first); err != nil {
		return err
	}
	return d.change.DryRunHooks(ctx, all)
}

// hooksToRun returns the objects of the pre hooks, and those of the pre and post hooks together.
func (d *deployment) hooksToRun() (first, all []inventory.Object, err error) {
	if d.options.NoHooks {
		return nil, nil, nil
	}
	pre, post := d.events()
	first, err = d.manifests.HookObjects(d.output.Hooks, *d.inputs.Data, pre)
	if err != nil {
		return nil, nil, err
	}
	all, err = d.manifests.HookObjects(d.output.Hooks, *d.inputs.Data, pre, post)
	return first, all, err
}
