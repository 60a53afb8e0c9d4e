package action

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/skeg-operator/skeg/internal/apply"
	"github.com/skeg-operator/skeg/internal/fate"
	"github.com/skeg-operator/skeg/internal/helm"
	"github.com/skeg-operator/skeg/internal/inventory"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/release"
	"github.com/skeg-operator/skeg/internal/render"
)

// rollback clears unfinished revisions that the inputs no longer call for, or that have failed their health gate.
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
	objects := func() error {
		if _, err := change.Survey(ctx); err != nil {
			return err
		}
		return change.Apply(ctx)
	}
	noWait := func(time.Duration) error { return nil }
	work := a.work(ctx, a.manifests.DataOf(deployed), object.ByReference, objects, noWait)
	err = tools.Store.Rollback(rollbackHooks(a.records, failed.outcome.Record), options, work)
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
// hook runs for an upgrade that was only cut short. Failed is nil unless this action has written a record.
func rollbackHooks(records *helm.Records, failed *helm.Record) []render.Hook {
	undone := failed
	for _, record := range records.Unfinished {
		if undone == nil && !record.Revision.AtGateSince.IsZero() {
			undone = record
		}
	}
	switch {
	case undone == nil:
		return nil
	case records.Deployed.Revision.Sealed:
		return records.Deployed.Output.Hooks
	}
	return undone.Output.Hooks
}

// wayBack returns the change that leads to the deployed revision.
func (a *action) wayBack(failed *deployment, force bool) (*apply.Change, error) {
	deployed, err := a.revisions.Deployed()
	if err != nil {
		return nil, err
	}
	unfinished, err := a.revisions.Unfinished()
	if err != nil {
		return nil, err
	}
	var last attempt
	if failed.change != nil {
		last = attempt{wanted: failed.change.Wanted, written: failed.change.Written, absent: failed.survey.Absent}
	}
	// Of an earlier attempt it is not known how far it came.
	everything := force || len(a.records.Unfinished) > 0 || failed.change == nil
	wanted, formers := rollbackObjects(deployed, unfinished, last, everything)
	return &apply.Change{
		Release:   a.tools.Release,
		Wanted:    wanted,
		Former:    formers,
		Force:     force,
		Returning: true,
		Rules:     a.policies.rules,
		Pruner:    a.guard.newPruner(fate.RolledBack, a.records.Deployed.Revision.Inputs),
	}, nil
}

// attempt is what an upgrade that has just failed did to the objects.
type attempt struct {
	wanted []inventory.Object
	// written are the objects that it has created or changed, or may have.
	written []object.Key
	// absent are those that did not exist before.
	absent []object.Key
}

// rollbackObjects returns the objects that a rollback writes, and the former versions that it starts from.
// A former object that is not among those to write is pruned.
//
// It writes only what can be trusted. Unless everything is set, it also writes only what may have been touched.
func rollbackObjects(deployed, unfinished []inventory.Former, last attempt, everything bool) (wanted []inventory.Object, formers []inventory.Former) {
	touched := slices.Clone(unfinished)
	for _, o := range last.wanted {
		if !slices.Contains(last.written, o.Ref.Key()) {
			continue
		}
		former := inventory.Former{Object: o, Trusted: true}
		if slices.Contains(last.absent, o.Ref.Key()) {
			former.Origin = fate.Attempt
		}
		touched = append(touched, former)
	}
	for _, former := range deployed {
		key := former.Object.Ref.Key()
		isSame := func(other inventory.Former) bool { return other.Object.Ref.Key() == key }
		canWrite := former.Trusted && former.Object.Ref.Served() && !former.Object.IsVersionGone()
		dropped := !slices.ContainsFunc(last.wanted, hasKey(key))
		if canWrite && (everything || dropped || slices.ContainsFunc(touched, isSame)) {
			wanted = append(wanted, former.Object)
			formers = append(formers, former)
		} else {
			// It is not written, but it must not be pruned either.
			touched = slices.DeleteFunc(touched, isSame)
		}
	}
	return wanted, append(formers, touched...)
}
