package controller

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/skeg-operator/skeg/internal/drift"
	"github.com/skeg-operator/skeg/internal/health"
	"github.com/skeg-operator/skeg/internal/release"
	"github.com/skeg-operator/skeg/internal/status"
)

// trialPoll is how often the health of a revision on trial is looked at, in case its objects are not watched.
const trialPoll = 5 * time.Second

// observeHealth tells the plan how a revision on trial is doing.
func (in *instance) observeHealth(ctx context.Context, s *situation) {
	watch, ticket := s.offer.watch, &in.passage.ticket
	s.target.Gate = release.Gate{Timeout: watch.HealthTimeout(), RollBack: watch.Upgrade.RollBack}
	soaking := ticket.HealthySince
	ticket.HealthySince = time.Time{}
	deployed := s.history.Deployed
	if deployed == nil || deployed.OnTrial.IsZero() {
		return
	}
	s.ailments = in.monitor.Unhealthy(ctx, s.now)
	s.target.Health.Failed = slices.ContainsFunc(s.ailments, func(a drift.Ailment) bool { return a.State.Verdict == health.Failed })
	if len(s.ailments) > 0 {
		// An outage neither ends a soak nor fails it.
		if !soaking.IsZero() && !slices.ContainsFunc(s.ailments, func(a drift.Ailment) bool { return !a.IsOutage() }) {
			s.target.Health.Unknown, ticket.HealthySince = true, soaking
		}
		return
	}
	s.target.Health.Since = s.now
	if ticket.Recipe == "" || ticket.Unwell || s.terms.pace.Soak == 0 {
		return
	}
	if !soaking.Before(deployed.OnTrial.Truncate(time.Second)) && !soaking.After(s.now) {
		s.target.Health.Since = soaking
	}
	s.target.Gate.Soak, ticket.HealthySince = s.terms.pace.Soak, s.target.Health.Since
}

// noteTrial counts a failed trial as a failed attempt at the upgrade. It returns that failure once, to be logged and counted.
func (in *instance) noteTrial(s *situation, d release.Decision) error {
	if d.Trial == release.NoTrial || s.isOutdated() {
		return nil
	}
	tried := in.learnt.attempts[release.Upgrade]
	isKnown := tried.Failure.Cause == release.Unhealthy
	if d.Trial != release.Failed {
		if isKnown {
			delete(in.learnt.attempts, release.Upgrade)
		}
		return nil
	}
	deployed, verdict := s.history.Deployed, fmt.Sprintf("is not healthy after %s", s.target.Gate.Timeout)
	if s.target.Health.Failed {
		verdict = "has failed"
	}
	failure := release.Failure{
		Cause:   release.Unhealthy,
		Message: status.Sentence(fmt.Sprintf("revision %d %s: %s", deployed.Number, verdict, status.DescribeAilments(s.ailments, in.masks)), status.MaxCause),
	}
	if isKnown {
		tried.Failure = failure
		in.learnt.attempts[release.Upgrade] = tried
		return nil
	}
	if tried.Count == 0 {
		tried = in.learnt.failedTrials
	}
	in.learnt.failedTrials = tried.Failed(release.Upgrade, s.target.Inputs, failure, s.now)
	in.learnt.attempts[release.Upgrade], in.learnt.failedRender = in.learnt.failedTrials, deployed.Inputs
	err := errors.New(failure.Message)
	in.reporter.Finished(release.Upgrade, deployed.Number, s.heading.recipe, err)
	return fmt.Errorf("the upgrade failed: %w", err)
}

// nextLook returns when a revision's trial has to be judged again, or the zero time.
func nextLook(d release.Decision, now time.Time) time.Time {
	if d.Trial != release.Pending {
		return time.Time{}
	}
	return earliest(d.TrialUntil, now.Add(trialPoll))
}
