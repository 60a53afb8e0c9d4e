package action

import (
	"context"
	"errors"
	"fmt"

	"github.com/skeg-operator/skeg/internal/inventory"
	"github.com/skeg-operator/skeg/internal/release"
	"github.com/skeg-operator/skeg/internal/render"
	"github.com/skeg-operator/skeg/internal/rendering"
	"github.com/skeg-operator/skeg/internal/values"
)

// upgrade makes a new revision. It is dry-run first, and if it fails after all, it is rolled back.
func (a *action) upgrade(ctx context.Context) error {
	d, err := a.newUpgrade()
	if err == nil {
		err = d.attemptUpgrade(ctx)
	}
	if err == nil && d.gated {
		a.tools.Observer.Note("AwaitingHealth", fmt.Sprintf("Revision %d is written, and has %s to be healthy", d.how.Revision, a.tools.Watch.HealthTimeout()))
	} else {
		a.tools.Observer.Finished(release.Upgrade, d.how.Revision, a.tools.Recipe, err)
	}
	switch begun := d.outcome.Record != nil || len(a.records.Unfinished) > 0; {
	case err == nil:
		d.conclude(ctx)
	case !begun, d.outcome.Complete, a.classify(err).Cause == release.Transient:
		// After a transient error the next attempt goes on from here. Going back would run old code after a migration.
	default:
		if failure := a.undo(ctx, d); failure != nil {
			return errors.Join(err, fmt.Errorf("rolling back failed too: %s", failure.Error()))
		}
	}
	return err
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
	if (d.rewrite || lost || unsealed) && !d.resumed && !d.how.Regenerates {
		if err := d.keepRandom(ctx); err != nil {
			return err
		}
	}
	if err := d.dryRun(ctx); err != nil {
		return err
	}
	return d.deploy(ctx, func() error {
		if err := d.change.DryRunAgain(ctx); err != nil {
			return err
		}
		return d.change.Apply(ctx)
	})
}

func (d *deployment) dryRun(ctx context.Context) error {
	first, all, err := d.hooksToRun([]string{render.PreUpgrade, render.PostUpgrade})
	if err != nil {
		return err
	}
	if err := d.change.DryRun(ctx, first); err != nil {
		return err
	}
	return d.change.DryRunHooks(ctx, all)
}

// hooksToRun returns the objects of the hooks for the first of some events, and for any of them.
func (d *deployment) hooksToRun(events []string) (first, all []inventory.Object, err error) {
	if d.options.NoHooks {
		return nil, nil, nil
	}
	first, err = d.manifests.HookObjects(d.output.Hooks, *d.inputs.Data, events[0])
	if err != nil {
		return nil, nil, err
	}
	all, err = d.manifests.HookObjects(d.output.Hooks, *d.inputs.Data, events...)
	return first, all, err
}
