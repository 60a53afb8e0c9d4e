package drift

import (
	"cmp"
	"context"
	"time"

	"github.com/skeg-operator/skeg/internal/health"
	"github.com/skeg-operator/skeg/internal/kube"
	"github.com/skeg-operator/skeg/internal/object"
)

// Ailment is an object that is not healthy. Its cause may quote Secrets.
type Ailment struct {
	Ref   object.Ref
	State health.State

	hasPods bool
}

// IsOutage reports whether nothing is known of the object, because the server has not answered.
func (a Ailment) IsOutage() bool {
	return a.State.Outage
}

func appendAilment(ailments []Ailment, d *Desired, state health.State) []Ailment {
	if state.Verdict == health.Healthy {
		return ailments
	}
	return append(ailments, Ailment{Ref: d.ref, State: state, hasPods: d.hasPods && state.Verdict != health.Missing})
}

// Unhealthy returns what [Report.Unhealthy] would be, and starts no check.
func (m *Monitor) Unhealthy(ctx context.Context, now time.Time) []Ailment {
	var ailments []Ailment
	for _, o := range m.objects {
		live, err := m.read(ctx, o, o.memory.seen.mode, now)
		ailments = appendAilment(ailments, o.desired, o.health(live, err))
	}
	m.explain(ctx, ailments)
	return ailments
}

// expires reports whether the object is meant to go once it has finished.
func (o *monitored) expires() bool {
	return o.desired.expires || o.trace.expires
}

// health judges the outcome of reading the object.
func (o *monitored) health(live *kube.Snapshot, err error) health.State {
	switch {
	case err != nil:
		return health.State{Verdict: health.Unreadable, Outage: kube.Transient(err)}
	case live != nil && o.desired.health != nil:
		return o.reading(live).health
	case live != nil:
		return live.Health()
	case o.expires():
		return health.State{}
	}
	return health.State{Verdict: health.Missing}
}

// explain adds what the pods of unhealthy workloads tell. They are watched only as long as that lasts.
func (m *Monitor) explain(ctx context.Context, ailments []Ailment) {
	cache := m.checker.Release.Cluster.Objects
	var interests []kube.Interest
	for _, ailment := range ailments {
		if ailment.hasPods && m.checker.Watch {
			interests = append(interests, cache.Troubles(ailment.Ref)...)
		}
	}
	m.troubles.Set(interests...)
	for i := range ailments {
		if ailment := &ailments[i]; ailment.hasPods && m.checker.Watch {
			ailment.State.Cause = cmp.Or(cache.Trouble(ctx, ailment.Ref), ailment.State.Cause)
		}
	}
}
