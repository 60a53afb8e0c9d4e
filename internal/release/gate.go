package release

import (
	"slices"
	"time"
)

// Gate is the health gate: what the objects of an upgrade have to show before it counts as a success.
// Until then its revision is at the gate.
type Gate struct {
	// Timeout is how long they may take to be healthy. With none, there is no gate.
	Timeout time.Duration
	// Soak is how long they must then stay so.
	Soak time.Duration
	// RollBack is set if a revision that fails is to be abandoned.
	RollBack bool
	// Test is set if the chart's tests have to pass as well. They run once the objects are healthy.
	Test bool
}

// Tests are how a revision's test hooks have fared.
type Tests struct {
	Exist, Passed bool
	// Failure is as in [Progress].
	Failure string
	// ReconcileNow is the one under which they have run.
	ReconcileNow string
}

// testsOf returns those of the deployed revision, as far as they count at the gate.
func testsOf(target Target, history *History) Tests {
	tests := history.Deployed.Tests
	switch {
	case !target.Gate.Test:
		return Tests{}
	case tests.ReconcileNow != target.ReconcileNow:
		return Tests{Exist: tests.Exist}
	}
	return tests
}

// areTestsDue reports whether the objects of a revision at the gate are healthy, and its tests have not ended.
func areTestsDue(target Target, history *History) bool {
	tests := testsOf(target, history)
	return tests.Exist && !tests.Passed && tests.Failure == "" && !target.Health.Since.IsZero() && !history.Halfway()
}

// Health is how the objects of the deployed revision are.
type Health struct {
	// Since is when they were first seen to be healthy. It is zero while any is not.
	Since time.Time
	// Failed is set if one says that it has failed, so that waiting is of no use.
	Failed bool
	// Unknown is set if they were healthy when they could last be read.
	Unknown bool
}

// GateState is how a revision stands at the gate.
type GateState int

// The states.
const (
	NotAtGate GateState = iota
	GatePending
	GatePassed
	GateFailed
)

// gateState returns how the deployed revision stands at the gate, and when that will change if its health does not.
func gateState(target Target, history *History, now time.Time) (GateState, time.Time) {
	if history.Deployed == nil || history.Deployed.AtGateSince.IsZero() {
		return NotAtGate, time.Time{}
	}
	gate, health := target.Gate, target.Health
	deadline := history.Deployed.AtGateSince.Add(gate.Timeout)
	soaked := health.Since.Add(gate.Soak)
	healthy := !health.Since.IsZero()
	switch {
	case history.Halfway():
		// The objects may be those of another revision.
		return GatePending, time.Time{}
	case gate.Timeout == 0:
		return GatePassed, time.Time{}
	case testsOf(target, history).Failure != "":
		return GateFailed, time.Time{}
	case areTestsDue(target, history):
		return GatePending, time.Time{}
	case healthy && !now.Before(soaked):
		return GatePassed, time.Time{}
	case health.Unknown:
		return GatePending, time.Time{}
	case healthy:
		return GatePending, soaked
	case health.Failed, !now.Before(deadline):
		return GateFailed, time.Time{}
	}
	return GatePending, deadline
}

// abandoned reports whether the objects still have to be taken back from a revision that has failed the health gate.
func (h *History) abandoned() bool {
	return h.Deployed != nil && slices.ContainsFunc(h.Unfinished, func(r Revision) bool { return !r.AtGateSince.IsZero() })
}

// HasAbandoned reports whether a revision with the recipe's chart and these values has failed the health gate,
// and is still to be rolled back.
func (h *History) HasAbandoned(values string) bool {
	return h.Deployed != nil && slices.ContainsFunc(h.Unfinished, func(r Revision) bool {
		return !r.AtGateSince.IsZero() && r.SameChart && r.Values == values
	})
}

// afterGate returns the step that the health gate calls for in place of another, or None.
func afterGate(target Target, history *History, gate GateState, instead Decision) (Step, string) {
	// A new input ends the wait, unless its own upgrade gets nowhere.
	goesOn := instead.Hold == Due || instead.Hold == BackingOff && instead.Attempts.IsWaiting()
	superseded := instead.Step == Upgrade && goesOn && instead.Attempts.Count == 0
	switch {
	case instead.Step == TakeOver:
	case gate == GatePassed:
		return Accept, "the upgraded objects are healthy"
	case gate == GateFailed && target.Gate.RollBack && history.Fallback != nil && !superseded:
		return Abandon, "the upgraded objects are not healthy"
	case history.abandoned():
		return Rollback, "the upgraded objects were not healthy"
	case history.isRollingBack():
		return Rollback, "a rollback is unfinished"
	case gate == GatePending && areTestsDue(target, history) && !superseded:
		return Test, "the upgraded objects are healthy"
	}
	return None, ""
}

// AsUpgrade returns the decision as users are to see it. To them, what follows a failed health gate is
// still the upgrade's failure. It takes the attempts at that upgrade, with the present inputs.
func (d Decision) AsUpgrade(upgrade Attempts) Decision {
	if d.Step == Upgrade || d.IsFailing() || upgrade.Count == 0 {
		return d
	}
	upgrade.Wait = d.Attempts.Wait
	switch {
	case upgrade.Failure.Cause == Unhealthy:
		d.Step = Upgrade
		d.Attempts = upgrade
		d.Hold = Exhausted
	case d.Step == Abandon, d.Step == Rollback:
		d.Step = Upgrade
		d.Attempts = upgrade
	}
	return d
}
