package reconcile

import (
	"context"
	"sync/atomic"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/skeg-operator/skeg/internal/customresource"
	"github.com/skeg-operator/skeg/internal/engine"
	"github.com/skeg-operator/skeg/internal/fleet"
	"github.com/skeg-operator/skeg/internal/kube"
	"github.com/skeg-operator/skeg/internal/mask"
	"github.com/skeg-operator/skeg/internal/pool"
	"github.com/skeg-operator/skeg/internal/telemetry"
)

// Resource is the state of one custom resource between reconciles. Each part has one job.
type Resource struct {
	kind *Kind
	name types.NamespacedName
	// yielder releases the worker of the present reconcile, if an answer is slow to come.
	yielder *pool.Yielder

	client     *customresource.Client
	toolbox    *toolbox
	observer   *observer
	objects    *objectChecker
	stuckPods  podReplacer
	runner     *runner
	results    results
	membership *fleet.Membership
	status     *statusWriter
	extensions *extensions
	deletion   *deletion
	complaints complaints
	// latest is the informer's newest version of the resource, or nil. Closed is set once the resource
	// is no longer this state's. A running action reads both.
	latest atomic.Pointer[unstructured.Unstructured]
	closed atomic.Bool

	reporter *telemetry.Reporter
	gauges   *telemetry.Gauges
	// forgetMasks ends the masking of the release's secret values in the operator's own output.
	forgetMasks func()
}

// NewResource returns the state of a resource that has not been reconciled yet.
func (k *Kind) NewResource(resource *unstructured.Unstructured) *Resource {
	name := kube.NameOf(resource)
	masks, yielder := &mask.Set{}, &pool.Yielder{}
	reporter := k.Telemetry.NewReporter(resource, masks)
	notifier := func(priority Priority) func() {
		return func() { k.Enqueue(name, priority) }
	}
	client := &customresource.Client{
		API:      k.Engine.Cluster.Operator.Yielding(yielder),
		Ref:      k.ref(name),
		UID:      resource.GetUID(),
		Selector: k.Selector,
		Masks:    masks,
	}
	subject := engine.Subject{Ref: k.ref(name), Masks: masks, Reporter: reporter, Yielder: yielder}
	return &Resource{
		kind:        k,
		name:        name,
		yielder:     yielder,
		client:      client,
		toolbox:     &toolbox{engine: k.Engine, subject: subject},
		observer:    newObserver(k, yielder, notifier(PriorityInput)),
		objects:     &objectChecker{notify: notifier(PriorityObject)},
		runner:      newRunner(k.Engine.Actions, k.Telemetry.Work, notifier(PriorityObject)),
		membership:  k.Fleet.Coordinator.Join(name),
		status:      &statusWriter{client: client},
		extensions:  &extensions{stages: k.Hybrid.Extensions, helm: &k.Engine.Options.Helm, client: client, reporter: reporter, yielder: yielder},
		deletion:    newDeletion(),
		reporter:    reporter,
		gauges:      telemetry.NewGauges(resource),
		forgetMasks: k.Engine.Masks.Add(masks),
	}
}

// IsFor reports whether this is the state of a resource, and not of an earlier one of its name. The resource may be nil.
func (r *Resource) IsFor(resource *unstructured.Unstructured) bool {
	return resource != nil && resource.GetUID() == r.client.UID && !r.closed.Load()
}

// NoteVersion is shown every version of the resource that the informer sees. Any goroutine may call it.
func (r *Resource) NoteVersion(resource *unstructured.Unstructured) {
	if r.IsFor(resource) {
		r.deletion.noteOrphaning(resource)
		r.latest.Store(resource)
	}
}

// Postpone gives up any permit for an action, because the next reconcile may be a minute away.
func (r *Resource) Postpone() {
	r.runner.releasePermit()
}

// Close ends the state of a resource that is gone, replaced or no longer selected. It interrupts a running action,
// which another operator may then take up. It reports false, and has to be called again, until that action has ended.
func (r *Resource) Close() bool {
	r.closed.Store(true)
	r.deletion.abort()
	if r.runner.isBusy() {
		return false
	}
	r.stopFollowing()
	r.observer.close()
	r.runner.releasePermit()
	r.gauges.Close()
	r.forgetMasks()
	return true
}

// stopFollowing ends the checks, and the watches that only a resource that is not being deleted needs.
func (r *Resource) stopFollowing() {
	r.objects.close()
	r.observer.stopFollowing()
	r.gauges.SetDrifted(nil)
}

// background returns the context for work that outlasts a reconcile.
func (r *Resource) background() context.Context {
	return logr.NewContext(r.kind.Engine.Background, r.reporter.Logger)
}
