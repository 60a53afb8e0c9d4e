package job

import (
	"context"
	"errors"
	"fmt"

	"github.com/skeg-operator/skeg/internal/apply"
	"github.com/skeg-operator/skeg/internal/release"
	"github.com/skeg-operator/skeg/internal/render"
	"github.com/skeg-operator/skeg/internal/values"
)

// upgrade makes a new revision. It is dry-run first, and if it fails after all, it is rolled back.
func (j *job) upgrade(ctx context.Context) error {
	d, err := j.newUpgrade()
	if err == nil {
		err = j.attemptUpgrade(ctx, d)
	}
	if err == nil && d.onTrial {
		j.tools.Observer.Note("AwaitingHealth", fmt.Sprintf("Revision %d is written, and has %s to be healthy", d.rendering.revision, j.tools.Watch.HealthTimeout()))
	} else {
		j.tools.Observer.Finished(release.Upgrade, d.rendering.revision, j.tools.Recipe, err)
	}
	switch begun := d.outcome.Record != nil || len(j.records.Unfinished) > 0; {
	case err == nil:
		j.conclude(ctx, d)
	case !begun, d.outcome.Complete, j.classify(err).Cause == release.Accident:
		// After an accident the next attempt goes on from here. Going back would run old code after a migration.
	default:
		if failure := j.undo(ctx, d); failure != nil {
			return errors.Join(err, fmt.Errorf("rolling back failed too: %s", failure.Error()))
		}
	}
	return err
}

func (j *job) newUpgrade() (*deployment, error) {
	deployed := j.records.Deployed.Revision
	options, err := j.tools.Helm.ForUpgrade(j.in.Resource)
	d := &deployment{options: options, rendering: rendering{revision: deployed.Number + 1}}
	d.rendering.regenerates = deployed.Inputs.NeedsRegeneration(j.regeneration())
	// With the same inputs, the record has been edited, or copied from another namespace.
	sameInputs := deployed.SameChart && deployed.Values == values.Digest(j.in.Values) && !d.rendering.regenerates
	d.rewrite = j.in.Review == release.Doubted && sameInputs
	d.options.NoHooks, d.onTrial = d.options.NoHooks || d.rewrite, j.tools.Watch.HealthTimeout() > 0 && !d.rewrite
	return d, err
}

func (j *job) attemptUpgrade(ctx context.Context, d *deployment) error {
	if err := j.prepare(ctx, d); err != nil {
		return err
	}
	// The record of the revision that is running may be lost, so that only an older one is left.
	lost := j.records.Deployed.Revision.Superseded && len(j.records.Unfinished) == 0
	unsealed := len(j.records.Unfinished) > 0 && !j.records.Unfinished[len(j.records.Unfinished)-1].Revision.Sealed
	if (d.rewrite || lost || unsealed) && !d.resumed && !d.rendering.regenerates {
		if err := j.keepRandom(ctx, d); err != nil {
			return err
		}
	}
	if err := j.rehearse(ctx, d); err != nil {
		return err
	}
	return j.deploy(ctx, d, func() error {
		if err := d.change.RehearseAgain(ctx); err != nil {
			return err
		}
		return d.change.Apply(ctx)
	})
}

func (j *job) rehearse(ctx context.Context, d *deployment) error {
	first, all, err := j.hooksToRun(d, []string{render.PreUpgrade, render.PostUpgrade})
	if err != nil {
		return err
	}
	if err := d.change.Rehearse(ctx, first); err != nil {
		return err
	}
	return d.change.RehearseHooks(ctx, all)
}

// hooksToRun returns the objects of the hooks for the first of some events, and for any of them.
func (j *job) hooksToRun(d *deployment, events []string) (first, all []apply.Object, err error) {
	if d.options.NoHooks {
		return nil, nil, nil
	}
	first, err = j.hookObjects(d.output.Hooks, *d.inputs.Data, events[0])
	if err != nil {
		return nil, nil, err
	}
	all, err = j.hookObjects(d.output.Hooks, *d.inputs.Data, events...)
	return first, all, err
}
