package reconcile

import (
	"fmt"
	"time"

	"github.com/skeg-operator/skeg/internal/mask"
	"github.com/skeg-operator/skeg/internal/release"
	"github.com/skeg-operator/skeg/internal/rollout"
	"github.com/skeg-operator/skeg/internal/status"
)

// gateState is the health gate, and how the objects of a revision at the gate are doing.
type gateState struct {
	gate   release.Gate
	health release.Health
	// soakingSince is when the revision's soak in a rollout began, or the zero time. It is stored in the slot.
	soakingSince time.Time
}

// gateOf goes by the readiness in an observed state, whose records are known, and by the slot as the last reconcile left it.
func gateOf(o observed, slot rollout.Slot) gateState {
	watch := o.config.Watch
	g := gateState{gate: release.Gate{Timeout: watch.HealthTimeout(), RollBack: watch.Upgrade.RollBack, Test: watch.Upgrade.Test}}
	if !o.records.isAtGate() {
		return g
	}
	g.health.Failed = o.readiness.HasFailed()
	if unhealthy := len(o.readiness.Unhealthy); unhealthy > 0 {
		// An outage neither ends a soak nor fails it.
		if !slot.HealthySince.IsZero() && o.readiness.Unanswered() == unhealthy {
			g.health.Unknown = true
			g.soakingSince = slot.HealthySince
		}
		return g
	}
	g.health.Since = o.now
	if slot.Recipe == "" || o.config.Kind.Rollout.Soak == 0 {
		return g
	}
	// Anyone may have written the status, so the soak cannot have begun before the upgrade, or in the future.
	written := o.records.history.Deployed.AtGateSince.Truncate(time.Second)
	if !slot.HealthySince.Before(written) && !slot.HealthySince.After(o.now) {
		g.health.Since = slot.HealthySince
	}
	g.gate.Soak = o.config.Kind.Rollout.Soak
	g.soakingSince = g.health.Since
	return g
}

func gateFailureMessage(revision int, o observed, masks *mask.Set) string {
	if failure := o.records.history.Deployed.Tests.Failure; failure != "" && o.gate.gate.Test {
		return fmt.Sprintf("revision %d has failed its tests: %s", revision, failure)
	}
	verdict := fmt.Sprintf("is not healthy after %s", o.gate.gate.Timeout)
	if o.gate.health.Failed {
		verdict = "has failed"
	}
	return status.Sentence(fmt.Sprintf("revision %d %s: %s", revision, verdict, status.DescribeUnhealthy(o.readiness.Unhealthy, masks)), status.MaxCause)
}
