// Package readiness says whether a release's objects are healthy, and works out the outputs that watches.yaml asks for.
// It goes by the objects that package drift has read, and makes no request of its own but to watch what bears on them: pods, claims and storage classes.
package readiness

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/skeg-operator/skeg/internal/config"
	"github.com/skeg-operator/skeg/internal/drift"
	"github.com/skeg-operator/skeg/internal/health"
	"github.com/skeg-operator/skeg/internal/inventory"
	"github.com/skeg-operator/skeg/internal/kube"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/release"
)

// Report is how a release's objects are doing.
type Report struct {
	Unhealthy []Unhealthy
	// Running are the Jobs that have not ended. They are healthy, but the health gate may wait for them.
	Running []object.Ref
	// Stuck are the pods that have to be deleted.
	Stuck []StuckPod
	// Outputs has a nil for each output that has no value. They may quote Secrets.
	Outputs map[string]any
}

// Unhealthy is an object that is not healthy. Its cause may quote Secrets.
type Unhealthy struct {
	Ref   object.Ref
	State health.State
}

// UnhealthyKeys returns the objects that are known to be unhealthy.
func (r Report) UnhealthyKeys() []object.Key {
	var keys []object.Key
	for _, u := range r.Unhealthy {
		if !u.State.Outage {
			keys = append(keys, u.Ref.Key())
		}
	}
	return keys
}

// AtGate returns the report as the health gate is to see it.
func (r Report) AtGate(expectations release.Expectations) Report {
	var atGate Report
	for _, u := range r.Unhealthy {
		expectation := expectations[u.Ref.Key().String()]
		if expectation == release.Recovering && u.State.Verdict == health.Failed {
			u.State.Verdict = health.InProgress
		}
		if expectation != release.Excused {
			atGate.Unhealthy = append(atGate.Unhealthy, u)
		}
	}
	for _, job := range r.Running {
		if expectations[job.Key().String()] == release.Finishing {
			atGate.Unhealthy = append(atGate.Unhealthy, Unhealthy{job, health.State{Verdict: health.InProgress, Cause: "it has not ended"}})
		}
	}
	return atGate
}

// HasFailed reports whether an object says that it has failed, so that waiting is of no use.
func (r Report) HasFailed() bool {
	return slices.ContainsFunc(r.Unhealthy, func(u Unhealthy) bool { return u.State.Verdict == health.Failed })
}

// Unanswered returns the number of objects of which nothing is known, because the server has not answered.
func (r Report) Unanswered() int {
	count := 0
	for _, u := range r.Unhealthy {
		if u.State.Outage {
			count++
		}
	}
	return count
}

// Tracker follows the health and the outputs of one release's objects. One goroutine owns it.
type Tracker struct {
	cache *kube.Objects
	// statuses follows every version of the objects whose health alone does not tell enough.
	statuses *kube.Subscription
	// storage follows the claims of StatefulSets and the classes of idle claims, and pods what may explain unhealthy workloads.
	storage, pods *kube.Subscription

	// watches is false if changes are to wait for the next reconcile.
	watches bool
	objects map[object.Ref]*tracked
}

// NewTracker returns a tracker with no objects. It calls notify when a [Report] may have changed.
func NewTracker(cache *kube.Objects, notify func()) *Tracker {
	return &Tracker{cache: cache, statuses: cache.Subscribe(notify).ToEveryVersion(), storage: cache.Subscribe(notify), pods: cache.Subscribe(notify)}
}

// Expect sets the release's objects.
func (t *Tracker) Expect(objects []inventory.Object, watch *config.Watch) {
	t.watches = watch.WatchDependentResources
	t.objects = make(map[object.Ref]*tracked, len(objects))
	var read []kube.Selection
	for _, o := range objects {
		one := track(o, watch)
		t.objects[o.Ref] = one
		if t.watches && o.Ref.Served() && (one.hasExpressions() || one.isStatefulSet) {
			read = append(read, t.cache.Selection(o.Ref))
		}
	}
	t.statuses.Set(read...)
}

// Close stops the watches.
func (t *Tracker) Close() {
	t.statuses.Set()
	t.storage.Set()
	t.pods.Set()
}

// Assess judges the objects as they have been read.
func (t *Tracker) Assess(ctx context.Context, readings []drift.Reading) Report {
	t.followStorage(readings)
	var report Report
	for _, reading := range readings {
		switch state := t.judge(ctx, reading); {
		case state.Verdict != health.Healthy:
			report.Unhealthy = append(report.Unhealthy, Unhealthy{reading.Ref, state})
		case state.Running:
			report.Running = append(report.Running, reading.Ref)
		}
		if o := t.objects[reading.Ref]; reading.Live != nil && len(o.outputs) > 0 {
			report.Outputs = withOutputs(report.Outputs, o.evaluate(reading.Live).outputs)
		}
	}
	report.Stuck = t.explain(ctx, report.Unhealthy)
	return report
}

// followStorage subscribes to all that [Tracker.judge] will ask for.
func (t *Tracker) followStorage(readings []drift.Reading) {
	var selections []kube.Selection
	for _, reading := range readings {
		o := t.objects[reading.Ref]
		if class := o.health(reading).IdleClass; class != "" {
			selections = append(selections, classNamed(class))
		}
		if set := o.setIn(reading); set != nil {
			selections = append(selections, claimsOf(t.cache.Cache(), set)...)
		}
	}
	t.storage.Set(selections...)
}

// judge adds to an object's own health what its storage tells. A rule in watches.yaml has the last word.
func (t *Tracker) judge(ctx context.Context, reading drift.Reading) health.State {
	o := t.objects[reading.Ref]
	state, set := o.health(reading), o.setIn(reading)
	switch {
	case state.IdleClass != "":
		return ofIdleClaim(ctx, t.cache.Cache(), state)
	case state.Verdict == health.Healthy && set != nil && o.rule == nil:
		return ofClaims(ctx, t.cache.Cache(), set)
	}
	return state
}

// withOutputs adds those of an object's outputs that no earlier object has given.
func withOutputs(earlier, more map[string]any) map[string]any {
	all := maps.Clone(more)
	maps.Copy(all, earlier)
	return all
}

// explain adds what the pods of unhealthy workloads tell, and returns those that are stuck. They are watched only as long as that lasts.
func (t *Tracker) explain(ctx context.Context, unhealthy []Unhealthy) []StuckPod {
	var workloads []*Unhealthy
	var selections []kube.Selection
	for i, u := range unhealthy {
		o := t.objects[u.Ref]
		exists := u.State.Verdict != health.Missing && u.State.Verdict != health.Unreadable
		if o.podSelector != "" && exists && (t.watches || o.isStatefulSet) {
			workloads = append(workloads, &unhealthy[i])
			selections = append(selections, explainersOf(u.Ref, o.podSelector)...)
		}
	}
	t.pods.Set(selections...)

	cache := t.cache.Cache()
	var stuck []StuckPod
	for _, workload := range workloads {
		o := t.objects[workload.Ref]
		workload.State.Cause = cmp.Or(causeIn(ctx, cache, explainersOf(workload.Ref, o.podSelector)), workload.State.Cause)
		if o.last.set != nil {
			stuck = append(stuck, stuckPods(ctx, cache, podsOf(workload.Ref, o.podSelector), workload.Ref, o.last)...)
		}
	}
	return stuck
}
