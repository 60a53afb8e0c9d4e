package controller

import (
	"context"
	"errors"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/skeg-operator/skeg/internal/pool"
)

// slowErrorWait is the wait after a slow pass has failed. It has taken long enough to need no more back-off.
const slowErrorWait = 5 * time.Second

// attend makes a pass, and stays with it unless it has to wait for a slow answer, such as that of a webhook
// on the resource itself. The worker is then free for others, and the pass keeps the resource until it ends.
func (k *kind) attend(ctx context.Context, name types.NamespacedName) outcome {
	if k.deferToSlowPass(name) {
		return outcome{}
	}
	pass := pool.Attend(ctx, func(ctx context.Context) outcome {
		next, err := k.visit(ctx, name, time.Now())
		return outcome{next, err}
	})
	if pass.Ended() {
		return outcomeOf(pass)
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	k.slow[name] = false
	k.metrics.checking.Inc()
	go k.finishSlowPass(ctx, name, pass)
	return outcome{}
}

func outcomeOf(pass *pool.Job[outcome]) outcome {
	o, panicked := pass.Result()
	return outcome{o.next, errors.Join(o.err, panicked)}
}

// deferToSlowPass reports whether a slow pass has a resource. If so, another pass follows that one.
func (k *kind) deferToSlowPass(name types.NamespacedName) bool {
	k.mu.Lock()
	defer k.mu.Unlock()
	_, running := k.slow[name]
	if running {
		k.slow[name] = true
	}
	return running
}

// finishSlowPass does with a pass's outcome what controller-runtime would have.
func (k *kind) finishSlowPass(ctx context.Context, name types.NamespacedName, pass *pool.Job[outcome]) {
	defer k.metrics.checking.Dec()
	o := outcomeOf(pass)
	if o.err != nil && ctx.Err() == nil {
		k.log.Error(errors.New(k.operator.masks.Text(o.err.Error())), "Reconciler error", "namespace", name.Namespace, "name", name.Name)
		k.metrics.passErrors.Inc()
		o.next = earliest(o.next, time.Now().Add(slowErrorWait))
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	switch {
	case k.slow[name]:
		k.enqueue(name, priorityInput, 0)
	case !o.next.IsZero():
		k.enqueue(name, priorityTimer, time.Until(o.next))
	}
	delete(k.slow, name)
}
