package drift

import (
	"context"
	"reflect"
	"slices"
	"time"

	"github.com/skeg-operator/skeg/internal/apply"
	"github.com/skeg-operator/skeg/internal/backoff"
	"github.com/skeg-operator/skeg/internal/config"
	"github.com/skeg-operator/skeg/internal/hashkey"
	"github.com/skeg-operator/skeg/internal/jsonvalue"
	"github.com/skeg-operator/skeg/internal/kube"
	"github.com/skeg-operator/skeg/internal/mask"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/pool"
	"github.com/skeg-operator/skeg/plugins/strategy"
)

// Checker is what the checks of one release work with. It never changes.
type Checker struct {
	Release    *apply.Release
	Strategies *Strategies
	// While the Keys are only temporary, existing memos are not rewritten: they may be good under the real ones.
	Keys hashkey.Keys
	// Masks is told the values of live Secrets.
	Masks    *mask.Set
	Reporter Reporter
	// Pool runs the checks.
	Pool *pool.Pool
	// Watch is false if drift is to wait for the next reconcile.
	Watch bool
}

// Monitor keeps one release's objects as its manifest says. One goroutine owns it.
type Monitor struct {
	checker      *Checker
	notify       func()
	subscription *kube.Subscription
	objects      []*monitored
	ceiling      config.Mode
	// resource is as of the last check, and resourceDigest its digest.
	resource       strategy.Resource
	resourceDigest string
	// batches are the checks that have been started, by their strategy.
	batches map[string]*batch
}

// monitored is one object, and what is known about it.
type monitored struct {
	desired *Desired
	results checkResults
	// batch is the one that has it, if any.
	batch *batch
	trace trace
	// hold is the zero value unless the object is held. Answers are those that its annotations have got.
	hold    config.Hold
	answers []string
}

// NewMonitor returns a monitor with no objects. It calls notify when a [Monitor.Check] is due.
func NewMonitor(checker *Checker, notify func()) *Monitor {
	cache := checker.Release.Cluster.Objects
	return &Monitor{
		checker:      checker,
		notify:       notify,
		batches:      map[string]*batch{},
		subscription: cache.Subscribe(notify),
	}
}

// Use has later checks made with another checker.
func (m *Monitor) Use(checker *Checker) {
	m.checker = checker
}

// Close stops the monitor's checks and watches.
func (m *Monitor) Close() {
	m.Expect(nil, Writes{}, Traces{})
}

// Writes are what a step has just done to a release's objects.
type Writes struct {
	// Written are those that it has created or changed.
	Written []object.Key
	// Created holds the server's answers for those that it has created just as they are now desired.
	Created map[object.Key]*kube.Snapshot
}

// Expect sets the desired objects. What is known about an unchanged one still holds. Traces are those of an earlier report.
func (m *Monitor) Expect(desired []*Desired, writes Writes, traces Traces) {
	m.Halt()
	known := map[object.Ref]*monitored{}
	for _, o := range m.objects {
		known[o.desired.ref] = o
	}
	var objects []*monitored
	for _, d := range desired {
		o := known[d.ref]
		if o == nil || !o.desired.isAlike(d) {
			o = &monitored{desired: d, trace: traces.of(d.ref.Key())}
		}
		o.results.upgraded = o.results.upgraded || slices.Contains(writes.Written, d.ref.Key())
		if created := writes.Created[d.ref.Key()]; created != nil {
			o.results.accepted = lastAccepted{stored: created, created: true}
			o.trace.noteExpiry(d, created)
		}
		// Where a chart renders an object twice, the last one is what Helm leaves.
		objects = append(slices.DeleteFunc(objects, func(earlier *monitored) bool { return earlier.desired.ref == d.ref }), o)
	}
	m.objects = objects
	cache := m.checker.Release.Cluster.Objects
	var selections []kube.Selection
	for _, o := range objects {
		if ref := o.desired.ref; m.checker.Watch && ref.Served() {
			selections = append(selections, cache.Selection(ref))
			if o.desired.mayHaveCount {
				selections = append(selections, cache.Autoscalers(ref.Namespace))
			}
		}
	}
	m.subscription.Set(selections...)
}

// Forget drops all verdicts and back-off.
func (m *Monitor) Forget() {
	m.Halt()
	for _, o := range m.objects {
		o.results = checkResults{finding: o.results.finding, seen: o.results.seen, tolerance: o.results.tolerance}
	}
}

