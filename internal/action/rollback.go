package action

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/skeg-operator/skeg/internal/apply"
	"github.com/skeg-operator/skeg/internal/apply/waiting"
	"github.com/skeg-operator/skeg/internal/fate"
	"github.com/skeg-operator/skeg/internal/helm"
	"github.com/skeg-operator/skeg/internal/inventory"
	"github.com/skeg-operator/skeg/internal/manifest"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/phase"
	"github.com/skeg-operator/skeg/internal/refusal"
	"github.com/skeg-operator/skeg/internal/release"
	"github.com/skeg-operator/skeg/internal/render"
)

// rollback clears unfinished revisions that the inputs no longer call for, or that have failed.
func (a *action) rollback(ctx context.Context) error {
	return (&undoing{action: a}).run(ctx)
}

// undoing is a rollback under way.
type undoing struct {
	*action
	// failed is the upgrade that this action has seen fail. It is nil if only earlier ones are undone.
	failed *attempt
	// record is that upgrade's, or nil if it has made none.
	record *helm.Record
}

// undo rolls back an upgrade that has just failed.
func (d *deployment) undo(ctx context.Context) error {
	u := &undoing{action: d.action, record: d.record}
	if d.change != nil {
		u.failed = &attempt{wanted: d.change.Wanted, written: d.change.Written, absent: d.survey.Absent}
	}
	return u.run(ctx)
}

// run takes back what the unfinished revisions may have written, and what a failed upgrade has.
// Their records go last, so a rollback that is cut short is taken up again. It makes no revision.
func (u *undoing) run(ctx context.Context) error {
	tools, deployed := u.tools, u.records.Deployed
	unfinished := u.records.Replaced(u.record)
	if u.record != nil {
		unfinished = append(unfinished, u.record)
	}
	err := u.returnToDeployed(ctx, unfinished)
	if err == nil && deployed.Revision.Superseded {
		err = tools.Store.Reinstate(ctx, deployed)
	}
	if err == nil {
		err = tools.Store.Delete(ctx, unfinished...)
	}
	if !waiting.Helps(err) {
		tools.Reporter.Finished(release.Rollback, deployed.Revision.Number, tools.Recipe, err)
	}
	if err != nil {
		return fmt.Errorf("returning to revision %d: %w", deployed.Revision.Number, err)
	}
	return nil
}

// returnToDeployed takes the phases of a rollback. Their progress is kept with the last unfinished record.
func (u *undoing) returnToDeployed(ctx context.Context, unfinished []*helm.Record) error {
	undone := u.record
	if undone == nil && len(u.records.Unfinished) > 0 {
		undone = u.records.Unfinished[len(u.records.Unfinished)-1]
	}
	change, err := u.wayBack(unfinished)
	if err != nil {
		return err
	}
	defer func() { u.result.Written = append(u.result.Written, change.Written...) }()
	hasFailedJustNow := u.failed != nil
	hooks := rollbackHooks(u.records.Deployed, undone, hasFailedJustNow)
	s := u.newSequence(undone, u.manifests.DataOf(u.records.Deployed), object.ByReference)
	return s.Run(ctx,
		phase.Phase{Run: func(ctx context.Context) error { return u.giveUp(ctx, s, u.record != nil) }},
		u.mayFail(s.HooksAt(render.PreRollback, hooks)),
		phase.Phase{Name: phase.Restore, Run: func(ctx context.Context) error {
			// An object that cannot be read fails by itself when its turn comes.
			if _, err := change.Survey(ctx); waiting.Helps(err) {
				return err
			}
			if err := change.Apply(ctx); err != nil {
				return err
			}
			return u.handOver(ctx, change.Former.Among(change.Pruner.Stuck))
		}},
		u.mayFail(s.HooksAt(render.PostRollback, hooks)),
	)
}

// handOver has the deployed record name the objects that the rollback could not prune, for a later [release.Prune].
func (u *undoing) handOver(ctx context.Context, stuck inventory.Formers) error {
	if len(stuck) == 0 {
		return nil
	}
	earlier, err := u.revisions.ToPrune(u.records.Deployed)
	if err == nil {
		err = u.tools.Store.SetToPrune(ctx, u.records.Deployed, manifest.NamesOf(append(earlier, stuck...).Distinct()))
	}
	if err != nil && !u.rollsBackDespite(err) {
		return err
	}
	return nil
}

