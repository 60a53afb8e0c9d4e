package reconcile

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/skeg-operator/skeg/internal/action"
	"github.com/skeg-operator/skeg/internal/apply"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/status"
)

// removalPoll is how often the objects are read that `uninstall-wait` waits for.
const removalPoll = 2 * time.Second

// deletion is how far the deletion of a resource has come.
type deletion struct {
	// abort closes aborted, which ends the renders and waits of any action but the uninstall.
	abort   func()
	aborted chan struct{}
	// orphaned is set once the resource has been seen in an orphaning deletion. Any goroutine may use it.
	orphaned atomic.Bool

	// extended is set once the extensions before the uninstall have succeeded.
	begun, extended, uninstalled bool
	// wasDeployed is set if there was a deployed record when the deletion began, until its objects have been deleted.
	wasDeployed bool
	// remaining are the objects that have been deleted, and may not be gone yet.
	remaining []object.Ref
}

func newDeletion() *deletion {
	aborted := make(chan struct{})
	return &deletion{aborted: aborted, abort: sync.OnceFunc(func() { close(aborted) })}
}

// noteOrphaning remembers an orphaning deletion. The garbage collector removes its finalizer
// within moments, which may be long before a running action ends and the uninstall begins.
func (d *deletion) noteOrphaning(resource *unstructured.Unstructured) {
	if resource.GetDeletionTimestamp() != nil && slices.Contains(resource.GetFinalizers(), metav1.FinalizerOrphanDependents) {
		d.orphaned.Store(true)
	}
}

// begin is told whether the records had a deployed revision when they were last read.
func (d *deletion) begin(resource *unstructured.Unstructured, stored status.Status, hadRecord bool) {
	// In a foreground deletion, the garbage collector may take the records before the uninstall reads them.
	inForeground := slices.Contains(resource.GetFinalizers(), metav1.FinalizerDeleteDependents)
	d.begun = true
	d.wasDeployed = hadRecord || inForeground && stored.IsDeployed()
}

func (d *deletion) noteUninstall(result action.Result) {
	d.uninstalled = result.Err == nil
	d.wasDeployed = d.wasDeployed && !result.Removed
	for _, ref := range result.Remaining {
		if !slices.Contains(d.remaining, ref) {
			d.remaining = append(d.remaining, ref)
		}
	}
}

// pollRemaining reads the deleted objects, forgets those that are gone, and returns the rest.
func (d *deletion) pollRemaining(ctx context.Context, target *apply.Release) ([]object.Ref, error) {
	var waiting []object.Ref
	for _, ref := range d.remaining {
		live, err := target.Fetch(ctx, ref)
		if err != nil && !apierrors.IsForbidden(err) {
			return nil, err
		}
		// One that is not terminating has been made anew by someone else.
		if live != nil && live.Terminating {
			waiting = append(waiting, ref)
		}
	}
	d.remaining = waiting
	return waiting, nil
}
