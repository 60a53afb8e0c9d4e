package drift

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/cli-utils/pkg/kstatus/status"

	"github.com/skeg-operator/skeg/internal/cluster"
	"github.com/skeg-operator/skeg/internal/jsonvalue"
	"github.com/skeg-operator/skeg/internal/mask"
	"github.com/skeg-operator/skeg/internal/watches"
)

// Monitor keeps one release's objects as its manifest says. Its methods are not for
// concurrent use.
type Monitor struct {
	engine       *Engine
	watch        *watches.Watch
	masks        *mask.Set
	observer     Observer
	notify       func()
	subscription *cluster.Subscription
	objects      []*object
	ceiling      watches.Mode
	// patched are the objects that an upgrade has written since the last Expect.
	patched []cluster.Ref
	// lanes are the checks that are still running, by strategy.
	lanes map[string]*lane

	// mu guards findings, which lanes write.
	mu       sync.Mutex
	findings map[cluster.Ref]Finding
}

// NewMonitor returns a monitor with no objects. It adds the values of live Secrets
// to masks, and calls notify when a [Monitor.Check] is due.
func (e *Engine) NewMonitor(watch *watches.Watch, masks *mask.Set, observer Observer, notify func()) *Monitor {
	return &Monitor{
		engine: e, watch: watch, masks: masks, observer: observer, notify: notify,
		subscription: e.Cluster.Subscribe(notify), lanes: map[string]*lane{}, findings: map[cluster.Ref]Finding{},
	}
}

// Close stops the monitor's checks and watches.
func (m *Monitor) Close() {
	m.Expect(nil)
}

// Expect sets the desired objects. What is known about an unchanged one still holds.
func (m *Monitor) Expect(desired []*unstructured.Unstructured) {
	m.Halt()
	objects := make([]*object, 0, len(desired))
	for _, manifest := range desired {
		o := m.newObject(manifest)
		if known := m.find(o.ref); known != nil && bytes.Equal(known.desired, o.desired) {
			o = known
		}
		o.upgraded = slices.Contains(m.patched, o.ref)
		// Where a chart renders an object twice, the last one is what Helm leaves.
		objects = append(slices.DeleteFunc(objects, func(earlier *object) bool { return earlier.ref == o.ref }), o)
	}
	for _, o := range m.objects {
		if !slices.Contains(objects, o) {
			delete(m.findings, o.ref)
		}
	}
	m.objects, m.patched = objects, nil
	m.subscribe()
}

// Forget drops all verdicts and back-off.
func (m *Monitor) Forget() {
	m.Halt()
	for _, o := range m.objects {
		o.due, o.retry, o.contest, o.recreatedFor, o.spoiltRecords = time.Time{}, 0, contest{}, nil, 0
	}
}

// Halt ends the checks that are still running, so that none writes during an upgrade.
func (m *Monitor) Halt() {
	for name, running := range m.lanes {
		running.cancel()
		<-running.done
		delete(m.lanes, name)
	}
}

func (m *Monitor) newObject(manifest *unstructured.Unstructured) *object {
	o := &object{transient: ruleFor(transient, manifest.GroupVersionKind().GroupKind(), manifest.Object) != ""}
	o.ref.Namespace, o.ref.Name = manifest.GetNamespace(), manifest.GetName()
	// A kind that is not served is looked for again, and reported, by each check.
	o.ref.Resource, _ = m.engine.Cluster.Resource(manifest.GroupVersionKind())
	o.policy, o.policyError = m.watch.Drift.Resolve(manifest)
	_, o.hasReplicas, _ = unstructured.NestedFieldNoCopy(manifest.Object, "spec", "replicas")
	encoded, err := jsonvalue.Encode(manifest.Object)
	if o.desired = bytes.Clone(encoded); err != nil {
		o.policyError = err
	}
	return o
}

func (m *Monitor) find(ref cluster.Ref) *object {
	if at := slices.IndexFunc(m.objects, func(o *object) bool { return o.ref == ref }); at >= 0 {
		return m.objects[at]
	}
	return nil
}

