package controller

import (
	"context"
	"errors"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	ctrlreconcile "sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/skeg-operator/skeg/internal/pool"
	"github.com/skeg-operator/skeg/internal/reconcile"
)

// outcome is how a reconcile went. Next is when another is due, or the zero time.
type outcome struct {
	next time.Time
	err  error
}

// Reconcile implements controller-runtime's Reconciler. An error that it returns is logged, counted and retried with back-off.
func (c *Controller) Reconcile(ctx context.Context, request ctrlreconcile.Request) (ctrlreconcile.Result, error) {
	result := ctrlreconcile.Result{Priority: new(int(reconcile.PriorityTimer))}
	if !await(ctx, c.informers.started) {
		return result, nil
	}
	// A hybrid operator's watch may name a resource in another namespace. And whether a rollout is halted is known only from the whole list.
	if informer := c.informers.of(request.Namespace); informer == nil || !await(ctx, informer.Synced()) {
		return result, nil
	}
	c.startRecipes()
	o := c.reconcileUnlessSlow(ctx, request.NamespacedName)
	switch wait := max(time.Until(o.next), time.Millisecond); {
	case ctx.Err() != nil:
		return result, nil
	case o.next.IsZero():
	case o.err == nil:
		result.RequeueAfter = wait
	default:
		c.enqueue(request.NamespacedName, reconcile.PriorityTimer, wait)
	}
	return result, c.masked(o.err)
}

func (c *Controller) masked(err error) error {
	if err == nil {
		return nil
	}
	return errors.New(c.kind.Engine.Masks.Text(err.Error()))
}

// reconcile gives a resource, if there is one, to its state. It releases worker if an answer is slow to come.
func (c *Controller) reconcile(ctx context.Context, name types.NamespacedName, worker *pool.Permit) outcome {
	state := c.resource(name)
	resource, err := c.read(ctx, name, worker)
	if err != nil {
		if state != nil {
			state.Postpone()
		}
		return outcome{err: err}
	}
	if state != nil && !state.IsFor(resource) {
		if !state.Close() {
			// The end of its action brings another reconcile. Two actions must never work on one release.
			return outcome{}
		}
		c.remember(name, nil)
		state = nil
	}
	if resource == nil {
		c.kind.Fleet.Leave(name)
		return outcome{}
	}
	if state == nil {
		state = c.kind.NewResource(resource)
		c.remember(name, state)
	}
	next, err := state.Reconcile(ctx, resource, worker)
	return outcome{next, err}
}

// read returns a resource, or nil if it is gone or no longer selected. It must not be changed.
func (c *Controller) read(ctx context.Context, name types.NamespacedName, worker *pool.Permit) (*unstructured.Unstructured, error) {
	informer := c.informers.of(name.Namespace)
	if cached := informer.Get(name); cached == nil || informer.Failure() == nil {
		return cached, nil
	}
	// What the informer has may be old: the resource could be paused by now.
	defer worker.ReleaseIfSlow()()
	return c.kind.Fetch(ctx, name)
}
