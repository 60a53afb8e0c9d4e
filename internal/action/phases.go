package action

import (
	"context"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/skeg-operator/skeg/internal/apply"
	"github.com/skeg-operator/skeg/internal/apply/waiting"
	"github.com/skeg-operator/skeg/internal/config"
	"github.com/skeg-operator/skeg/internal/health"
	"github.com/skeg-operator/skeg/internal/helm"
	"github.com/skeg-operator/skeg/internal/inventory"
	"github.com/skeg-operator/skeg/internal/manifest"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/phase"
	"github.com/skeg-operator/skeg/internal/release"
	"github.com/skeg-operator/skeg/internal/render"
)

// newSequence keeps its progress with a record, which may be nil. Data and link decide how the objects of hooks name the resource.
func (a *action) newSequence(record *helm.Record, data release.Data, link object.OwnerLink) *phase.Sequence {
	options := apply.HookOptions{Relation: manifest.HookRelation(a.records), Limits: a.limits, Report: a.guard.Report}
	prepare := func(rendered render.Hook, runID string) (*apply.Hook, error) {
		placed, err := a.manifests.PlaceHook(rendered, data, link)
		if err != nil {
			return nil, err
		}
		return a.tools.Release.NewHook(placed, runID, options), nil
	}
	s := phase.NewSequence(&release.Progress{}, nil, prepare)
	if record != nil {
		record.Progress = record.Progress.Continued(a.reconcileNow())
		store := func(ctx context.Context) error { return a.tools.Store.SaveProgress(ctx, record) }
		s = phase.NewSequence(&record.Progress, store, prepare)
	}
	a.sequences = append(a.sequences, s)
	return s
}

// hookRuns returns the step's runs of hooks so far.
func (a *action) hookRuns() []*apply.Hook {
	var runs []*apply.Hook
	for _, s := range a.sequences {
		runs = append(runs, s.Hooks...)
	}
	return runs
}

func (a *action) hasAdvanced() bool {
	return slices.ContainsFunc(a.sequences, func(s *phase.Sequence) bool { return s.Advanced })
}

func (a *action) reconcileNow() string {
	return release.AnnotationDigest(a.request.Resource.GetAnnotations()[config.ReconcileNowAnnotation])
}

// awaitEarlierHooks waits for the hooks that other attempts have left running, so that two migrations never run at once.
// Own has the runs that the step takes up itself. It reports whether there were any.
func (a *action) awaitEarlierHooks(ctx context.Context, own []release.HookRun) (waited bool, _ error) {
	for _, record := range a.records.Unfinished {
		for _, run := range record.Progress.Runs {
			isOwn := slices.ContainsFunc(own, func(other release.HookRun) bool { return other.ID == run.ID })
			if isOwn || run.State != release.Running {
				continue
			}
			waited = true
			if err := a.tools.Release.AwaitRun(ctx, run, a.limits); err != nil {
				return waited, err
			}
		}
	}
	return waited, nil
}

// awaitAll waits until every object has the wanted health, for a hybrid operator that sets Helm's Wait.
func (a *action) awaitAll(ctx context.Context, objects []inventory.Object, wanted health.Verdict) error {
	a.tools.Yielder.Yield()
	ctx, cancel := waiting.Abortable(ctx, a.request.Abort)
	defer cancel()
	for _, o := range objects {
		err := wait.PollUntilContextTimeout(ctx, time.Second, a.tools.Helm.Timeout, true, func(ctx context.Context) (bool, error) {
			live, err := a.tools.Release.Read(ctx, o.Ref)
			return live == nil || live.Health().Verdict == wanted, err
		})
		switch {
		case err == nil:
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case wait.Interrupted(err):
			return fmt.Errorf("waiting for %s: timed out after %s (upgrade.hookTimeout, or --helm-timeout)", o.Ref, a.tools.Helm.Timeout)
		default:
			return fmt.Errorf("waiting for %s: %w", o.Ref, err)
		}
	}
	return nil
}
