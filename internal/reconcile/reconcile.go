package reconcile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/skeg-operator/skeg/internal/backoff"
	"github.com/skeg-operator/skeg/internal/customresource"
	"github.com/skeg-operator/skeg/internal/engine"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/pool"
	"github.com/skeg-operator/skeg/internal/release"
	"github.com/skeg-operator/skeg/internal/rollout"
	"github.com/skeg-operator/skeg/internal/status"
)

// conflictRetry is the wait after someone else has written the resource first.
const conflictRetry = 20 * time.Millisecond

// Reconcile moves the resource on from the informer's version of it. It releases worker if an answer is slow to come.
//
// It returns when the next reconcile is due, or the zero time if only an event is to bring one. An error is to be logged and
// counted, and the reconcile retried with back-off. The failure of an action is returned once, and has a back-off of its own.
func (r *Resource) Reconcile(ctx context.Context, cached *unstructured.Unstructured, worker *pool.Permit) (time.Time, error) {
	r.yielder.Hold(worker)
	now := time.Now()
	failure := r.collect(now)

	r.client.Begin(cached, now)
	defer r.client.End()
	next, err := r.reconcile(ctx, now)
	if customresource.IsConflict(err) {
		next = time.Time{}
		if err = r.client.CatchUp(ctx, cached); err == nil {
			next = now.Add(conflictRetry)
		}
	}
	if err != nil && r.runner.hasPermit() {
		r.Postpone()
	}
	return next, errors.Join(failure, err)
}

// collect takes in the result of an action that has ended. It returns the action's failure.
func (r *Resource) collect(now time.Time) error {
	id, result, ended := r.runner.collect()
	if !ended {
		return nil
	}
	r.observer.noteAction(id.step, result)
	if result.Stale {
		return nil
	}
	r.objects.noteWrites(result)
	r.extensions.noteFailedHooks(result.FailedHooks)
	for _, ref := range result.Retained {
		r.kind.Retained.Watch(ref.Resource)
	}
	if id.step == release.Uninstall {
		r.deletion.noteUninstall(result)
	}
	if result.Err != nil {
		result.Failure.Message = status.Sentence(r.client.Masks.Text(result.Err.Error()), status.MaxCause)
	}
	r.results.note(id, result, now)
	switch {
	case result.Err == nil:
	case result.Failure.Cause == release.Transient:
		r.reporter.Logger.Info("A step has to wait", "step", id.step, "because", result.Failure.Message)
	default:
		return fmt.Errorf("the %s step failed: %s", id.step, result.Failure.Message)
	}
	return nil
}

func (r *Resource) reconcile(ctx context.Context, now time.Time) (time.Time, error) {
	deleting := r.client.Resource.GetDeletionTimestamp() != nil
	if deleting {
		r.deletion.abort()
	}
	// Beside any other action a reconcile goes on. Each write of a record leaves a state that a crash could leave too.
	if step := r.runner.runningStep(); step.StopsChecks() || deleting && step != release.None {
		// The action's end brings a reconcile, which sees whatever has changed meanwhile.
		if !step.Traits().KeepsPlace {
			r.membership.NoteBusy()
		}
		return time.Time{}, nil
	}
	o := r.configure(now)
	if deleting {
		return r.finalize(ctx, o)
	}

	r.membership.Renew(r.client.Resource, o.config)
	if err := r.client.AddFinalizer(ctx); err != nil {
		r.publish(o, r.membership.Advance(fleetReport(o, release.Decision{}, nil)))
		return time.Time{}, err
	}
	if o.config.Pause == nil {
		o.extensionErr = r.extend(ctx, engine.Before)
		if customresource.IsConflict(o.extensionErr) {
			return time.Time{}, o.extensionErr
		}
	}

	r.heedReconcileNow()
	o = r.observe(ctx, o)
	r.noteObserved(o)
	o, p := r.plan(ctx, o)
	gateFailure := r.noteDecision(o, p.Decision)
	checked := r.check(o, p)
	podsAt := r.replaceStuckPods(ctx, o, checked)
	member := r.membership.Advance(fleetReport(o, p.Decision, checked))
	facts := factsOf(o, p.Decision, checked, &r.results, rolloutFacts(o, r.membership.Slot(), member))

	var statusAt, hooksAt time.Time
	err := r.actAfter(ctx, o, p, func() (err error) {
		statusAt, err = r.report(ctx, o, facts)
		return err
	})
	r.publish(o, member)
	r.gauges.SetStatus(r.client.Resource)
	r.complaints.warnOfIgnored(o.ignoredAnnotations(), r.reporter)
	if err == nil && statusAt.IsZero() {
		hooksAt, err = r.extensions.afterRelease(ctx, o.tools, isSettled(facts))
	}

	next := backoff.Earliest(o.config.NextReconcile(now), p.next(now), o.nextWindow(), o.lookups.recheck, checked.retry(), podsAt, statusAt, hooksAt)
	return next, errors.Join(err, gateFailure, facts.Unreadable, r.complaints.oncePerPeriod(facts.Unusable, o.config.Period, now))
}

