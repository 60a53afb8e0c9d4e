package controller

import (
	"context"
	"errors"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/skeg-operator/skeg/internal/config"
	"github.com/skeg-operator/skeg/internal/drift"
	"github.com/skeg-operator/skeg/internal/job"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/release"
	"github.com/skeg-operator/skeg/internal/rollout"
	"github.com/skeg-operator/skeg/internal/status"
)

// pass moves one resource on, and returns when the next pass is due, or the zero time.
func (in *instance) pass(ctx context.Context, resource *unstructured.Unstructured, now time.Time) (time.Time, error) {
	deleting := resource.GetDeletionTimestamp() != nil
	if deleting {
		in.abort()
	}
	if in.running != nil && (deleting || isExclusive(in.running.identity.step) || in.isRewritingRecords(ctx, now)) {
		return time.Time{}, nil
	}
	s := in.newSituation(resource, now)
	if deleting {
		return in.finalize(ctx, s)
	}
	if err := in.renewPassage(ctx, s); err != nil {
		return time.Time{}, err
	}
	if err := in.addFinalizer(ctx, s); err != nil {
		in.tellFleet(s, in.advance(s, release.Decision{}, nil))
		return time.Time{}, err
	}

	if s.settings.pause == nil {
		s.extensionErr = in.extend(ctx, s, Before)
		if isOutdated(s.extensionErr) {
			return time.Time{}, s.extensionErr
		}
	}
	in.observe(ctx, s)
	d, turnAt := in.plan(ctx, s)
	failedTrial := in.noteTrial(s, d)
	if d.Step == release.None && d.Trial != release.Failed && s.history != nil && s.target.Values != "" && s.terms.frozen == nil {
		in.learnt.forgetAttempts()
	}
	report := in.check(s, d)
	member := in.advance(s, d, report)
	facts := in.facts(s, d, report, in.course(s, member))
	var statusAt time.Time
	err := in.startAfter(ctx, s, d, func() (err error) {
		statusAt, err = in.report(ctx, s, facts)
		return err
	})
	in.tellFleet(s, member)
	in.reporter.seen(s.resource, s.settings.idle)

	var hooksAt time.Time
	if err == nil && statusAt.IsZero() {
		hooksAt, err = in.afterRelease(ctx, s, isSettled(facts))
	}

	next := earliest(s.settings.nextPass(now), d.Until, nextLook(d, now), turnAt, s.recheck, statusAt, hooksAt)
	if report != nil {
		next = earliest(next, report.Retry)
	}
	return next, errors.Join(err, failedTrial, facts.Unreadable, in.complain(facts.Unusable, s))
}

// isSettled reports whether a release is deployed as its inputs call for, and not paused.
func isSettled(f status.Facts) bool {
	step := f.Decision.Step
	return f.Deployed && !f.Outdated && f.Pause == nil && !isExclusive(step) && step != release.Verify && step != release.Accept
}

// startAfter has the status written and then, if its turn has come, starts the step.
func (in *instance) startAfter(ctx context.Context, s *situation, d release.Decision, writeStatus func() error) error {
	if !s.starts {
		return writeStatus()
	}
	// The status may be slow to write, and others are waiting for the place.
	defer in.place.Waiting()()
	err := writeStatus()
	if isOutdated(err) {
		return err
	}
	return errors.Join(err, in.start(ctx, s, d))
}

// plan decides on the next step, and takes a turn for it if it is due. Once the turn has come, it decides
// again with the very values that the job will get. If the turn is put off, it also returns until when.
func (in *instance) plan(ctx context.Context, s *situation) (release.Decision, time.Time) {
	d := release.Plan(s.target, s.history, in.learnt.attempts, s.now)
	turnAt := in.takeTurn(s, d)
	if !s.starts || s.accountErr != nil || s.extensionErr != nil {
		return d, turnAt
	}
	defer in.place.Waiting()()
	fresh, digest, err := in.values.Read(ctx, s.resource)
	s.values = fresh
	if digest == s.target.Values {
		return d, turnAt
	}
	in.setValues(s, digest, err)
	if s.history != nil {
		s.history.Review = in.learnt.reviewOf(in.stored.stamp, s.target.Inputs)
	}
	d = release.Plan(s.target, s.history, in.learnt.attempts, s.now)
	return d, in.takeTurn(s, d)
}

