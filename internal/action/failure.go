package action

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/skeg-operator/skeg/internal/apply/waiting"
	"github.com/skeg-operator/skeg/internal/helm"
	"github.com/skeg-operator/skeg/internal/kube"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/refusal"
	"github.com/skeg-operator/skeg/internal/release"
	"github.com/skeg-operator/skeg/internal/render"
)

// fail makes an error the step's outcome, and returns how it is classed. A wait that has lasted too long becomes a failure.
func (a *action) fail(ctx context.Context, err error) release.Cause {
	if errors.Is(err, waiting.ErrResourceGoing) && a.request.Interruption != nil {
		// A resource that has only moved to another operator has not failed.
		err = cmp.Or(a.request.Interruption(), err)
	}
	failure := release.Failure{
		Cause:     causeOf(err),
		Rendering: a.renderFailed,
		Harmless:  len(a.hookRuns()) == 0 && len(a.result.Written) == 0,
		Advanced:  a.hasAdvanced(),
	}
	if blocked, ok := errors.AsType[*refusal.BlockedError](err); ok {
		failure.Blockers = blocked.Blockers
	}
	if failure.Cause == release.Transient && !errors.Is(err, kube.ErrInterrupted) {
		failure.Outage = a.isServerDown(ctx)
		if timeout := a.tools.Helm.Timeout; a.request.Attempts.Wait.Outlasts(timeout, failure, time.Now()) {
			failure.Cause = release.Refused
			err = fmt.Errorf("after waiting for %s (upgrade.hookTimeout, or --helm-timeout): %s", timeout, err.Error())
		}
	}
	a.result.Err = err
	a.result.Failure = failure
	return failure.Cause
}

// isServerDown asks the server for something that has no webhook and no part in the step.
func (a *action) isServerDown(ctx context.Context) bool {
	target := a.tools.Release
	_, err := target.Cluster.Operator.Yielding(a.tools.Yielder).Get(ctx, target.Resource)
	return kube.Transient(err)
}

// finish reports the end of an install, an upgrade or an uninstall. One that only has to wait has not ended.
func (a *action) finish(ctx context.Context, step release.Step, revision int, err error) (ended bool) {
	if err != nil && a.fail(ctx, err) == release.Transient {
		return false
	}
	a.tools.Reporter.Finished(step, revision, a.tools.Recipe, a.result.Err)
	return true
}

func is[E error](err error) bool {
	_, found := errors.AsType[E](err)
	return found
}

// causeOf sorts every error. It is waited out, or it is a refusal that may end by itself, or the release has a fault.
func causeOf(err error) release.Cause {
	blocked, _ := errors.AsType[*refusal.BlockedError](err)
	switch {
	case is[*render.LimitError](err):
		return release.LimitExceeded
	case waiting.Helps(err):
		return release.Transient
	case is[*render.ChartError](err), is[*refusal.InvalidError](err), errors.Is(err, helm.ErrTooLarge), errors.Is(err, object.ErrConfined),
		refusal.Of(err) == refusal.Invalid, blocked != nil && len(blocked.Blockers) > 0:
		return release.Invalid
	}
	return release.Refused
}
