package reconcile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/skeg-operator/skeg/internal/action"
	"github.com/skeg-operator/skeg/internal/config"
	"github.com/skeg-operator/skeg/internal/customresource"
	"github.com/skeg-operator/skeg/internal/kube"
	"github.com/skeg-operator/skeg/internal/release"
	"github.com/skeg-operator/skeg/internal/status"
)

// actAfter has the status written and then, if it has its permit, starts the planned action.
// So a rollout slot is stored before its upgrade begins.
func (r *Resource) actAfter(ctx context.Context, o observed, p planned, writeStatus func() error) error {
	if !p.starts {
		return writeStatus()
	}
	// The status may be slow to write, and others are waiting for the permit.
	defer r.runner.releaseIfSlow()()
	err := writeStatus()
	if customresource.IsConflict(err) {
		return err
	}
	return errors.Join(err, r.act(ctx, o, p))
}

func (r *Resource) act(ctx context.Context, o observed, p planned) error {
	traits := p.Step.Traits()
	if traits.WritesObjects {
		// The informer may be behind, and no spec is to be deployed that the server does not have.
		if err := r.client.Confirm(ctx); err != nil {
			return err
		}
	}
	if r.isPolicyOutdated(ctx, o, traits) {
		return customresource.ErrOutdated
	}

	request := requestOf(o, p, r.client.Resource, r.client.Status)
	request.WasDeployed = r.deletion.wasDeployed
	request.Orphaned = r.deletion.orphaned.Load
	request.Interruption = r.interruption(r.client.Resource, traits)
	if traits.MakesRevision && o.config.Watch.HealthTimeout() > 0 {
		request.Unhealthy = r.objects.readiness(ctx, o.now).UnhealthyKeys()
	}
	if !o.deleting {
		request.Abort = r.deletion.aborted
	}
	switch {
	case p.Step.StopsChecks():
		request.Checks = r.objects.halt()
	case traits.Checks == release.AfterChecks:
		request.Checks = r.objects.running()
	}
	r.reporter.Logger.V(1).Info("Starting a step", "step", p.Step, "because", p.Reason)
	r.runner.start(r.background(), actionIDOf(p.Step, o), o.tools.Action, request)
	return nil
}

// interruption returns the function by which an action asks, before each write, whether it has to stop.
func (r *Resource) interruption(planned *unstructured.Unstructured, traits release.Traits) func() error {
	return func() error {
		if r.closed.Load() {
			return fmt.Errorf("%w: the resource is no longer this operator's", kube.ErrInterrupted)
		}
		resource := cmp.Or(r.latest.Load(), planned)
		effective := r.kind.Fleet.Coordinator.View().Config.Effective(resource, &r.kind.Engine.Options, time.Now())
		if effective.Pause != nil && !traits.IgnoresPause {
			return fmt.Errorf("%w: the resource is paused", kube.ErrInterrupted)
		}
		return nil
	}
}

// isPolicyOutdated reports whether the policy that a step was planned with is no longer the one to go by.
// Before data is deleted it asks the server, since the policy's watch may be behind.
func (r *Resource) isPolicyOutdated(ctx context.Context, o observed, traits release.Traits) bool {
	isCurrent := r.kind.Engine.IsPolicyCurrent
	deletesData := traits.MayDeleteData && o.config.Data() != config.Data{}
	if deletesData && isCurrent != nil && !isCurrent(ctx) {
		return true
	}
	return (traits.WritesObjects || traits.MayDeleteData) && r.kind.Fleet.Coordinator.View().Config != o.config.Kind
}

// requestOf returns all that an action goes by of an observed state.
func requestOf(o observed, p planned, resource *unstructured.Unstructured, stored status.Status) action.Request {
	request := action.Request{
		Step:               p.Step,
		Resource:           resource,
		Values:             p.values,
		ValuesError:        o.values.err,
		PostRendererDigest: o.postRendererDigest,
		Attempts:           p.Attempts,
		Review:             o.past.review,
		Trusted:            o.past.trusted,
		Ceiling:            o.ceiling(),
		Data:               o.config.Data(),
		Retained:           o.retained,
		Traces:             stored.Traces(),
		ReportedManifest:   stored.Release().Manifest,
	}
	if o.records != nil {
		request.ResourceVersions = o.records.versions
	}
	return request
}
