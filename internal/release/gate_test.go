package release

import (
	"testing"
	"time"
)

// atGate is an upgrade of some time ago, with ten minutes to be healthy and five to stay so.
func atGate(age time.Duration) change {
	return func(w *world) {
		w.target.Gate = Gate{Timeout: 10 * time.Minute, Soak: 5 * time.Minute, RollBack: true}
		w.history.Deployed.AtGateSince, w.history.Fallback = now.Add(-age), &Revision{Number: 2}
	}
}

func healthyFor(age time.Duration) change {
	return func(w *world) { w.target.Health.Since = now.Add(-age) }
}

func TestTheGate(t *testing.T) {
	with := func(changes ...change) []change { return changes }
	young, late := atGate(time.Minute), atGate(10*time.Minute)
	abandoned := func(w *world) { w.history.Unfinished = []Revision{{Number: 4, Owned: true, AtGateSince: now}} }
	tests := func(tests Tests) change {
		return func(w *world) {
			w.target.Gate.Test = true
			w.history.Deployed.Tests = tests
		}
	}
	untested, soaked := tests(Tests{Exist: true}), healthyFor(5*time.Minute)
	for name, c := range map[string]struct {
		changes []change
		step    Step
		hold    Hold
		gate    GateState
		wait    time.Duration
	}{
		"not yet healthy":            {with(young), None, Due, GatePending, 9 * time.Minute},
		"soaking":                    {with(young, healthyFor(time.Minute)), None, Due, GatePending, 4 * time.Minute},
		"soaking past the deadline":  {with(late, healthyFor(time.Minute)), None, Due, GatePending, 4 * time.Minute},
		"an outage during the soak":  {with(late, func(w *world) { w.target.Health.Unknown = true }), None, Due, GatePending, 0},
		"a lookup brings no haste":   {with(newValues, lookedUp, failed(Upgrade, 1, time.Minute, Failure{Cause: Unhealthy})), Upgrade, BackingOff, NotAtGate, 0},
		"soaked":                     {with(late, healthyFor(5*time.Minute)), Accept, Due, GatePassed, 0},
		"the gate is taken away":     {with(young, func(w *world) { w.target.Gate = Gate{} }), Accept, Due, GatePassed, 0},
		"out of time":                {with(late), Abandon, Due, GateFailed, 0},
		"an object has failed":       {with(young, func(w *world) { w.target.Health.Failed = true }), Abandon, Due, GateFailed, 0},
		"only to be reported":        {with(late, func(w *world) { w.target.Gate.RollBack = false }), None, Due, GateFailed, 0},
		"nothing to go back to":      {with(late, func(w *world) { w.history.Fallback = nil }), None, Due, GateFailed, 0},
		"paused":                     {with(late, paused), Abandon, Paused, GateFailed, 0},
		"new values end the wait":    {with(late, newValues), Upgrade, Due, GateFailed, 0},
		"also while they are slow":   {with(late, newValues, failed(Upgrade, 1, time.Second, Failure{Cause: Transient})), Upgrade, BackingOff, GateFailed, 0},
		"unless they fail too":       {with(late, newValues, failed(Upgrade, 1, time.Minute, Failure{})), Abandon, Due, GateFailed, 0},
		"the way back is unfinished": {with(abandoned, newValues), Rollback, Due, NotAtGate, 0},
		"and keeps failing":          {with(abandoned, newValues, failed(Rollback, 1, time.Minute, Failure{})), Upgrade, Due, NotAtGate, 0},
		"it is not tried again":      {with(newValues, failed(Upgrade, 1, -time.Hour, Failure{Cause: Unhealthy})), Upgrade, Exhausted, NotAtGate, 0},
		"tests wait for health":      {with(young, untested), None, Due, GatePending, 9 * time.Minute},
		"tests are due":              {with(young, soaked, untested), Test, Due, GatePending, 0},
		"tests have passed":          {with(young, soaked, tests(Tests{Exist: true, Passed: true})), Accept, Due, GatePassed, 0},
		"tests have failed":          {with(young, soaked, tests(Tests{Exist: true, Failure: "no"})), Abandon, Due, GateFailed, 0},
		"and are asked for again":    {with(young, soaked, tests(Tests{Exist: true, Failure: "no", ReconcileNow: "earlier"})), Test, Due, GatePending, 0},
		"the chart has no tests":     {with(young, soaked, tests(Tests{})), Accept, Due, GatePassed, 0},
		"waiting for a place":        {with(newValues, func(w *world) { w.target.Queued = true }), Upgrade, Queued, NotAtGate, 0},
	} {
		w := newWorld(c.changes...)
		d := Plan(w.target, w.history, w.attempts, now)
		if d.Step != c.step || d.Hold != c.hold || d.Gate != c.gate || c.wait > 0 && d.GateUntil.Sub(now) != c.wait {
			t.Errorf("%s: got %+v", name, d)
		}
		if d.Gate == GatePending && !d.Repair {
			t.Errorf("%s: nothing is repaired during the wait", name)
		}
	}
}