// check has the objects checked against the deployed revision, if that is safe. Otherwise it returns nil.
func (in *instance) check(s *situation, d release.Decision) *drift.Report {
	if s.history != nil && s.history.Deployed == nil {
		in.reporter.drifted(drift.Report{})
	}
	if !d.Repair || s.starts && isExclusive(d.Step) {
		if in.monitor != nil {
			in.monitor.Halt()
		}
		return nil
	}
	limits := drift.Limits{Ceiling: s.settings.ceiling, Trusted: in.trusted(s), Resource: drift.ResourceOf(s.resource)}
	if limits.Ceiling == config.Correct {
		// Whoever deletes an object that is in an upgrade's way does not want the old one back.
		upgrading, blockers := in.place != nil && d.Step.ChangesObjects(), d.Attempts.Failure.Blockers
		limits.Withheld = func(key object.Key) bool {
			return upgrading || slices.ContainsFunc(blockers, func(b release.Blocker) bool { return b.Ref.Key() == key })
		}
	}
	report := in.monitor.Check(in.background(), limits, s.now)
	if report.Withheld && in.place != nil && d.Step.ChangesObjects() {
		// A missing object must not wait for the queue, and the step is what puts it back.
		in.place.Leave()
		in.notifier(priorityObject)()
	}
	if report.Misplaced {
		in.stored.history, in.stored.replace = nil, true
		report.Retry = earliest(report.Retry, s.now.Add(firstErrorWait))
	}
	in.reporter.drifted(report)
	return &report
}

// trusted returns which objects of the deployed record may be written as it has them. Nil stands for all.
func (in *instance) trusted(s *situation) map[object.Key]bool {
	if s.history == nil || s.history.Deployed == nil || s.history.Deployed.Sealed {
		return nil
	}
	return in.learnt.trustedOf(in.stored.deployed.content)
}

func (in *instance) facts(s *situation, d release.Decision, report *drift.Report, course *status.Course) status.Facts {
	f := status.Facts{
		Pause: s.settings.pause, Decision: d.AsUpgrade(in.learnt.attempts[release.Upgrade]), Course: course,
		Unusable: s.unusable(), Unreadable: s.unreadable(d.Step), Drift: report, Retained: s.retained,
	}
	if s.history == nil {
		f.Decision = d
		return f
	}
	f.Defined = !in.recipe().HasDefinitions()
	if found := in.learnt.definitions; found != nil {
		f.Defined, f.Undefined = true, found.Outdated
	}
	if s.history.Deployed == nil {
		f.Lost = s.history.Foreign == "" && len(s.history.Unfinished) == 0 && job.ReportedManifest(s.resource) != ""
		f.Drift = &drift.Report{}
		return f
	}
	f.Deployed, f.Outdated = true, s.isOutdated()
	if held := s.heading.course; held.Queued && held.Reason != rollout.ToLatest && d.Step == release.Upgrade {
		// The recipe only stands in for the one that the release runs, and is to go on running.
		f.Decision.Step, f.Outdated = release.None, false
	}
	// Until the Secrets that the chart looks up have been read, their values are not masked.
	if s.lookupsErr == nil {
		in.stored.deployed.shown = in.stored.deployed.shown.Masked(in.masks)
		if in.kind.hybrid.BriefStatus {
			in.stored.deployed.shown = in.stored.deployed.shown.Brief()
		}
		f.Release = &in.stored.deployed.shown
	}
	return f
}

// complain returns a fault in the inputs once in each period, so that it is logged and counted, but not retried.
func (in *instance) complain(fault error, s *situation) error {
	if fault == nil {
		in.complaint = ""
		return nil
	}
	if fault.Error() == in.complaint && s.now.Before(in.complainedAt.Add(s.settings.period)) {
		return nil
	}
	in.complaint, in.complainedAt = fault.Error(), s.now
	return fault
}