// giveUp notes that an attempt is not to be taken up again. Unless this action has made the attempt, it first waits for its hooks.
func (u *undoing) giveUp(ctx context.Context, s *phase.Sequence, isOwnAttempt bool) error {
	if s.Progress.RollingBack {
		return nil
	}
	if !isOwnAttempt {
		if _, err := u.awaitEarlierHooks(ctx, nil); err != nil {
			return err
		}
	}
	s.Progress.RollingBack = true
	return s.Save(ctx)
}

// mayFail has a rollback go on after a phase that fails, so that it always ends.
func (u *undoing) mayFail(p phase.Phase) phase.Phase {
	run := p.Run
	p.Run = func(ctx context.Context) error {
		if err := run(ctx); err != nil && !u.rollsBackDespite(err) {
			return err
		}
		return nil
	}
	return p
}

// rollsBackDespite reports whether a rollback goes on past an error, and warns of that.
func (u *undoing) rollsBackDespite(err error) bool {
	if !mayRollBackDespite(err, u.request.Step == release.Rollback && u.request.Attempts.Count > 0) {
		return false
	}
	u.tools.Reporter.Warn("RollbackIncomplete", "The rollback goes on despite this: "+err.Error())
	return true
}

// mayRollBackDespite is given whether an earlier attempt at the rollback has waited in vain.
func mayRollBackDespite(err error, hasWaited bool) bool {
	switch {
	case errors.Is(err, waiting.ErrResourceGoing), errors.Is(err, waiting.ErrOrphaning):
		return false
	case errors.Is(err, waiting.ErrTerminating):
		// A repair makes it anew once it has gone.
		return true
	case refusal.Of(err) == refusal.WebhookDown:
		return hasWaited
	}
	return !waiting.Helps(err)
}

// rollbackHooks returns those of the deployed revision or, if that has no seal, of the undone one. No hook runs for a revision that
// another program has begun, or that has neither run a hook nor failed. HasFailed is set if this action has seen it fail.
func rollbackHooks(deployed, undone *helm.Record, hasFailed bool) []render.Hook {
	if undone == nil || !undone.Revision.Sealed {
		return nil
	}
	hasFailed = hasFailed || undone.Revision.RollingBack || !undone.Revision.AtGateSince.IsZero()
	switch {
	case !hasFailed && len(undone.Progress.Runs) == 0:
		return nil
	case deployed.Revision.Sealed:
		return deployed.Output.Hooks
	}
	return undone.Output.Hooks
}

// wayBack returns the change that leads to the deployed revision.
func (u *undoing) wayBack(records []*helm.Record) (*apply.Change, error) {
	deployed, err := u.revisions.Deployed()
	if err != nil {
		return nil, err
	}
	running, err := u.revisions.Running(records)
	if err != nil {
		return nil, err
	}
	for i, former := range deployed {
		if at := slices.IndexFunc(running, hasKey(former.Object.Ref.Key())); at >= 0 && !former.Trusted {
			deployed[i].Object = running[at]
			deployed[i].Trusted = true
		}
	}
	unfinished, err := u.revisions.Unfinished()
	if err != nil {
		return nil, err
	}
	var last attempt
	if u.failed != nil {
		last = *u.failed
	}
	u.policies.inputs = u.records.Deployed.Revision.Inputs
	force := u.tools.Helm.ForRollback(u.request.Resource).Force
	// Of an earlier attempt that has written objects, it is not known how far it came.
	everything := force || u.records.Halfway()
	if u.failed == nil && !u.records.Halfway() {
		deployed = nil
	}
	wanted, formers := rollbackObjects(deployed, unfinished, last, everything)
	pruner := u.guard.NewPruner(fate.RolledBack, u.records.Deployed.Revision.Inputs)
	pruner.Tolerate = func(_ apply.Unwanted, err error) bool { return u.rollsBackDespite(err) }
	return &apply.Change{
		Release:   u.tools.Release,
		Wanted:    wanted,
		Former:    formers,
		Force:     force,
		Returning: true,
		Tolerate:  u.rollsBackDespite,
		Rules:     u.policies.rules,
		Pruner:    pruner,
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