func (m *Monitor) subscribe() {
	var interests []cluster.Interest
	for _, o := range m.objects {
		if !m.watch.WatchDependentResources || o.ref.Plural == "" {
			continue
		}
		o.scope = m.engine.scope(o.ref.Resource, o.ref.Namespace)
		interests = append(interests, o.scope.In(o.ref.Namespace, o.ref.Name))
		if o.hasReplicas && o.ref.Namespaced {
			interests = append(interests, m.engine.autoscalers(o.ref.Namespace))
		}
	}
	m.subscription.Set(interests...)
}

// Check checks the objects that have changed or are due, and repairs as far as their
// modes and the ceiling allow. With nothing changed, it makes no request and no call.
func (m *Monitor) Check(ctx context.Context, ceiling watches.Mode) Report {
	var report Report
	if ceiling != m.ceiling {
		m.Halt()
	}
	m.ceiling = ceiling
	m.reapLanes()
	batches := map[string][]*check{}
	for _, o := range m.objects {
		c := &check{Monitor: m, object: o, state: seen{mode: min(o.policy.Mode, ceiling)}}
		busy := m.lanes[o.policy.Strategy] != nil
		if c.state.mode != watches.Disabled {
			report.Checked++
		}
		if c.observe(ctx, busy) {
			batches[o.policy.Strategy] = append(batches[o.policy.Strategy], c)
		}
		if problem := c.health(); problem != "" {
			report.Unhealthy = append(report.Unhealthy, fmt.Sprintf("%s is %s", o.ref, problem))
		}
	}
	m.runLanes(ctx, batches)
	m.gather(&report)
	return report
}

func (m *Monitor) gather(report *Report) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, o := range m.objects {
		finding, found := m.findings[o.ref]
		if found {
			report.Findings = append(report.Findings, finding)
		}
		if m.lanes[o.policy.Strategy] != nil {
			report.Pending = true
		} else if (found || !o.recordAfter.IsZero()) && (report.Retry.IsZero() || o.due.Before(report.Retry)) {
			report.Retry = o.due
		}
	}
}

// note replaces an object's finding, nil being none, and reports whether it is news.
func (m *Monitor) note(ref cluster.Ref, finding *Finding) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	before := m.findings[ref]
	if finding == nil {
		delete(m.findings, ref)
		return false
	}
	m.findings[ref] = *finding
	return before.Reason != finding.Reason || before.Missing != finding.Missing || !slices.Equal(before.Paths, finding.Paths)
}

// read returns the live object, or nil if it is gone. An object whose label was
// stripped looks deleted to the watch, so a miss is confirmed with the server.
func (m *Monitor) read(ctx context.Context, o *object, trustMiss bool) (*cluster.Snapshot, error) {
	if o.scope != nil {
		cached, watched := m.engine.Cluster.Cached(ctx, o.scope.In(o.ref.Namespace, o.ref.Name))
		if len(cached) > 0 {
			return cached[0], nil
		}
		if watched && trustMiss {
			return nil, nil
		}
	}
	return m.fetch(ctx, o)
}

func (m *Monitor) fetch(ctx context.Context, o *object) (*cluster.Snapshot, error) {
	snapshot, err := m.engine.Cluster.Get(ctx, o.ref)
	if snapshot != nil {
		m.remember(o, snapshot)
	}
	return snapshot, err
}

// remember caches a response of the server, unless the object has lost its label:
// the watch would then never update it.
func (m *Monitor) remember(o *object, snapshot *cluster.Snapshot) {
	if o.scope != nil && slices.Contains(m.engine.Values, snapshot.Label(m.engine.Label)) {
		m.engine.Cluster.Remember(o.scope, snapshot)
	}
}

// health returns what is wrong with the object as it was read, or "".
func (c *check) health() string {
	switch {
	case c.unread:
		return "unreadable"
	case c.snapshot == nil && c.transient:
		return ""
	case c.snapshot == nil:
		return "missing"
	}
	return healthWords[c.snapshot.Health()]
}

var healthWords = map[status.Status]string{
	status.InProgressStatus:  "in progress",
	status.FailedStatus:      "failed",
	status.TerminatingStatus: "terminating",
	status.UnknownStatus:     "in an unknown state",
}