// Halt cancels the checks that are running, and will ignore what they return. Whoever
// is about to write the objects must first wait for the channels that it gives.
func (m *Monitor) Halt() []<-chan struct{} {
	for _, b := range m.batches {
		b.task.Cancel()
		b.halted = true
	}
	return m.Running()
}

// Running returns channels that are closed when the checks that have been started have ended.
func (m *Monitor) Running() []<-chan struct{} {
	var running []<-chan struct{}
	for _, b := range m.batches {
		running = append(running, b.task.Done())
	}
	return running
}

// Limits say how far repairs may go.
type Limits struct {
	// Ceiling is the highest mode that any object may have.
	Ceiling config.Mode
	// Trusted says whether an object may be written as the record has it. Nil trusts all.
	Trusted map[object.Key]bool
	// Withheld says which objects are not to be restored for now, if they are missing. It may be nil.
	Withheld func(object.Key) bool
	// HoldsUnknown is set while there is no policy to say how long a hold may last. Holds are then neither shortened nor answered.
	HoldsUnknown bool
	// Resource is what a strategy that asks is told of the custom resource.
	Resource strategy.Resource
}

// Check takes in the checks that have ended, and starts those of the objects that have changed or
// are due. It waits for none of them. With nothing changed, it makes no request and no call.
func (m *Monitor) Check(ctx context.Context, limits Limits, now time.Time) Report {
	if limits.Ceiling != m.ceiling {
		m.Halt()
	}
	m.ceiling = limits.Ceiling
	m.collect(now)
	var report Report
	m.noteResource(limits.Resource)
	byStrategy := map[string][]*monitored{}
	inputs := map[*monitored]checkInput{}
	for _, o := range m.objects {
		input := m.triage(ctx, o, limits, now, &report)
		if input != nil {
			inputs[o] = *input
			byStrategy[input.strategy()] = append(byStrategy[input.strategy()], o)
		}
	}
	for strategy, objects := range byStrategy {
		if m.batches[strategy] == nil {
			m.start(ctx, strategy, objects, inputs)
		}
	}
	m.gather(&report, now)
	return report
}

func (m *Monitor) noteResource(resource strategy.Resource) {
	if !reflect.DeepEqual(resource, m.resource) {
		m.resource = resource
		// Text can always be encoded.
		m.resourceDigest, _ = jsonvalue.Digest(resource)
	}
}

// modeOf returns an object's mode within the limits. One that is not trusted is never written.
func (l Limits) modeOf(d *Desired) config.Mode {
	mode := min(d.policy.Mode, l.Ceiling)
	if l.Trusted != nil && !l.Trusted[d.ref.Key()] {
		return min(mode, config.Warn)
	}
	return mode
}

// triage reads an object, adds it to the report, and settles the cases that need no check. If one is needed, it returns its input.
func (m *Monitor) triage(ctx context.Context, o *monitored, limits Limits, now time.Time, report *Report) *checkInput {
	d := o.desired
	cluster := m.checker.Release.Cluster
	current := state{mode: limits.modeOf(d), epoch: cluster.Discovery.Epoch(d.ref.Group), resource: m.resourceDigest}
	if current.mode != config.Disabled {
		report.Checked++
	}
	if known := o.results; known.seen != (state{}) && known.seen.epoch != current.epoch || known.finding != nil && !now.Before(known.due) {
		// The kind may have come, gone or changed its version.
		resource, err := cluster.Discovery.AnyVersion(d.kind)
		report.Misplaced = report.Misplaced || resource != d.ref.Resource && !kube.Transient(err)
	}
	live, err := m.read(ctx, o, current.mode, now)
	o.results.accepted.follow(live)
	current.digest = absent
	if live != nil {
		current.digest = live.Digest
	}
	if d.mayHaveCount {
		current.scaling = cluster.Objects.Scaling(ctx, d.ref)
		o.trace.noteScaling(current.scaling, func() bool { return cluster.Discovery.MayHaveScaledObject(ctx, d.ref) }, now)
		current.eventScaled = o.trace.eventScaled
	}
	reading := m.readingOf(o, live, err)
	if live == nil && !d.expires {
		o.trace.expires = reading.Expires
	}
	report.Readings = append(report.Readings, reading)
	expected := live == nil && reading.Expires
	if err == nil {
		err = d.unserved()
	}
	current.held = current.mode != config.Disabled && d.holdOf(live, now).IsActive()
	if err == nil && live != nil && o.batch == nil && !o.results.isCurrent(current, now) {
		live, err = m.protect(ctx, d, live)
		m.checker.maskSecret(d.ref, live)
		if err == nil && current.held && !limits.HoldsUnknown {
			live, err = m.boundHold(ctx, d, live, now)
		}
		current.digest = live.Digest
	}
	if err == nil && current.mode != config.Disabled && !limits.HoldsUnknown {
		m.followAnnotations(o, live, now)
	}
	switch {
	case o.batch != nil, o.results.isCurrent(current, now):
	case current.mode == config.Disabled, err == nil && (expected || current.held || live != nil && live.Terminating):
		o.results.settleUnchecked(current, nil, now)
	case err != nil:
		m.checker.Reporter.Checked(d.policy.Strategy, "error")
		o.results.settleUnchecked(current, failure(d, err), now)
	case live == nil && limits.Withheld != nil && limits.Withheld(d.ref.Key()):
		o.results = checkResults{}
		report.Withheld = true
	default:
		o.trace.noteExpiry(d, live)
		return &checkInput{desired: d, results: o.results, state: current, live: live, resource: m.resource}
	}
	return nil
}

