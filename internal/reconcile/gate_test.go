package reconcile

import (
	"testing"
	"time"

	"github.com/skeg-operator/skeg/internal/config"
	"github.com/skeg-operator/skeg/internal/health"
	"github.com/skeg-operator/skeg/internal/readiness"
	"github.com/skeg-operator/skeg/internal/release"
	"github.com/skeg-operator/skeg/internal/rollout"
)

func TestTheSoak(t *testing.T) {
	written, soakBegan := now.Add(-time.Hour), now.Add(-time.Minute)
	atGate := func(states ...health.State) change {
		return func(o *observed) {
			o.config.Kind.Rollout = &config.Rollout{Soak: 10 * time.Minute}
			o.records.history.Deployed.AtGateSince = written
			for _, state := range states {
				o.readiness.Unhealthy = append(o.readiness.Unhealthy, readiness.Unhealthy{State: state})
			}
		}
	}
	slot := func(healthySince time.Time) rollout.Slot {
		return rollout.Slot{Recipe: "a-b", InFlight: true, HealthySince: healthySince}
	}
	var never time.Time
	progressing, failed, unanswered := health.State{Verdict: health.InProgress}, health.State{Verdict: health.Failed}, health.State{Outage: true}
	for name, c := range map[string]struct {
		change  change
		slot    rollout.Slot
		health  release.Health
		soaking time.Time
	}{
		"is for a revision at the gate":    {func(*observed) {}, slot(soakBegan), release.Health{}, never},
		"is not for a change of values":    {atGate(), rollout.Slot{}, release.Health{Since: now}, never},
		"begins when all is healthy":       {atGate(), slot(never), release.Health{Since: now}, now},
		"goes on":                          {atGate(), slot(soakBegan), release.Health{Since: soakBegan}, soakBegan},
		"cannot begin before the upgrade":  {atGate(), slot(written.Add(-time.Hour)), release.Health{Since: now}, now},
		"cannot begin in the future":       {atGate(), slot(now.Add(time.Hour)), release.Health{Since: now}, now},
		"ends when an object is unhealthy": {atGate(progressing), slot(soakBegan), release.Health{}, never},
		"ends when one has failed":         {atGate(failed), slot(soakBegan), release.Health{Failed: true}, never},
		"outlasts an outage":               {atGate(unanswered), slot(soakBegan), release.Health{Unknown: true}, soakBegan},
		"but not if anything is known":     {atGate(unanswered, progressing), slot(soakBegan), release.Health{}, never},
	} {
		got := gateOf(upToDate(c.change), c.slot)
		if got.health != c.health || !got.soakingSince.Equal(c.soaking) {
			t.Errorf("the soak %s: got %+v", name, got)
		}
	}
}
