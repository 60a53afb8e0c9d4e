package controller

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/skeg-operator/skeg/internal/cluster"
	"github.com/skeg-operator/skeg/internal/release"
	"github.com/skeg-operator/skeg/internal/watches"
)

// The priorities of passes. A changed object goes first, since a repair is the one
// thing that is both urgent and quick.
const (
	priorityTimer  = -100
	priorityInput  = 0
	priorityObject = 100
)

// spareHelmWorkers is how many Helm actions may wait for hooks without holding up others.
const spareHelmWorkers = 32

// kind is the two controllers of one watch. Every pass begins in the first. One that
// finds work for Helm hands the resource to the second, so that repairs never queue
// behind installs, upgrades and hooks.
type kind struct {
	*operator
	watch      *watches.Watch
	log        logr.Logger
	releases   *release.Manager
	passes     queue
	helmPasses queue
	// scopes holds the watch of the resources in each namespace, once the kind is served.
	scopes atomic.Pointer[map[string]*cluster.Scope]

	mu        sync.Mutex
	instances map[types.NamespacedName]*instance
}

// queue is a controller's work queue, from the moment that the controller starts.
type queue struct {
	started chan struct{}
	work    priorityqueue.PriorityQueue[reconcile.Request]
}

func (q *queue) add(name types.NamespacedName, priority int, after time.Duration) {
	select {
	case <-q.started:
		q.work.AddWithOpts(priorityqueue.AddOpts{Priority: &priority, After: after}, reconcile.Request{NamespacedName: name})
	default:
	}
}

func (o *operator) addKind(mgr manager.Manager, watch *watches.Watch) error {
	k := &kind{operator: o, watch: watch, instances: map[types.NamespacedName]*instance{}}
	k.log = o.log.WithValues("apiVersion", watch.GVK.GroupVersion().String(), "kind", watch.GVK.Kind)
	o.kinds = append(o.kinds, k)
	initMetrics(watch.GVK.Kind)
	workers := o.options.MaxConcurrentReconciles
	if err := k.addController(mgr, "helm", &k.helmPasses, workers+spareHelmWorkers, k.reconcileWithHelm, func(context.Context) {}); err != nil {
		return err
	}
	return k.addController(mgr, "controller", &k.passes, workers, k.reconcile, k.follow)
}

func (k *kind) addController(mgr manager.Manager, role string, q *queue, workers int, run reconcile.Func, started func(context.Context)) error {
	q.started = make(chan struct{})
	c, err := controller.New(strings.ToLower(k.watch.GVK.Kind)+"-"+role, mgr, controller.Options{
		Reconciler: run, MaxConcurrentReconciles: workers, UsePriorityQueue: new(true),
		// Two groups may each have a kind of one name.
		SkipNameValidation: new(true),
		LogConstructor: func(request *reconcile.Request) logr.Logger {
			if request == nil {
				return k.log.WithValues("controller", role)
			}
			return k.log.WithValues("namespace", request.Namespace, "name", request.Name)
		},
	})
	if err != nil {
		return fmt.Errorf("adding the controller of %s: %w", k.watch.GVK.Kind, err)
	}
	return c.Watch(source.Func(func(ctx context.Context, work workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
		q.work, _ = work.(priorityqueue.PriorityQueue[reconcile.Request])
		close(q.started)
		go started(ctx)
		return nil
	}))
}

// follow starts the watch of the custom resources, as soon as their kind is served.
func (k *kind) follow(ctx context.Context) {
	var resource cluster.Resource
	var last string
	err := wait.PollUntilContextCancel(ctx, 2*time.Second, true, func(context.Context) (_ bool, err error) {
		if resource, err = k.cluster.Resource(k.watch.GVK); err != nil && err.Error() != last {
			last = err.Error()
			k.log.Error(err, "Waiting for the watched kind; is its CRD installed?")
		}
		return err == nil, nil
	})
	if err != nil || k.lead(ctx) != nil {
		return
	}
	select {
	case <-k.helmPasses.started:
	case <-ctx.Done():
		return
	}
	k.releases = release.NewManager(k.cluster, k.watch, k.options.Release)
	namespaces, scopes := []string{""}, map[string]*cluster.Scope{}
	if resource.Namespaced {
		namespaces = k.cluster.Namespaces()
	}
	for _, namespace := range namespaces {
		scopes[namespace] = &cluster.Scope{
			Ref: cluster.Ref{Resource: resource, Namespace: namespace}, Labels: k.watch.Selector.String(), View: &cluster.View{},
		}
	}
	k.scopes.Store(&scopes)
	for _, scope := range scopes {
		k.cluster.Follow(scope, func(before, after *cluster.Snapshot) {
			if after == nil {
				after = before
			}
			k.passes.add(types.NamespacedName{Namespace: after.Namespace, Name: after.Name}, priorityInput, 0)
		})
	}
}

// scope returns the watch that covers a namespace, or nil.
func (k *kind) scope(namespace string) *cluster.Scope {
	scopes := k.scopes.Load()
	if scopes == nil {
		return nil
	}
	return cmp.Or((*scopes)[namespace], (*scopes)[""])
}

// mayOwn reports whether a release may be that of a watched resource.
func (k *kind) mayOwn(name types.NamespacedName) bool {
	scope := k.scope(name.Namespace)
	if scope == nil {
		return false
	}
	if !scope.Namespaced {
		name.Namespace = ""
	}
	found, listed := k.cluster.Peek(scope.In(name.Namespace, name.Name))
	return len(found) > 0 || !listed
}

func (k *kind) enqueueAll() {
	k.mu.Lock()
	defer k.mu.Unlock()
	for name := range k.instances {
		k.passes.add(name, priorityTimer, 0)
	}
}

// instance returns what is remembered of a resource, which may be nothing yet.
func (k *kind) instance(name types.NamespacedName) *instance {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.instances[name] == nil {
		k.instances[name] = &instance{kind: k, name: name}
	}
	return k.instances[name]
}

// forget drops an instance whose resource is gone. The caller holds its lock.
func (k *kind) forget(in *instance) {
	in.close()
	in.forgotten = true
	k.mu.Lock()
	defer k.mu.Unlock()
	delete(k.instances, in.name)
}
