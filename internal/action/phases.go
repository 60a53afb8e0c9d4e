package action

import (
	"context"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/skeg-operator/skeg/internal/apply"
	"github.com/skeg-operator/skeg/internal/config"
	"github.com/skeg-operator/skeg/internal/health"
	"github.com/skeg-operator/skeg/internal/helm"
	"github.com/skeg-operator/skeg/internal/hook"
	"github.com/skeg-operator/skeg/internal/inventory"
	"github.com/skeg-operator/skeg/internal/manifest"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/release"
	"github.com/skeg-operator/skeg/internal/render"
)

// An install, an upgrade, a rollback and an uninstall are each a list of phases: hooks, objects, and hooks again.

// The names of the phases that write objects. They are stored. A phase of hooks is named for its event.
const (
	writePhase   = "write"
	restorePhase = "restore"
)

// phase is one part of a step.
type phase struct {
	// name is empty for a phase that is taken again whenever its step is.
	name string
	run  func(context.Context) error
	// storesEnd is set if the phase's end is to be stored at once. Any other's is stored with the next hook's run.
	storesEnd bool
}

// sequence takes the phases of one step, and keeps their progress with a record.
type sequence struct {
	*action
	// record is nil if there is none, so that the progress lasts only as long as the action.
	record   *helm.Record
	progress *release.Progress
	// achieved is how far the progress had come when the step began.
	achieved int
	// data and link decide how the objects of hooks name the resource.
	data release.Data
	link object.OwnerLink
}

func (a *action) newSequence(record *helm.Record, data release.Data, link object.OwnerLink) *sequence {
	s := &sequence{action: a, record: record, progress: &release.Progress{}, data: data, link: link}
	if record != nil {
		record.Progress = record.Progress.Continued(a.reconcileNow())
		s.progress = &record.Progress
		s.achieved = s.progress.Achieved()
	}
	return s
}

func (a *action) reconcileNow() string {
	return release.AnnotationDigest(a.request.Resource.GetAnnotations()[config.ReconcileNowAnnotation])
}

// run takes the phases that are not done yet.
func (s *sequence) run(ctx context.Context, phases ...phase) error {
	for _, p := range phases {
		if s.progress.IsDone(p.name) {
			continue
		}
		if err := p.run(ctx); err != nil {
			return err
		}
		if p.name != "" {
			s.progress.Done = append(s.progress.Done, p.name)
		}
		if !p.storesEnd {
			continue
		}
		if err := s.save(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (s *sequence) save(ctx context.Context) error {
	if s.record == nil {
		return nil
	}
	err := s.tools.Store.SaveProgress(ctx, s.record)
	s.advanced = s.advanced || err == nil && s.progress.Achieved() > s.achieved
	return err
}

// hooksAt returns the phase that runs the hooks of an event.
func (s *sequence) hooksAt(event string, hooks []render.Hook) phase {
	runner := &hook.Runner{Progress: s.progress, Save: s.save, Prepare: s.prepareHook}
	run := func(ctx context.Context) error {
		if err := runner.Run(ctx, event, hooks); err != nil {
			return fmt.Errorf("%s hooks: %w", event, err)
		}
		return nil
	}
	return phase{name: event, run: run, storesEnd: len(hook.At(event, hooks)) > 0}
}

func (s *sequence) prepareHook(rendered render.Hook, runID string) (*apply.Hook, error) {
	placed, err := s.manifests.PlaceHook(rendered, s.data, s.link)
	if err != nil {
		return nil, err
	}
	run := s.tools.Release.NewHook(placed, runID, apply.HookOptions{
		Relation: manifest.HookRelation(s.records),
		Limits:   s.guard.limits,
		Report:   s.guard.report,
	})
	s.hooks = append(s.hooks, run)
	s.harmless = false
	return run, nil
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
			if err := a.tools.Release.AwaitRun(ctx, run, a.guard.limits); err != nil {
				return waited, err
			}
		}
	}
	return waited, nil
}

// awaitAll waits until every object has the wanted health, for a hybrid operator that sets Helm's Wait.
func (a *action) awaitAll(ctx context.Context, objects []inventory.Object, wanted health.Verdict) error {
	a.tools.Yielder.Yield()
	ctx, cancel := apply.Abortable(ctx, a.request.Abort)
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
			return fmt.Errorf("waiting for %s: timed out after %s (--helm-timeout)", o.Ref, a.tools.Helm.Timeout)
		default:
			return fmt.Errorf("waiting for %s: %w", o.Ref, err)
		}
	}
	return nil
}
