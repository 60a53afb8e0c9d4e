// Package controller has the informers and the queue of one watched kind. It gives each
// resource that comes off the queue to its [reconcile.Resource], and decides nothing else.
package controller

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	ctrlreconcile "sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/skeg-operator/skeg/internal/engine"
	"github.com/skeg-operator/skeg/internal/fleet"
	"github.com/skeg-operator/skeg/internal/operatorinfo"
	"github.com/skeg-operator/skeg/internal/policy"
	"github.com/skeg-operator/skeg/internal/reconcile"
	"github.com/skeg-operator/skeg/internal/retained"
	"github.com/skeg-operator/skeg/internal/telemetry"
)

// A reconcile that fails is tried again after a wait that doubles between these.
const (
	firstErrorWait = 250 * time.Millisecond
	maxErrorWait   = time.Minute
)

// Controller is the controller of one watch.
type Controller struct {
	own       *policy.Config
	kind      *reconcile.Kind
	informers *informers
	// startRecipes is set before the informers start. It is called once any of them has its list, which shows that the role is bound.
	startRecipes func()
	// queue is set before anything is added to it.
	queue priorityqueue.PriorityQueue[ctrlreconcile.Request]

	mu sync.Mutex
	// resources holds the state of each resource. One belongs to the reconcile that has its name from the queue.
	resources map[types.NamespacedName]*reconcile.Resource
	// slow holds the resources whose reconcile has left its worker, and whether another has been asked for since.
	slow map[types.NamespacedName]bool
}

// New returns the controller of a watch.
func New(e *engine.Engine, own *policy.Config, index *retained.Index) *Controller {
	c := &Controller{
		own:       own,
		informers: newInformers(),
		resources: map[types.NamespacedName]*reconcile.Resource{},
		slow:      map[types.NamespacedName]bool{},
	}
	report := telemetry.NewKind(own.Watch.GVK, e.Options.MaxConcurrentReconciles, e.Sinks, e.Log)
	c.kind = &reconcile.Kind{
		Engine:    e,
		Hybrid:    e.Options.Kinds[own.Watch.GVK],
		Selector:  own.Watch.Selector,
		Operator:  operatorinfo.Address(e, own.Watch),
		Fleet:     fleet.New(e, own, c, report),
		Retained:  index,
		Telemetry: report,
		Enqueue:   func(name types.NamespacedName, priority reconcile.Priority) { c.enqueue(name, priority, 0) },
	}
	return c
}

// AddTo adds the controller to a manager. It starts its informers once prepared is closed.
func (c *Controller) AddTo(mgr manager.Manager, prepared <-chan struct{}) error {
	gvk, log := c.own.Watch.GVK, c.kind.Telemetry.Log
	if err := mgr.AddReadyzCheck("watch-"+strings.ToLower(gvk.GroupKind().String()), c.informers.readyCheck); err != nil {
		log.Info("The watch has no readiness check", "cause", err.Error())
	}
	runner, err := ctrl.New(strings.ToLower(gvk.Kind)+"-controller", mgr, ctrl.Options{
		Reconciler:              c,
		MaxConcurrentReconciles: c.kind.Engine.Options.MaxConcurrentReconciles,
		UsePriorityQueue:        new(true),
		RateLimiter:             workqueue.NewTypedItemExponentialFailureRateLimiter[ctrlreconcile.Request](firstErrorWait, maxErrorWait),
		// Two groups may each have a kind of one name.
		SkipNameValidation: new(true),
		LogConstructor: func(request *ctrlreconcile.Request) logr.Logger {
			if request == nil {
				return log
			}
			return log.WithValues("namespace", request.Namespace, "name", request.Name)
		},
	})
	if err != nil {
		return fmt.Errorf("adding the controller of %s: %w", gvk.Kind, err)
	}
	for _, extra := range c.kind.Hybrid.Watches {
		if err := runner.Watch(extra); err != nil {
			return fmt.Errorf("adding a watch to the controller of %s: %w", gvk.Kind, err)
		}
	}
	return runner.Watch(source.Func(func(ctx context.Context, queue workqueue.TypedRateLimitingInterface[ctrlreconcile.Request]) error {
		c.queue, _ = queue.(priorityqueue.PriorityQueue[ctrlreconcile.Request])
		go c.start(ctx, prepared)
		return nil
	}))
}

// start starts the informers, as soon as the kind is served.
func (c *Controller) start(ctx context.Context, prepared <-chan struct{}) {
	if !await(ctx, prepared) || !c.awaitServed(ctx) {
		return
	}
	c.startRecipes = sync.OnceFunc(func() { c.kind.Fleet.Recipes.Start(ctx) })
	c.informers.start(c.kind.Engine.Cache, c.kind.Resource, c.own.Watch.Selector.String(), c.changed)
	if c.informers.awaitSynced(ctx) {
		c.startRecipes()
		c.kind.Fleet.Begin()
	}
}

// awaitServed sets the kind's resource. It reports false if ctx ends first.
func (c *Controller) awaitServed(ctx context.Context) bool {
	var logged string
	err := wait.PollUntilContextCancel(ctx, 2*time.Second, true, func(context.Context) (_ bool, err error) {
		c.kind.Resource, err = c.kind.Engine.Cluster.Discovery.Resource(c.own.Watch.GVK)
		if err != nil && err.Error() != logged {
			logged = err.Error()
			c.kind.Telemetry.Log.Error(err, "Waiting for the watched kind; is its CRD installed?")
		}
		return err == nil, nil
	})
	return err == nil
}

// await reports false if ctx ends before a signal is given.
func await(ctx context.Context, signal <-chan struct{}) bool {
	select {
	case <-signal:
		return true
	case <-ctx.Done():
		return false
	}
}

// resource returns the state of a resource, or nil.
func (c *Controller) resource(name types.NamespacedName) *reconcile.Resource {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.resources[name]
}

// remember sets the state of a resource. Nil forgets it.
func (c *Controller) remember(name types.NamespacedName, r *reconcile.Resource) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if r == nil {
		delete(c.resources, name)
		return
	}
	c.resources[name] = r
}