// configure returns an observed state that has nothing but the resource's effective configuration.
func (r *Resource) configure(now time.Time) observed {
	view := r.kind.Fleet.Coordinator.View()
	return observed{
		now:                now,
		rollout:            view,
		config:             view.Config.Effective(r.client.Resource, &r.kind.Engine.Options, now),
		postRendererDigest: r.kind.Hybrid.PostRendererDigest(r.client.Resource),
	}
}

// extend runs a stage of a hybrid operator's code. That may be slow, and others may be waiting for the permit.
func (r *Resource) extend(ctx context.Context, stage engine.Stage) error {
	defer r.runner.releaseIfSlow()()
	return r.extensions.run(ctx, stage)
}

// observe completes an observed state. With nothing changed, it makes no request.
// What the release is decides what else has to be looked at, so it is noted halfway.
func (r *Resource) observe(ctx context.Context, o observed) observed {
	o.retained = r.observeRetained(ctx)
	o.rollback = rollbackStateOf(r.client.Status, r.kind.Fleet.Coordinator.RollbackToken(r.client.Resource, o.config))
	o.versions = r.client.Status.KnownVersions()
	o, manifest := r.observer.observeRelease(ctx, o, r.toolbox, r.client.Resource, r.membership.StoredSlot(), r.results.blockers())
	r.noteRelease(o, manifest)
	if o.records == nil {
		return o
	}
	o = r.observer.observeCluster(ctx, o, &r.results)
	o.recordsLost = o.records.isEmpty() && r.client.Status.Release().Manifest != ""
	o.past = r.results.about(o)
	if o.records.isAtGate() {
		o.readiness = r.objects.readiness(ctx, o.now).AtGate(o.records.expectations)
	}
	o.gate = gateOf(o, r.membership.Slot())
	return o
}

// heedReconcileNow forgets all that can be found out again, if that annotation has a new value.
func (r *Resource) heedReconcileNow() {
	if r.observer.heedReconcileNow(r.client.Resource) {
		r.objects.forget()
		r.results.forgetCRDs()
	}
}

// noteRelease gives the deployed objects to those who need them, and drops the attempts that no longer count.
func (r *Resource) noteRelease(o observed, m *manifest) {
	r.objects.expect(o.tools, m, r.client.Status.Traces())
	r.status.expect(m, r.runner.last.step)
	if o.records != nil {
		r.results.catchUp(o, r.client.Status)
	}
}

// noteObserved tells the fleet which recipes the release uses and how long it has soaked, and drops a render that is moot.
func (r *Resource) noteObserved(o observed) {
	if o.records == nil {
		return
	}
	r.kind.Fleet.Recipes.Use(r.name, o.target.Recipe, o.records.recipeIDs())
	r.membership.SetHealthySince(o.gate.soakingSince)
	if o.lookups.change == release.Unchanged {
		r.results.forgetRerender()
	}
}

func (r *Resource) observeRetained(ctx context.Context) []object.Ref {
	reported := slices.Concat(r.client.Status.RetainedRefs(), r.results.retained)
	return r.kind.Retained.Of(ctx, r.client.Ref.Key(), reported)
}

// planned is a decision, and whether its action can start now.
type planned struct {
	release.Decision
	// starts is set if the action has its permit. Values are read only then.
	starts bool
	values map[string]any
	// retryAt is set if the action is put off, because it keeps being due.
	retryAt time.Time
}

// gatePoll is how often the health of a revision at the gate is looked at, in case its objects are not watched.
const gatePoll = 5 * time.Second

// next returns when time alone may change the decision, or the zero time.
func (p planned) next(now time.Time) time.Time {
	if p.Gate == release.GatePending {
		return backoff.Earliest(p.Until, p.retryAt, p.GateUntil, now.Add(gatePoll))
	}
	return backoff.Earliest(p.Until, p.retryAt)
}