// maskSecret adds the values of a live Secret to the masks, even if it is not checked. An edit to another object may quote them.
func (k *Checker) maskSecret(ref object.Ref, live *kube.Snapshot) {
	if ref.GroupKind() != object.Secrets.GroupKind() {
		return
	}
	// It was JSON enough to become a snapshot.
	decoded, _ := live.Decode()
	k.Masks.Put("live "+ref.String(), mask.SecretValues(decoded.Object))
}

// read returns the live object, or nil if it is gone. A miss in the cache is confirmed with the
// server, unless that has been done and nothing is due.
func (m *Monitor) read(ctx context.Context, o *monitored, mode config.Mode, now time.Time) (*kube.Snapshot, error) {
	release := m.checker.Release
	ref := o.desired.ref
	if !ref.Served() {
		return nil, o.desired.unserved()
	}
	if m.checker.Watch {
		cached, watched := release.Cluster.Objects.Cached(ctx, ref)
		known := o.results
		settled := known.seen.digest == absent && known.seen.mode == mode && now.Before(known.due) && (known.finding == nil || known.finding.Missing)
		if cached != nil || watched && settled {
			return cached, nil
		}
	}
	return release.Fetch(ctx, ref)
}

func (m *Monitor) gather(report *Report, now time.Time) {
	report.Pending = len(m.batches) > 0
	for _, o := range m.objects {
		if o.results.finding != nil {
			report.Findings = append(report.Findings, *o.results.finding)
		}
		if o.results.tolerance != nil {
			report.Tolerated = append(report.Tolerated, *o.results.tolerance)
		}
		if o.hold.Until.After(now) {
			report.Holds = append(report.Holds, Hold{Ref: o.desired.ref, Until: o.hold.Until, Reason: o.hold.Reason})
			report.Retry = backoff.Earliest(report.Retry, o.hold.Until)
		}
		report.Traces.add(o.desired.ref.Key(), o.trace)
		waits := o.results.finding != nil || !o.results.memoAfter.IsZero() || o.results.isTimed
		if waits && !report.Pending {
			report.Retry = backoff.Earliest(report.Retry, o.results.due)
		}
	}
}

// Read returns what [Report.Readings] would be, and starts no check.
func (m *Monitor) Read(ctx context.Context, now time.Time) []Reading {
	readings := make([]Reading, len(m.objects))
	for i, o := range m.objects {
		live, err := m.read(ctx, o, o.results.seen.mode, now)
		readings[i] = m.readingOf(o, live, err)
	}
	return readings
}

// readingOf takes the outcome of [Monitor.read].
func (m *Monitor) readingOf(o *monitored, live *kube.Snapshot, err error) Reading {
	ref := o.desired.ref
	hasExpired := live == nil && HasExpired(m.checker.Release.Cluster.Objects, ref)
	return Reading{Ref: ref, Live: live, Err: err, Expires: o.desired.expires || o.trace.expires || hasExpired}
}
