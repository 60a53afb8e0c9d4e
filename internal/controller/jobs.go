package controller

import (
	"context"
	"fmt"
	"time"

	"github.com/skeg-operator/skeg/internal/job"
	"github.com/skeg-operator/skeg/internal/pool"
	"github.com/skeg-operator/skeg/internal/release"
	"github.com/skeg-operator/skeg/internal/status"
)

// A step that is due again with the same inputs is taken at once a few times, and after
// that once in each repeatInterval. Something keeps undoing it, and must not cause a storm.
const (
	quickRepeats   = 5
	repeatInterval = 2 * time.Second
)

// jobIdentity is what a job went by. Its result holds for nothing else.
type jobIdentity struct {
	step release.Step
	// inputs is as in [release.Target], and definitions is from [instance.definitionInputs].
	inputs, definitions string
	// stamp is that of the records, and content that of the deployed one.
	stamp, content string
}

// running is a job that has been started, and whose result has not been taken in.
type running struct {
	identity jobIdentity
	job      *pool.Job[job.Result]
}

// isExclusive reports whether a step writes the objects or changes which are desired, so that no repair may run beside it.
func isExclusive(step release.Step) bool {
	return step.ChangesObjects() || step == release.TakeOver || step == release.Protect || step == release.Abandon
}

// takeTurn joins the pool's queue if a step is due, and leaves it if none is. It notes whether
// the step can start now. If the step is put off, it returns until when.
func (in *instance) takeTurn(s *situation, d release.Decision) time.Time {
	s.starts = false
	switch {
	case d.Step == release.None, d.Hold != release.Due, in.running != nil:
		in.leavePlace()
		return time.Time{}
	case in.place != nil:
	case d.Step == in.last.step && s.target.Inputs == in.last.inputs && !in.repeats.AllowN(s.now, 1):
		return s.now.Add(repeatInterval)
	default:
		in.place = in.kind.operator.jobs.Reserve(in.notifier(priorityObject))
		in.kind.metrics.queued()
	}
	s.starts = in.place.Ready()
	return time.Time{}
}

func (in *instance) leavePlace() {
	if in.place != nil {
		in.place.Leave()
		in.place = nil
		in.kind.metrics.waiting.Dec()
	}
}

// start starts the step whose turn has come. The job's end asks for a pass.
func (in *instance) start(ctx context.Context, s *situation, d release.Decision) error {
	if d.Step.ChangesObjects() && !s.confirmed {
		// The informer may be behind, or etcd restored: no spec is deployed that the server does not have.
		if err := in.confirm(ctx, s.resource); err != nil {
			return err
		}
	}
	if d.Step.ChangesObjects() && d.Step != release.Uninstall || s.mayDeleteData(d.Step) {
		// The same goes for the policy, whose only say in an uninstall is about data.
		if err := in.kind.confirmTerms(ctx, s.terms); err != nil {
			return err
		}
	}
	input := job.Input{
		Step: d.Step, Resource: s.resource, Values: s.values, ValuesError: s.valuesErr, Shaping: in.kind.operator.shapingOf(s.resource),
		Stamp: in.stored.stamp, Attempts: d.Attempts,
		Trusted: in.trusted(s), Ceiling: s.settings.ceiling, Traces: status.Traces(s.resource), WasDeployed: in.removal.wasDeployed,
		Data: s.dataSettings(), Retained: s.retained, Orphaned: in.orphaned.Load,
	}
	in.last = jobIdentity{step: d.Step, inputs: s.target.Inputs, definitions: in.definitionInputs(s.target.Values), stamp: in.stored.stamp}
	if s.history != nil && s.history.Deployed != nil {
		input.Review, in.last.content = s.history.Review, in.stored.deployed.content
	}
	if d.Step != release.Uninstall {
		input.Abort = in.aborted
	}
	if isExclusive(d.Step) {
		input.Checks = in.monitor.Halt()
	} else if d.Step == release.Verify {
		// It follows the install of a chart that brings new APIs, and both would have the whole release in memory.
		input.Checks = in.monitor.Running()
	}
	in.reporter.log.V(1).Info("Starting a step", "step", d.Step, "because", d.Reason)
	tools, metrics, notify, began := in.tools.job, in.kind.metrics, in.notifier(priorityObject), time.Now()
	metrics.active.Inc()
	metrics.waiting.Dec()
	work := func(ctx context.Context) job.Result {
		result := job.Run(ctx, tools, input)
		metrics.finished(time.Since(began), result.Err)
		return result
	}
	in.muted.Store(isExclusive(d.Step))
	in.running = &running{identity: in.last, job: pool.Start(in.background(), in.place, work, func() {
		in.muted.Store(false)
		notify()
		metrics.active.Dec()
	})}
	in.place = nil
	return nil
}

// collect takes in the result of a job that has ended. It returns the job's failure, to be logged and counted.
func (in *instance) collect(now time.Time) error {
	if in.running == nil || !in.running.job.Ended() {
		return nil
	}
	of := in.running.identity
	result, err := in.running.job.Result()
	if err != nil {
		result.Err = err
	}
	// The job may have written records, and their watch may not have said so yet.
	in.running, in.stored.history, in.stored.known = nil, nil, stamps{trail: result.Stamps}
	if result.Stale {
		return nil
	}
	in.stored.fromJob, in.stored.replace = result, in.stored.replace || of.step.ChangesObjects()
	if result.Inputs != nil {
		in.lookups.Rendered(result.Inputs)
	}
	for _, ref := range result.Retained {
		in.kind.operator.retained.Watch(ref.Resource)
	}
	if result.FailedHooks != nil {
		in.postHooks = postHooks{failed: result.FailedHooks}
	}
	if of.step == release.Uninstall {
		in.removal.takeIn(result)
	}
	var failure error
	if result.Err != nil {
		result.Failure.Message = status.Sentence(in.masks.Text(result.Err.Error()), status.MaxCause)
		failure = fmt.Errorf("the %s step failed: %s", of.step, result.Failure.Message)
	}
	in.learnt.takeIn(of, result, now)
	return failure
}
