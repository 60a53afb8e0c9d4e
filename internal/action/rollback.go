package action

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/skeg-operator/skeg/internal/apply"
	"github.com/skeg-operator/skeg/internal/fate"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/release"
	"github.com/skeg-operator/skeg/internal/render"
)

// rollback clears unfinished revisions that the inputs no longer call for, or that have failed their trial.
func (a *action) rollback(ctx context.Context) error {
	return a.undo(ctx, &deployment{})
}

// undo takes back what the unfinished revisions may have written, and what a failed upgrade has.
// Their records go last, so a rollback that is cut short is taken up again. It makes no revision.
func (a *action) undo(ctx context.Context, failed *deployment) (err error) {
	tools, deployed := a.tools, a.records.Deployed
	defer func() { tools.Observer.Finished(release.Rollback, deployed.Revision.Number, tools.Recipe, err) }()
	options := tools.Helm.ForRollback(a.request.Resource)
	change, err := a.wayBack(failed, options.Force)
	if err != nil {
		return err
	}
	err = tools.Store.Rollback(a.rollbackHooks(failed), options, a.work(ctx, a.manifests.DataOf(deployed), object.ByReference, func() error {
		if _, err := change.Survey(ctx); err != nil {
			return err
		}
		return change.Apply(ctx)
	}, func(time.Duration) error { return nil }))
	a.result.Written = append(a.result.Written, change.Written...)
	if err != nil {
		return fmt.Errorf("returning to revision %d: %w", deployed.Revision.Number, err)
	}
	if deployed.Revision.Superseded {
		if err := tools.Store.Reinstate(ctx, deployed); err != nil {
			return err
		}
	}
	unfinished := a.records.Replaced(failed.outcome.Record)
	if failed.outcome.Record != nil {
		unfinished = append(unfinished, failed.outcome.Record)
	}
	return tools.Store.Delete(ctx, unfinished...)
}

// rollbackHooks returns those of the deployed revision or, if that has no seal, of the failed one. No
// hook runs for an upgrade that was only cut short.
func (a *action) rollbackHooks(failed *deployment) []render.Hook {
	undone := failed.outcome.Record
	for _, record := range a.records.Unfinished {
		if undone == nil && !record.Revision.AtGateSince.IsZero() {
			undone = record
		}
	}
	switch {
	case undone == nil:
		return nil
	case a.records.Deployed.Revision.Sealed:
		return a.records.Deployed.Output.Hooks
	}
	return undone.Output.Hooks
}

// wayBack returns the change that leads to the deployed revision. It writes only what an unfinished
// revision may have touched, and of that only what can be trusted.
func (a *action) wayBack(failed *deployment, force bool) (*apply.Change, error) {
	deployed, err := a.revisions.Deployed()
	if err != nil {
		return nil, err
	}
	touched, err := a.revisions.Unfinished()
	if err != nil {
		return nil, err
	}
	// Of an earlier attempt it is not known how far it came.
	everything := force || len(a.records.Unfinished) > 0 || failed.change == nil
	var attempted []apply.Object
	if failed.change != nil {
		attempted = failed.change.Wanted
	}
	for _, o := range attempted {
		if !slices.Contains(failed.change.Written, o.Ref.Key()) {
			continue
		}
		former := apply.Former{Object: o, Trusted: true}
		if slices.Contains(failed.survey.Absent, o.Ref.Key()) {
			former.Origin = fate.Attempt
		}
		touched = append(touched, former)
	}
	change := &apply.Change{Release: a.tools.Release, Force: force, Returning: true, Rules: a.policies.rules}
	change.Pruner = a.data.newPruner(fate.RolledBack, a.records.Deployed.Revision.Inputs)
	for _, former := range deployed {
		key := former.Object.Ref.Key()
		isSame := func(other apply.Former) bool { return other.Object.Ref.Key() == key }
		dropped := !slices.ContainsFunc(attempted, hasKey(key))
		if former.Trusted && former.Object.Ref.Served() && !former.Object.Outmoded() && (everything || dropped || slices.ContainsFunc(touched, isSame)) {
			change.Wanted, change.Former = append(change.Wanted, former.Object), append(change.Former, former)
		} else {
			// It is not written, but it is no leftover either.
			touched = slices.DeleteFunc(touched, isSame)
		}
	}
	change.Former = append(change.Former, touched...)
	return change, nil
}