// plan decides on the next step, and asks for a permit if that is due. Once it has one, it reads the very
// values that the action will get. If those are newer than the observed ones, it decides again.
func (r *Resource) plan(ctx context.Context, o observed) (observed, planned) {
	p := r.decideAndReserve(o)
	if !p.starts || o.accountErr != nil || o.extensionErr != nil {
		return o, p
	}
	defer r.runner.releaseIfSlow()()
	values, fresh := r.observer.readValues(ctx, o, r.client.Resource)
	if fresh.digest != o.values.digest {
		o.values = fresh
		o.past = r.results.about(o)
		p = r.decideAndReserve(o)
	}
	p.values = values
	return o, p
}

func (r *Resource) decideAndReserve(o observed) planned {
	p := planned{Decision: release.Plan(o.planTarget(), o.planHistory(), r.results.attempts, o.now)}
	p.starts, p.retryAt = r.runner.reserve(p.Decision, o.values.inputs, o.now)
	return p
}

// noteDecision brings the attempts up to date with a decision. It returns a failure at the health gate once, to be logged and counted.
func (r *Resource) noteDecision(o observed, d release.Decision) error {
	if o.hasNothingToDo(d) {
		r.results.forgetAttempts()
	}
	if d.Hold == release.Paused {
		r.results.forgetWait(d.Step)
	}
	if d.Gate == release.NotAtGate || o.isOutdated() {
		return nil
	}
	if d.Gate != release.GateFailed {
		r.results.forgetGateFailure()
		return nil
	}
	deployed := o.records.history.Deployed
	message := gateFailureMessage(deployed.Number, o, r.client.Masks)
	if isNew := r.results.noteGateFailure(message, o); !isNew {
		return nil
	}
	err := errors.New(message)
	r.reporter.Finished(release.Upgrade, deployed.Number, o.target.Recipe, err)
	return fmt.Errorf("the upgrade failed: %w", err)
}

// check has the objects checked against the deployed revision, if that is safe. Otherwise it returns nil.
func (r *Resource) check(o observed, p planned) *checked {
	if o.records != nil && o.records.deployed == nil {
		r.gauges.SetDrifted(nil)
	}
	if !p.Repair || p.starts && p.Step.StopsChecks() {
		r.objects.halt()
		return nil
	}
	awaitsPermit := r.runner.isQueued() && p.Step.Traits().WritesObjects
	c := r.objects.check(r.background(), limitsOf(o, p.Decision, awaitsPermit, r.client.Resource), o.now)
	if c.drift.Withheld && awaitsPermit {
		// A missing object must not wait for the queue, and the step is what puts it back.
		r.runner.skipQueue()
	}
	if c.drift.Misplaced {
		r.observer.records.invalidateObjects()
		c.drift.Retry = backoff.Earliest(c.drift.Retry, o.now.Add(misplacedRetry))
	}
	r.gauges.SetDrifted(c.drift.Findings)
	r.gauges.SetHeld(r.name, c.drift.Holds)
	return &c
}

// replaceStuckPods completes an upgrade or a rollback, so no drift mode forbids it. Checked is nil if the objects were not looked at.
func (r *Resource) replaceStuckPods(ctx context.Context, o observed, c *checked) (retry time.Time) {
	if c == nil || o.config.Pause != nil {
		return time.Time{}
	}
	return r.stuckPods.replace(ctx, c.readiness.Stuck, o.tools.Release, r.reporter, o.now)
}

// misplacedRetry is the wait before the objects are placed anew, after a kind has come, gone or changed its version.
const misplacedRetry = 250 * time.Millisecond

// report writes the status. If it puts that off, it returns until when.
func (r *Resource) report(ctx context.Context, o observed, f status.Facts) (time.Time, error) {
	if putOff, until := r.status.putOff(f, o.now); putOff {
		return until, nil
	}
	// Until the Secrets that the chart looks up have been read, their values are not masked.
	before := r.client.Status
	f.Operator = r.kind.Operator
	r.status.brief = r.kind.Hybrid.BriefStatus || o.config.Watch.BriefStatus
	err := r.status.write(ctx, f, f.Deployed && o.lookups.err == nil)
	r.reporter.StatusChanged(before, r.client.Status)
	if f.Rollout != nil && r.membership.NoteStatusWrite(err) {
		r.kind.Enqueue(r.name, PriorityObject)
	}
	return time.Time{}, err
}

// publish tells the rollout how the release stands.
func (r *Resource) publish(o observed, member rollout.Member) {
	if halts := r.membership.Publish(o.config.Kind, member); halts {
		latest := cmp.Or(o.way.Next, o.config.Latest)
		r.reporter.WarnUnmasked("RolloutHalted", fmt.Sprintf("This release has failed with %s %s, which halts its rollout", latest.Name, latest.Version))
	}
}
