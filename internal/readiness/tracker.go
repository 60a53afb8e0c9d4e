// Package readiness says whether a release's objects are healthy, and works out the outputs that watches.yaml asks for.
// It goes by the objects that package drift has read, and makes no request of its own but to watch the pods of unhealthy workloads.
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
)

// Report is how a release's objects are doing.
type Report struct {
	Unhealthy []Unhealthy
	// Outputs has a nil for each output that has no value. They may quote Secrets.
	Outputs map[string]any
}

// Unhealthy is an object that is not healthy. Its cause may quote Secrets.
type Unhealthy struct {
	Ref   object.Ref
	State health.State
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
	// statuses follows every version of the objects that expressions read, and pods those of the unhealthy workloads.
	statuses, pods *kube.Subscription

	// watches is false if changes are to wait for the next reconcile.
	watches bool
	objects map[object.Ref]*tracked
}

// NewTracker returns a tracker with no objects. It calls notify when a [Report] may have changed.
func NewTracker(cache *kube.Objects, notify func()) *Tracker {
	return &Tracker{cache: cache, statuses: cache.Subscribe(notify).ToEveryVersion(), pods: cache.Subscribe(notify)}
}

// Expect sets the release's objects.
func (t *Tracker) Expect(objects []inventory.Object, watch *config.Watch) {
	t.watches = watch.WatchDependentResources
	t.objects = make(map[object.Ref]*tracked, len(objects))
	var read []kube.Selection
	for _, o := range objects {
		one := track(o, watch)
		t.objects[o.Ref] = one
		if t.watches && o.Ref.Served() && one.hasExpressions() {
			read = append(read, t.cache.Selection(o.Ref))
		}
	}
	t.statuses.Set(read...)
}

// Close stops the watches.
func (t *Tracker) Close() {
	t.statuses.Set()
	t.pods.Set()
}

// Assess judges the objects as they have been read.
func (t *Tracker) Assess(ctx context.Context, readings []drift.Reading) Report {
	var report Report
	for _, reading := range readings {
		o := t.objects[reading.Ref]
		if state := o.health(reading); state.Verdict != health.Healthy {
			report.Unhealthy = append(report.Unhealthy, Unhealthy{reading.Ref, state})
		}
		if reading.Live != nil && len(o.outputs) > 0 {
			report.Outputs = withOutputs(report.Outputs, o.evaluate(reading.Live).outputs)
		}
	}
	t.explain(ctx, report.Unhealthy)
	return report
}

// withOutputs adds those of an object's outputs that no earlier object has given.
func withOutputs(earlier, more map[string]any) map[string]any {
	all := maps.Clone(more)
	maps.Copy(all, earlier)
	return all
}

// explain adds what the pods of unhealthy workloads tell. They are watched only as long as that lasts.
func (t *Tracker) explain(ctx context.Context, unhealthy []Unhealthy) {
	var workloads []*Unhealthy
	var selections []kube.Selection
	for i, u := range unhealthy {
		if t.watches && t.objects[u.Ref].hasPods && u.State.Verdict != health.Missing {
			workloads = append(workloads, &unhealthy[i])
			selections = append(selections, t.cache.ReasonSelections(u.Ref)...)
		}
	}
	t.pods.Set(selections...)
	for _, workload := range workloads {
		workload.State.Cause = cmp.Or(t.cache.Reason(ctx, workload.Ref), workload.State.Cause)
	}
}
