package hook

import (
	"context"
	"errors"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/rand"

	"github.com/skeg-operator/skeg/internal/apply"
	"github.com/skeg-operator/skeg/internal/apply/waiting"
	"github.com/skeg-operator/skeg/internal/fate"
	"github.com/skeg-operator/skeg/internal/kube"
	"github.com/skeg-operator/skeg/internal/refusal"
	"github.com/skeg-operator/skeg/internal/release"
	"github.com/skeg-operator/skeg/internal/render"
)

// runIDLength is that of the suffix which the server gives a generateName.
const runIDLength = 5

// Runner runs the hooks of one action. One goroutine owns it.
type Runner struct {
	// Progress has the runs so far. Save stores it.
	Progress *release.Progress
	Save     func(context.Context) error
	// Prepare returns the objects of one run of a hook. It is called only when the hook's turn has come,
	// since an earlier object may have defined its kind.
	Prepare func(hook render.Hook, runID string) (*apply.Hook, error)
}

// run is a hook whose turn has come.
type run struct {
	hook    render.Hook
	objects *apply.Hook
	release.HookRun
}

// Run runs the hooks of an event, but for those that have succeeded before. It waits for one that is still running.
func (r *Runner) Run(ctx context.Context, event string, hooks []render.Hook) error {
	var succeeded []*run
	for _, hook := range At(event, hooks) {
		current, err := r.start(ctx, event, hook)
		if err != nil {
			return err
		}
		if err := r.finish(ctx, current); err != nil {
			return cleanUpAfter(ctx, err, current, succeeded)
		}
		succeeded = append(succeeded, current)
	}
	slices.Reverse(succeeded)
	return deleteByPolicy(ctx, onSuccess, succeeded...)
}

// start takes a hook as far as having its objects.
func (r *Runner) start(ctx context.Context, event string, hook Named) (*run, error) {
	earlier := r.Progress.RunOf(event, hook.Key)
	if earlier.State == release.Succeeded || earlier.State == release.Running {
		resumed, err := r.resume(ctx, hook.Hook, earlier)
		if resumed != nil || err != nil {
			return resumed, err
		}
	}
	if err := r.stopIfTimedOut(ctx, hook.Hook, earlier); err != nil {
		return nil, err
	}
	fresh := release.HookRun{Event: event, Hook: hook.Key, ID: rand.String(runIDLength), State: release.Running}
	objects, err := r.Prepare(hook.Hook, fresh.ID)
	if err != nil {
		return nil, err
	}
	if isDeleted(hook.Hook, beforeCreation) {
		if err := objects.Delete(ctx, fate.HookStarting); err != nil {
			return nil, err
		}
	}
	fresh.Started = time.Now()
	for _, ref := range objects.Awaited() {
		fresh.Awaited = append(fresh.Awaited, ref.Path())
	}
	// A hook with no Job or Pod has succeeded as soon as it is created, so it is stored only then.
	if len(fresh.Awaited) > 0 {
		if err := r.note(ctx, fresh); err != nil {
			return nil, err
		}
	}
	return &run{hook.Hook, objects, fresh}, objects.Create(ctx)
}

// stopIfTimedOut keeps a run that has failed by its time-out from going on beside the next.
func (r *Runner) stopIfTimedOut(ctx context.Context, hook render.Hook, earlier release.HookRun) error {
	if earlier.State != release.Failed || len(earlier.Awaited) == 0 {
		return nil
	}
	objects, err := r.Prepare(hook, earlier.ID)
	if err != nil {
		return err
	}
	return objects.Stop(ctx)
}

// resume takes up a stored run. It returns nil if that was running, and nothing of it is there.
func (r *Runner) resume(ctx context.Context, hook render.Hook, stored release.HookRun) (*run, error) {
	objects, err := r.Prepare(hook, stored.ID)
	if err != nil {
		return nil, err
	}
	resumed := &run{hook, objects, stored}
	if stored.State == release.Succeeded {
		return resumed, objects.Restore(ctx)
	}
	if found, err := objects.Find(ctx); !found || err != nil {
		return nil, err
	}
	return resumed, objects.Create(ctx)
}

// finish waits for a run to end, and stores how it has.
func (r *Runner) finish(ctx context.Context, current *run) error {
	if current.State == release.Succeeded {
		return nil
	}
	failure := current.objects.Await(ctx, current.Started)
	switch {
	case waiting.Helps(failure), refusal.IsAnswer(failure), errors.Is(failure, waiting.ErrResourceGoing):
		// Only the wait has ended. The hook may well be running.
		return failure
	case failure != nil:
		current.State = release.Failed
	default:
		current.State = release.Succeeded
	}
	current.Ended = time.Now()
	if !errors.Is(failure, kube.ErrTimedOut) {
		current.Awaited = nil
	}
	return errors.Join(failure, r.note(ctx, current.HookRun))
}

func (r *Runner) note(ctx context.Context, latest release.HookRun) error {
	r.Progress.Note(latest)
	return r.Save(ctx)
}

// cleanUpAfter applies the delete policies if a hook has failed, and returns the error that has ended its event.
func cleanUpAfter(ctx context.Context, cause error, last *run, succeeded []*run) error {
	if last.State == release.Failed {
		// The hook's failure is what matters. An object that stays blocks no later run.
		_ = deleteByPolicy(ctx, onFailure, last)
		// The next attempt skips the hooks that have succeeded, and may need what is in their claims.
		_ = deleteByPolicy(ctx, onSuccess, slices.DeleteFunc(succeeded, func(r *run) bool { return r.objects.HoldsState() })...)
	}
	return cause
}

func deleteByPolicy(ctx context.Context, policy string, runs ...*run) error {
	for _, ended := range runs {
		if !isDeleted(ended.hook, policy) {
			continue
		}
		if err := ended.objects.Delete(ctx, fate.HookEnded); err != nil {
			return err
		}
	}
	return nil
}
