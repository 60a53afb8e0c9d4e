package reconcile

import (
	"context"
	"time"

	"golang.org/x/time/rate"

	"github.com/skeg-operator/skeg/internal/action"
	"github.com/skeg-operator/skeg/internal/pool"
	"github.com/skeg-operator/skeg/internal/release"
	"github.com/skeg-operator/skeg/internal/telemetry"
)

// A step that is due again with the same inputs is taken at once a few times, and after that
// once in each repeatInterval. Something keeps undoing it, and must not cause a storm.
const (
	quickRepeats   = 5
	repeatInterval = 2 * time.Second
)

// actionID is what an action went by. Its result holds for nothing else.
type actionID struct {
	step release.Step
	// inputs is the digest of the recipe, the values and the settings, and crdInputs that of all that crds/ depends on.
	inputs, crdInputs string
	// versions are the resource versions of the records, and content is the digest of the deployed one.
	versions, content string
}

func actionIDOf(step release.Step, o observed) actionID {
	id := actionID{step: step, inputs: o.values.inputs, crdInputs: o.crdInputs()}
	if o.records != nil {
		id.versions = o.records.versions
		id.content = o.records.deployedContent()
	}
	return id
}

// runner runs a resource's actions, one at a time, each once it has a permit from the pool that all resources share.
type runner struct {
	pool    *pool.Pool
	metrics telemetry.Work
	// notify asks for a reconcile.
	notify  func()
	repeats *rate.Limiter

	// permit is that of the step that is due. It may not be granted yet.
	permit *pool.Permit
	// task is the action that was started last, until its result is collected.
	task *pool.Task[action.Result]
	last actionID
}

func newRunner(actions *pool.Pool, metrics telemetry.Work, notify func()) *runner {
	return &runner{pool: actions, metrics: metrics, notify: notify, repeats: rate.NewLimiter(rate.Every(repeatInterval), quickRepeats)}
}

// reserve joins the pool's queue if a step is due, and leaves it if none is. It reports whether
// the step can start now. If it puts the step off, it returns until when.
func (r *runner) reserve(d release.Decision, inputs string, now time.Time) (granted bool, retryAt time.Time) {
	switch {
	case d.Step == release.None, d.Hold != release.Due, r.task != nil:
		r.releasePermit()
		return false, time.Time{}
	case r.permit != nil:
	case d.Step == r.last.step && inputs == r.last.inputs && !r.repeats.AllowN(now, 1):
		return false, now.Add(repeatInterval)
	default:
		r.permit = r.pool.Reserve(r.notify)
		r.metrics.ActionQueued()
	}
	return r.permit.Granted(), time.Time{}
}

// isQueued reports whether a step has a permit, or is waiting for one.
func (r *runner) isQueued() bool {
	return r.permit != nil
}

func (r *runner) hasPermit() bool {
	return r.permit != nil && r.permit.Granted()
}

func (r *runner) releasePermit() {
	if r.permit != nil {
		r.permit.Release()
		r.permit = nil
		r.metrics.ActionDequeued()
	}
}

// releaseIfSlow lets others have the permit unless end is called soon. The step can still start.
func (r *runner) releaseIfSlow() (end func()) {
	return r.permit.ReleaseIfSlow()
}

// skipQueue has the queued step start at the next reconcile, however many actions are at work.
func (r *runner) skipQueue() {
	r.permit.Release()
	r.notify()
}

// start starts the step that has its permit. The action's end asks for a reconcile.
func (r *runner) start(ctx context.Context, id actionID, tools *action.Tools, request action.Request) {
	metrics, notify, began := r.metrics, r.notify, time.Now()
	ended := metrics.ActionRunning()
	metrics.ActionDequeued()
	tools.Yielder.Hold(r.permit)
	r.task = pool.Start(ctx, r.permit, func(ctx context.Context) action.Result {
		result := action.Run(ctx, tools, request)
		metrics.ActionFinished(time.Since(began), result.Err)
		return result
	}, func() {
		notify()
		ended()
	})
	r.permit = nil
	r.last = id
}

// runningStep returns the step of the action whose result has not been collected, or [release.None].
func (r *runner) runningStep() release.Step {
	if r.task == nil {
		return release.None
	}
	return r.last.step
}

// isBusy reports whether an action is still at work.
func (r *runner) isBusy() bool {
	return r.task != nil && !r.task.Ended()
}

// collect returns the result of an action that has ended, once.
func (r *runner) collect() (_ actionID, _ action.Result, ended bool) {
	if r.task == nil || !r.task.Ended() {
		return actionID{}, action.Result{}, false
	}
	result, panicked := r.task.Result()
	if panicked != nil {
		result.Err = panicked
	}
	r.task = nil
	return r.last, result, true
}
