package reconcile

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/skeg-operator/skeg/internal/action"
	"github.com/skeg-operator/skeg/internal/config"
	"github.com/skeg-operator/skeg/internal/drift"
	"github.com/skeg-operator/skeg/internal/engine"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/readiness"
	"github.com/skeg-operator/skeg/internal/release"
)

// objectChecker has the deployed revision's objects checked for drift, and their health judged.
type objectChecker struct {
	// notify asks for a reconcile.
	notify func()
	// monitor and tracker are nil until the release has tools.
	monitor *drift.Monitor
	tracker *readiness.Tracker

	// writes are those of the last action. They are handed to the monitor with the next manifest.
	// CreatedFor is the digest of the record that the action has made. With any other manifest, its creations do not count.
	writes     drift.Writes
	createdFor string
}

// checked is how the objects are.
type checked struct {
	drift     drift.Report
	readiness readiness.Report
}

// retry returns when a check is due, or the zero time. The receiver may be nil.
func (c *checked) retry() time.Time {
	if c == nil {
		return time.Time{}
	}
	return c.drift.Retry
}

func (c *objectChecker) noteWrites(result action.Result) {
	c.writes = drift.Writes{Written: result.Written, Created: result.Created}
	c.createdFor = result.Deployed
}

// expect takes the release's tools and, unless the manifest is nil, its objects. The tools may be nil too.
func (c *objectChecker) expect(tools *engine.Tools, m *manifest, traces drift.Traces) {
	if tools == nil {
		return
	}
	if c.monitor == nil {
		c.monitor = drift.NewMonitor(tools.Checker, c.notify)
		c.tracker = readiness.NewTracker(tools.Release.Cluster.Objects, c.notify)
	}
	c.monitor.Use(tools.Checker)
	if m == nil {
		return
	}
	if c.createdFor != m.content {
		c.writes.Created = nil
	}
	c.monitor.Expect(drift.NewDesired(m.objects, tools.Watch, m.inputs), c.writes, traces)
	c.tracker.Expect(m.objects, tools.Watch)
	c.writes = drift.Writes{}
}

// check starts the checks that are due, and waits for none.
func (c *objectChecker) check(ctx context.Context, limits drift.Limits, now time.Time) checked {
	report := c.monitor.Check(ctx, limits, now)
	return checked{drift: report, readiness: c.tracker.Assess(ctx, report.Readings)}
}

// readiness starts no check.
func (c *objectChecker) readiness(ctx context.Context, now time.Time) readiness.Report {
	return c.tracker.Assess(ctx, c.monitor.Read(ctx, now))
}

// halt cancels the checks. It returns channels that are closed when they have ended.
func (c *objectChecker) halt() []<-chan struct{} {
	if c.monitor == nil {
		return nil
	}
	return c.monitor.Halt()
}

// running is [objectChecker.halt] without the cancelling.
func (c *objectChecker) running() []<-chan struct{} {
	return c.monitor.Running()
}

// forget drops all verdicts and back-off.
func (c *objectChecker) forget() {
	if c.monitor != nil {
		c.monitor.Forget()
	}
}

func (c *objectChecker) close() {
	if c.monitor != nil {
		c.monitor.Close()
		c.tracker.Close()
	}
}

// limitsOf says how far repairs may go. AwaitsPermit is set while a step that writes the objects is queued.
func limitsOf(o observed, d release.Decision, awaitsPermit bool, resource *unstructured.Unstructured) drift.Limits {
	limits := drift.Limits{Ceiling: o.ceiling(), Trusted: o.past.trusted, HoldsUnknown: o.config.Kind.Fault != nil, Resource: drift.ResourceOf(resource)}
	if limits.Ceiling == config.Correct {
		// Whoever deletes an object that is in an upgrade's way does not want the old one back.
		limits.Withheld = func(key object.Key) bool { return awaitsPermit || isBlocker(d.Attempts.Failure.Blockers, key) }
	}
	return limits
}
