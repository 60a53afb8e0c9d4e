// Package waiting says which errors an action waits out, and bounds its waits for an object.
package waiting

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

// ErrResourceGoing means that a wait was ended, or an owner reference was not put on, because the resource is being deleted.
var ErrResourceGoing = errors.New("the resource is being deleted")

// joinedError is what [errors.Join] gives.
type joinedError interface {
	error
	Unwrap() []error
}

// Helps reports whether an error is to be waited out. Nothing is wrong with the change, and it may go on from where it is.
// Of several errors, all have to be such.
func Helps(err error) bool {
	if errors.Is(err, context.Canceled) || errors.Is(err, kube.ErrInterrupted) {
		return true
	}
	if joined, ok := errors.AsType[joinedError](err); ok {
		return !slices.ContainsFunc(joined.Unwrap(), func(one error) bool { return !Helps(one) })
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

// Limits bound the waits of an action.
type Limits struct {
	// Timeout is the hook time-out.
	Timeout time.Duration
	// Abort ends any wait when it is closed.
	Abort <-chan struct{}
}

// Await is [kube.Client.Await], for a wait that began at some time.
func (l Limits) Await(ctx context.Context, client *kube.Client, ref object.Ref, from *kube.Snapshot, since time.Time, done func(*kube.Snapshot) (bool, error)) error {
	ctx, cancel := Abortable(ctx, l.Abort)
	defer cancel()
	err := client.Await(ctx, ref, from, since.Add(l.Timeout), done)
	switch {
	case errors.Is(err, kube.ErrTimedOut):
		return fmt.Errorf("%w after %s (upgrade.hookTimeout, or --helm-timeout)", err, l.Timeout)
	case err != nil && ctx.Err() != nil:
		return context.Cause(ctx)
	}
	return err
}

// IsGone ends a wait when the object no longer exists.
func IsGone(version *kube.Snapshot) (bool, error) {
	return version == nil, nil
}
