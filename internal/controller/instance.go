package controller

import (
	"context"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"golang.org/x/time/rate"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/skeg-operator/skeg/internal/drift"
	"github.com/skeg-operator/skeg/internal/kube"
	"github.com/skeg-operator/skeg/internal/lookup"
	"github.com/skeg-operator/skeg/internal/mask"
	"github.com/skeg-operator/skeg/internal/pool"
	"github.com/skeg-operator/skeg/internal/values"
)

// instance is all that is remembered of one custom resource between passes. Only
// the worker that has the resource's name from the queue touches it.
type instance struct {
	kind       *kind
	name       types.NamespacedName
	uid        types.UID
	masks      *mask.Set
	unregister func()
	reporter   *reporter
	newest     newest
	// reconcileNow is the last value seen of that annotation.
	reconcileNow string

	// These are nil until [instance.connect] has succeeded.
	tools   *tools
	values  *values.Follower
	lookups *lookup.Follower
	monitor *drift.Monitor
	// recordChanges follows the release's records, and obstacles its service account and its blockers.
	recordChanges, obstacles *kube.Subscription

	stored  stored
	learnt  learnt
	removal removal
	writer  statusWriter

	// place is the turn for the step that is due, and running the job that has been started.
	place   *pool.Place
	running *running
	// last is the job that was started last. Repeats paces those that are just like it.
	last    jobIdentity
	repeats *rate.Limiter
	// abort closes aborted, when the resource is deleted.
	abort   func()
	aborted chan struct{}

	// complaint is the last fault in the inputs that was logged.
	complaint    string
	complainedAt time.Time
}

func (k *kind) open(resource *unstructured.Unstructured) *instance {
	in := &instance{
		kind: k, name: types.NamespacedName{Namespace: resource.GetNamespace(), Name: resource.GetName()}, uid: resource.GetUID(),
		masks: &mask.Set{}, aborted: make(chan struct{}), repeats: rate.NewLimiter(rate.Every(repeatInterval), quickRepeats),
		reconcileNow: resource.GetAnnotations()[reconcileNowAnnotation],
	}
	in.abort = sync.OnceFunc(func() { close(in.aborted) })
	in.unregister, in.reporter = k.operator.masks.Add(in.masks), newReporter(k, resource, in.masks)
	return in
}

// connect makes the release's tools, and what follows its inputs and objects.
func (in *instance) connect(ctx context.Context, resource *unstructured.Unstructured) error {
	if in.tools != nil {
		return nil
	}
	k, cache := in.kind, in.kind.operator.cache
	t, err := k.operator.newTools(ctx, subject{watch: k.watch, recipe: k.recipe, ref: k.ref(in.name), resource: resource}, in.masks, in.reporter, in.reporter)
	if err != nil {
		return err
	}
	notify := in.notifier(priorityInput)
	in.tools, in.monitor = t, drift.NewMonitor(t.checker, in.notifier(priorityObject))
	in.values, in.lookups = values.NewFollower(t.values, cache, notify), lookup.NewFollower(t.lookups, cache, k.recipe.Mentions, notify)
	in.recordChanges, in.obstacles = cache.Subscribe(notify), cache.Subscribe(notify)
	in.recordChanges.Set(t.store.Interest(cache))
	return nil
}

// notifier returns a function that asks for a pass. Any goroutine may call it.
func (in *instance) notifier(priority int) func() {
	k, name := in.kind, in.name
	return func() { k.enqueue(name, priority, 0) }
}

// background returns the context for work that outlasts a pass.
func (in *instance) background() context.Context {
	return logr.NewContext(in.kind.operator.work, in.reporter.log)
}

// stopFollowing ends the checks, and the watches that only a live resource needs.
func (in *instance) stopFollowing() {
	if in.tools != nil {
		in.monitor.Close()
		in.lookups.Close()
		in.recordChanges.Set()
		in.obstacles.Set()
	}
	in.reporter.drifted(drift.Report{})
}

func (in *instance) close() {
	in.stopFollowing()
	if in.tools != nil {
		in.values.Close()
	}
	in.leavePlace()
	in.reporter.close()
	in.unregister()
}
