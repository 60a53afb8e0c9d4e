package controller

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/skeg-operator/skeg/internal/helm"
	"github.com/skeg-operator/skeg/internal/job"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/release"
	"github.com/skeg-operator/skeg/internal/status"
)

// removalPoll is how often the objects are read that `uninstall-wait` waits for.
const removalPoll = 2 * time.Second

// removal is how far the deletion of a resource has come.
type removal struct {
	// cleared is set once the extensions before the uninstall have succeeded.
	begun, cleared, done bool
	// wasDeployed is as in [job.Input].
	wasDeployed bool
	// remaining are the objects that have been deleted, and may not be gone yet.
	remaining []object.Ref
}

func (r *removal) takeIn(result job.Result) {
	r.done, r.wasDeployed = result.Err == nil, r.wasDeployed && !result.Removed
	r.remaining = append(r.remaining, slices.DeleteFunc(result.Remaining, func(ref object.Ref) bool { return slices.Contains(r.remaining, ref) })...)
}

// finalize is the pass over a resource that is being deleted.
func (in *instance) finalize(ctx context.Context, s *situation) (time.Time, error) {
	resource, now := s.resource, s.now
	in.kind.pacer.leave(in.name)
	defer func() { in.reporter.seen(s.resource, nil) }()
	if !hasFinalizer(resource) {
		in.stopFollowing()
		in.leavePlace()
		in.kind.keeper.leave(in.name)
		return time.Time{}, nil
	}
	if err := in.equip(ctx, resource, s.offer.watch, cmp.Or(in.recipe(), s.offer.latest)); err != nil {
		return time.Time{}, err
	}
	if !in.removal.begun {
		in.beginRemoval(resource, now)
	}
	s.target.Deleting = true
	if !in.removal.cleared {
		if err := in.extend(ctx, s, BeforeUninstall); err != nil {
			return time.Time{}, err
		}
		in.removal.cleared = true
	}
	if !in.removal.done {
		return in.uninstall(ctx, s)
	}
	waiting, err := in.awaited(ctx, resource)
	if err != nil {
		return time.Time{}, err
	}
	if len(waiting) > 0 || len(otherFinalizers(resource)) > 0 {
		err = in.writeStatus(ctx, s, func(st *status.Status) { st.DescribeRemoval(status.Removal{Done: true, Waiting: waiting}) })
	}
	switch {
	case isOutdated(err):
		return time.Time{}, err
	case len(waiting) > 0:
		return now.Add(removalPoll), err
	}
	if failure := in.extend(ctx, s, AfterUninstall); failure != nil {
		return time.Time{}, errors.Join(err, failure)
	}
	return time.Time{}, errors.Join(err, in.removeFinalizer(ctx, s.resource, now))
}

func (in *instance) beginRemoval(resource *unstructured.Unstructured, now time.Time) {
	in.stopFollowing()
	shown := status.Of(resource, in.masks, now)
	// In a foreground deletion, the garbage collector may take the records before the uninstall reads them.
	inForeground := slices.Contains(resource.GetFinalizers(), metav1.FinalizerDeleteDependents)
	in.removal = removal{begun: true, wasDeployed: in.stored.deployed != nil || inForeground && shown.IsDeployed()}
	// Someone is waiting, so a new process does not go on with the back-off of the last.
	in.learnt.attempts = map[release.Step]release.Attempts{}
}

func (in *instance) uninstall(ctx context.Context, s *situation) (time.Time, error) {
	// The values matter only if the delete hooks have to be rendered anew.
	digest, err := in.values.Digest(ctx, s.resource)
	in.setValues(s, digest, err)
	s.retained = in.observeRetained(ctx, s.resource)
	d, turnAt := in.plan(ctx, s)
	err = in.startAfter(ctx, s, d, func() error {
		return in.writeStatus(ctx, s, func(st *status.Status) { st.DescribeRemoval(status.Removal{Attempts: d.Attempts}) })
	})
	return earliest(d.Until, turnAt), err
}

// awaited returns the deleted objects that are still there, if the resource asks to wait for them.
func (in *instance) awaited(ctx context.Context, resource *unstructured.Unstructured) ([]object.Ref, error) {
	if !helm.Flag(resource, "uninstall-wait") {
		return nil, nil
	}
	var waiting []object.Ref
	for _, ref := range in.removal.remaining {
		live, err := in.tools.release.Fetch(ctx, ref)
		if err != nil && !apierrors.IsForbidden(err) {
			return nil, err
		}
		// One that is not terminating has been made anew by someone else.
		if live != nil && live.Terminating {
			waiting = append(waiting, ref)
		}
	}
	in.removal.remaining = waiting
	return waiting, nil
}
