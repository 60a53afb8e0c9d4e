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
	d := &deployment{rendering: rendering{revision: j.records.Deployed.Revision.Number + 1}}
	err := j.attemptUpgrade(ctx, d)
	j.tools.Observer.Finished(release.Upgrade, d.rendering.revision, err)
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

func (j *job) attemptUpgrade(ctx context.Context, d *deployment) (err error) {
	deployed := j.records.Deployed.Revision
	d.options, err = j.tools.Helm.ForUpgrade(j.in.Resource)
	if err != nil {
		return err
	}
	// With the same chart and values, it is only the record that is in doubt: it has been edited, or
	// copied from another namespace. It is written anew, and nothing that runs should notice.
	rewrite := j.in.Review == release.Doubted && deployed.SameChart && deployed.Values == values.Digest(j.in.Values)
	d.options.NoHooks = d.options.NoHooks || rewrite
	if err := j.prepare(ctx, d); err != nil {
		return err
	}
	// The record of the revision that is running may be lost, so that only an older one is left.
	lost := deployed.Superseded && len(j.records.Unfinished) == 0
	unsealed := len(j.records.Unfinished) > 0 && !j.records.Unfinished[len(j.records.Unfinished)-1].Revision.Sealed
	if (rewrite || lost || unsealed) && !d.resumed {
		if err := j.keepGenerated(ctx, d); err != nil {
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

func (j *job) rehearse(ctx context.Context, d *deployment) (err error) {
	var first, all []apply.Object
	if !d.options.NoHooks {
		first, err = j.hookObjects(d.output.Hooks, render.PreUpgrade)
		if err != nil {
			return err
		}
		all, err = j.hookObjects(d.output.Hooks, render.PreUpgrade, render.PostUpgrade)
		if err != nil {
			return err
		}
	}
	if err := d.change.Rehearse(ctx, first); err != nil {
		return err
	}
	return d.change.RehearseHooks(ctx, all)
}
