package controller

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	"golang.org/x/time/rate"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/skeg-operator/skeg/internal/config"
	"github.com/skeg-operator/skeg/internal/drift"
	"github.com/skeg-operator/skeg/internal/kube"
	"github.com/skeg-operator/skeg/internal/lookup"
	"github.com/skeg-operator/skeg/internal/mask"
	"github.com/skeg-operator/skeg/internal/pool"
	"github.com/skeg-operator/skeg/internal/recipe"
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

	// These are nil until [instance.equip] has succeeded.
	tools   *tools
	values  *values.Follower
	lookups *lookup.Follower
	monitor *drift.Monitor
	// recordChanges follows the release's records, and obstacles its service account and its blockers.
	recordChanges, obstacles *kube.Subscription

	stored    stored
	learnt    learnt
	passage   passage
	removal   removal
	postHooks postHooks
	writer    statusWriter

	// place is the turn for the step that is due, and running the job that has been started.
	place   *pool.Place
	running *running
	// muted is set while a job runs beside which a pass would do nothing. Any goroutine may read it.
	muted atomic.Bool
	// last is the job that was started last. Repeats paces those that are just like it.
	last    jobIdentity
	repeats *rate.Limiter
	// orphaned is set once the resource has been seen in an orphaning deletion. Any goroutine may use it.
	orphaned atomic.Bool
	// abort closes aborted, when the resource is deleted.
	abort   func()
	aborted chan struct{}

	// complaint is the last fault in the inputs that was logged.
	complaint    string
	complainedAt time.Time
}

func (k *kind) open(resource *unstructured.Unstructured) *instance {
	in := &instance{
		kind: k, name: nameOf(resource), uid: resource.GetUID(),
		masks: &mask.Set{}, aborted: make(chan struct{}), repeats: rate.NewLimiter(rate.Every(repeatInterval), quickRepeats),
		reconcileNow: resource.GetAnnotations()[config.ReconcileNowAnnotation],
	}
	in.stored.known.isInherited = k.takeInherited(in.name)
	in.abort = sync.OnceFunc(func() { close(in.aborted) })
	in.unregister, in.reporter = k.operator.masks.Add(in.masks), newReporter(k, resource, in.masks)
	return in
}

// isRevived reports whether a restore of etcd has taken back the resource's deletion. That has to start afresh.
func (in *instance) isRevived(resource *unstructured.Unstructured, now time.Time) bool {
	return pool.IsClosed(in.aborted) && in.newest.over(resource, now).GetDeletionTimestamp() == nil
}

// recipe returns the one that the tools are for, or nil.
func (in *instance) recipe() *recipe.Recipe {
	if in.tools == nil {
		return nil
	}
	return in.tools.job.Recipe
}

// equip makes the release's tools for some settings and a recipe, unless it has those. All that
// was worked out with other tools is then read again.
func (in *instance) equip(ctx context.Context, resource *unstructured.Unstructured, watch *config.Watch, r *recipe.Recipe) error {
	if in.tools != nil && in.tools.job.Watch == watch && in.recipe().ID == r.ID {
		return nil
	}
	k, s := in.kind, subject{watch: watch, recipe: r, ref: in.kind.ref(in.name), resource: resource}
	if in.tools != nil {
		s.namespace = in.tools.store.Owner.Release.Namespace
	}
	t, err := k.operator.newTools(ctx, s, in.masks, in.reporter, in.reporter)
	if err != nil {
		return err
	}
	if in.tools == nil {
		in.follow(t)
	}
	in.tools, in.stored.history, in.stored.replace = t, nil, true
	in.monitor.Use(t.checker)
	in.values.Use(t.values)
	in.lookups.Use(r.Mentions)
	return nil
}

// follow makes what follows the release's inputs and objects.
func (in *instance) follow(t *tools) {
	cache := in.kind.operator.cache
	notify := in.notifier(priorityInput)
	in.monitor = drift.NewMonitor(t.checker, in.notifier(priorityObject))
	in.values, in.lookups = values.NewFollower(t.values, cache, notify), lookup.NewFollower(t.lookups, cache, t.job.Recipe.Mentions, notify)
	in.recordChanges, in.obstacles = cache.Subscribe(notify), cache.Subscribe(notify)
	in.recordChanges.Set(t.store.Interest(cache))
}

// notifier returns a function that asks for a pass. Any goroutine may call it.
func (in *instance) notifier(priority int) func() {
	return func() {
		// The job's end brings a pass, which sees whatever has changed meanwhile.
		if !in.muted.Load() {
			in.kind.enqueue(in.name, priority, 0)
		}
	}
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
