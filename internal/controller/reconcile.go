package controller

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/skeg-operator/skeg/internal/drift"
)

const (
	// conflictRetry is long enough for the cache to catch up with another writer.
	conflictRetry = 50 * time.Millisecond
	errorRetry    = 3 * time.Second
	// slotLease is how long a Helm action counts as using the processor. One that takes
	// longer is waiting for a hook, or is a runaway, and should not hold up the rest.
	slotLease = 2 * time.Second
)

// pass brings one resource up to date, and returns when the next pass is due. Without
// withHelm it leaves installs, upgrades and uninstalls to a pass that has it.
func (in *instance) pass(ctx context.Context, withHelm bool) (time.Time, error) {
	resource, err := in.read(ctx)
	if resource == nil {
		return time.Time{}, err
	}
	if in.deleting = resource.GetDeletionTimestamp() != nil; in.deleting {
		return in.finalize(ctx, resource, withHelm)
	}
	if err := in.addFinalizer(ctx, resource); err != nil {
		return time.Time{}, err
	}
	settings := in.kind.settingsOf(resource)

	state := in.release.Observe(ctx, resource)
	if state.Due && !settings.paused && withHelm {
		state = in.release.Apply(ctx, resource)
	}
	if state.Due && !settings.paused {
		defer in.kind.helmPasses.add(in.name, priorityInput, 0)
	}

	report := drift.Report{Pending: true}
	if !state.Interrupted || settings.paused {
		report = in.monitor.Check(ctx, settings.ceiling)
	}

	in.reporter.drifted(report)
	err = in.writeStatus(ctx, resource, func(s *status) { s.describe(settings, state, report) })
	return earliest(time.Now().Add(settings.period), state.Retry, report.Retry), err
}

// finalize uninstalls the release of a resource that is being deleted.
func (in *instance) finalize(ctx context.Context, resource *unstructured.Unstructured, withHelm bool) (time.Time, error) {
	in.monitor.Close()
	in.reporter.drifted(drift.Report{})
	if !hasFinalizer(resource) {
		return time.Time{}, nil
	}
	if !withHelm {
		in.kind.helmPasses.add(in.name, priorityInput, 0)
		return time.Time{}, nil
	}
	removal := in.release.Uninstall(ctx, resource)
	if removal.Retry.IsZero() && len(otherFinalizers(resource)) == 0 {
		return time.Time{}, in.removeFinalizer(ctx, resource)
	}
	if err := in.writeStatus(ctx, resource, func(s *status) { s.describeRemoval(removal) }); err != nil || !removal.Retry.IsZero() {
		return removal.Retry, err
	}
	return time.Time{}, in.removeFinalizer(ctx, resource)
}

// reconcile is the first controller's. It never waits for Helm: if an action has the
// resource, that pass asks for another when it ends.
func (k *kind) reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	result := reconcile.Result{Priority: new(priorityTimer)}
	if in := k.instance(request.NamespacedName); in.busy.TryLock() {
		defer in.busy.Unlock()
		result.RequeueAfter = in.run(ctx, false)
	} else {
		in.abortIfDeleted()
	}
	return result, nil
}

// reconcileWithHelm is the second controller's.
func (k *kind) reconcileWithHelm(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	select {
	case k.helmSlots <- struct{}{}:
	case <-ctx.Done():
		return reconcile.Result{}, nil
	}
	free := sync.OnceFunc(func() { <-k.helmSlots })
	defer free()
	defer time.AfterFunc(slotLease, free).Stop()

	in := k.instance(request.NamespacedName)
	in.busy.Lock()
	deleting, after := false, time.Duration(0)
	defer func() {
		in.busy.Unlock()
		switch {
		case !deleting:
			k.passes.add(in.name, priorityObject, 0)
		case after > 0:
			k.passes.add(in.name, priorityInput, after)
		default:
			// To forget the resource, if its last event came while it was busy.
			k.passes.add(in.name, priorityTimer, errorRetry)
		}
	}()
	after = in.run(ctx, true)
	deleting = in.deleting
	return reconcile.Result{}, nil
}

// run makes a pass, and returns the wait for the next, or 0 for none. Errors are
// logged here, masked, and not returned: controller-runtime would log them as they are.
func (in *instance) run(ctx context.Context, withHelm bool) time.Duration {
	if in.forgotten {
		return conflictRetry
	}
	next, err := in.pass(ctx, withHelm)
	switch {
	case ctx.Err() != nil:
		return 0
	case apierrors.IsConflict(err):
		return conflictRetry
	case err != nil:
		logr.FromContextOrDiscard(ctx).Error(errors.New(in.kind.masks.Text(err.Error())), "The pass failed, and will be tried again")
		next = earliest(next, time.Now().Add(errorRetry))
	case next.IsZero():
		return 0
	}
	return max(time.Until(next), time.Millisecond)
}

// earliest passes over zero times.
func earliest(times ...time.Time) time.Time {
	var first time.Time
	for _, t := range times {
		if !t.IsZero() && (first.IsZero() || t.Before(first)) {
			first = t
		}
	}
	return first
}
