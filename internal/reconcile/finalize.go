package reconcile

import (
	"context"
	"errors"
	"time"

	"github.com/skeg-operator/skeg/internal/customresource"
	"github.com/skeg-operator/skeg/internal/engine"
	"github.com/skeg-operator/skeg/internal/helm"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/status"
)

// finalize is the reconcile of a resource that is being deleted.
func (r *Resource) finalize(ctx context.Context, o observed) (time.Time, error) {
	defer func() { r.gauges.SetStatus(r.client.Resource) }()
	if !customresource.HasFinalizer(r.client.Resource) {
		r.stopFollowing()
		r.runner.releasePermit()
		r.kind.Fleet.Leave(r.name)
		return time.Time{}, nil
	}
	r.kind.Fleet.Coordinator.Leave(r.name)
	tools, err := r.toolbox.prepare(ctx, r.client.Resource, o.config.Watch, r.toolbox.presentRecipe(o.config))
	if err != nil {
		return time.Time{}, err
	}
	r.observer.use(tools)
	o.deleting = true
	o.tools = tools
	if !r.deletion.begun {
		r.stopFollowing()
		r.deletion.begin(r.client.Resource, r.client.Status, r.observer.records.wasDeployed())
		// Someone is waiting, so a new process does not go on with the back-off of the last.
		r.results.forgetAttempts()
	}
	if !r.deletion.extended {
		if err := r.extend(ctx, engine.BeforeUninstall); err != nil {
			return time.Time{}, err
		}
		r.deletion.extended = true
	}
	if !r.deletion.uninstalled {
		return r.uninstall(ctx, o)
	}
	return r.letGo(ctx, o)
}

func (r *Resource) uninstall(ctx context.Context, o observed) (time.Time, error) {
	// The values matter only if the delete hooks have to be rendered anew.
	o.values = r.observer.observeValues(ctx, o, r.client.Resource)
	o.retained = r.observeRetained(ctx)
	o, p := r.plan(ctx, o)
	err := r.actAfter(ctx, o, p, func() error { return r.reportRemoval(ctx, status.Removal{Attempts: p.Attempts}) })
	return p.next(o.now), err
}

// letGo removes the finalizer once the uninstall has ended, and any wait for its objects.
func (r *Resource) letGo(ctx context.Context, o observed) (_ time.Time, err error) {
	var waiting []object.Ref
	if helm.Flag(r.client.Resource, "uninstall-wait") {
		if waiting, err = r.deletion.pollRemaining(ctx, o.tools.Release); err != nil {
			return time.Time{}, err
		}
	}
	if len(waiting) > 0 || len(customresource.OtherFinalizers(r.client.Resource)) > 0 {
		err = r.reportRemoval(ctx, status.Removal{Done: true, Waiting: waiting})
	}
	switch {
	case customresource.IsConflict(err):
		return time.Time{}, err
	case len(waiting) > 0:
		return o.now.Add(removalPoll), err
	}
	if failure := r.extend(ctx, engine.AfterUninstall); failure != nil {
		return time.Time{}, errors.Join(err, failure)
	}
	return time.Time{}, errors.Join(err, r.client.RemoveFinalizer(ctx))
}

func (r *Resource) reportRemoval(ctx context.Context, removal status.Removal) error {
	return r.client.EditStatus(ctx, func(editor *status.Editor) { editor.DescribeRemoval(removal) })
}
