package controller

import (
	"context"
	"errors"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/skeg-operator/skeg/internal/pool"
	"github.com/skeg-operator/skeg/internal/reconcile"
)

// slowErrorWait is the wait after a slow reconcile has failed. It has taken long enough to need no more back-off.
const slowErrorWait = 5 * time.Second

// reconcileUnlessSlow starts a reconcile, and waits for it unless it has to wait for a slow answer, such as that of a
// webhook on the resource itself. The worker is then free for others, and the reconcile keeps the resource until it ends.
func (c *Controller) reconcileUnlessSlow(ctx context.Context, name types.NamespacedName) outcome {
	if c.deferToSlow(name) {
		return outcome{}
	}
	task := pool.RunUntilItYields(ctx, func(ctx context.Context, worker *pool.Permit) outcome { return c.reconcile(ctx, name, worker) })
	if task.Ended() {
		return outcomeOf(task)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.slow[name] = false
	end := c.kind.Telemetry.Work.SlowReconcile()
	go func() {
		defer end()
		c.finishSlow(ctx, name, outcomeOf(task))
	}()
	return outcome{}
}

func outcomeOf(task *pool.Task[outcome]) outcome {
	o, panicked := task.Result()
	return outcome{o.next, errors.Join(o.err, panicked)}
}

// deferToSlow reports whether a slow reconcile has a resource. If so, another follows that one.
func (c *Controller) deferToSlow(name types.NamespacedName) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	_, running := c.slow[name]
	if running {
		c.slow[name] = true
	}
	return running
}

// finishSlow does with an outcome what controller-runtime would have.
func (c *Controller) finishSlow(ctx context.Context, name types.NamespacedName, o outcome) {
	if o.err != nil && ctx.Err() == nil {
		c.kind.Telemetry.Log.Error(c.masked(o.err), "Reconciler error", "namespace", name.Namespace, "name", name.Name)
		c.kind.Telemetry.Work.SlowReconcileFailed()
		c.enqueue(name, reconcile.PriorityTimer, slowErrorWait)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case c.slow[name]:
		c.enqueue(name, reconcile.PriorityInput, 0)
	case !o.next.IsZero():
		c.enqueue(name, reconcile.PriorityTimer, time.Until(o.next))
	}
	delete(c.slow, name)
}
