package apply

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/skeg-operator/skeg/internal/kube"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/refusal"
)

// ErrTerminating is a wanted object that cannot be made until the one of its name has gone.
var ErrTerminating = errors.New("it is being deleted, and is made anew once it has gone")

// ErrOrphaning is [ErrTerminating] for a StatefulSet that is being deleted without its pods. Nothing may end before it is made anew.
var ErrOrphaning = fmt.Errorf("its pods are being released: %w", ErrTerminating)

// joinedError is what [errors.Join] gives.
type joinedError interface {
	error
	Unwrap() []error
}

// IsWait reports whether an error is to be waited out. Nothing is wrong with the change, and it may go on from where it is.
// Of several errors, all have to be such.
func IsWait(err error) bool {
	if errors.Is(err, context.Canceled) || errors.Is(err, kube.ErrInterrupted) {
		return true
	}
	if joined, ok := errors.AsType[joinedError](err); ok {
		return !slices.ContainsFunc(joined.Unwrap(), func(one error) bool { return !IsWait(one) })
	}
	switch refusal.Of(err) {
	case refusal.WebhookDown:
		return true
	case refusal.NotRefused:
		return kube.Transient(err) || apierrors.IsConflict(err) || errors.Is(err, ErrTerminating)
	default:
		return false
	}
}

// Abortable returns a context that also ends, with [ErrResourceGoing], when abort is closed.
func Abortable(parent context.Context, abort <-chan struct{}) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(parent)
	go func() {
		select {
		case <-abort:
			cancel(ErrResourceGoing)
		case <-ctx.Done():
		}
	}()
	return ctx, func() { cancel(nil) }
}

// WaitLimits bound the waits of an action.
type WaitLimits struct {
	// Timeout is the hook time-out.
	Timeout time.Duration
	// Abort ends any wait when it is closed.
	Abort <-chan struct{}
}

// await is [kube.Client.Await], for a wait that began at some time.
func (r *Release) await(ctx context.Context, p WaitLimits, ref object.Ref, from *kube.Snapshot, since time.Time, done func(*kube.Snapshot) (bool, error)) error {
	ctx, cancel := Abortable(ctx, p.Abort)
	defer cancel()
	err := r.Client.Await(ctx, ref, from, since.Add(p.Timeout), done)
	switch {
	case errors.Is(err, kube.ErrTimedOut):
		return fmt.Errorf("%w after %s (upgrade.hookTimeout, or --helm-timeout)", err, p.Timeout)
	case err != nil && ctx.Err() != nil:
		return context.Cause(ctx)
	}
	return err
}

func isGone(version *kube.Snapshot) (bool, error) {
	return version == nil, nil
}
