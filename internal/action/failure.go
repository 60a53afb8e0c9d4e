package action

import (
	"errors"

	"github.com/skeg-operator/skeg/internal/helm"
	"github.com/skeg-operator/skeg/internal/kube"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/refusal"
	"github.com/skeg-operator/skeg/internal/release"
	"github.com/skeg-operator/skeg/internal/render"
)

// maxTransientFailures is how many attempts in a row may end with a transient error after they have begun to write.
// Past that the error is not transient: something about this release makes the server fail.
const maxTransientFailures = 2

// classify says how the action has failed.
func (a *action) classify(err error) release.Failure {
	failure := failureOf(err, a.harmless, a.request.Attempts.Count)
	failure.Rendering = a.renderFailed
	return failure
}

// failureOf classifies an error. Harmless is set if no hook has run and no object has been written.
func failureOf(err error, harmless bool, earlierAttempts int) release.Failure {
	failure := release.Failure{Cause: causeOf(err), Harmless: harmless}
	if failure.Cause == release.Transient && !harmless && earlierAttempts >= maxTransientFailures {
		failure.Cause = release.Refused
	}
	if blocked, ok := errors.AsType[*refusal.BlockedError](err); ok {
		failure.Blockers = blocked.Blockers
	}
	return failure
}

func is[E error](err error) bool {
	_, found := errors.AsType[E](err)
	return found
}

func causeOf(err error) release.Cause {
	reason := refusal.Of(err)
	blocked, _ := errors.AsType[*refusal.BlockedError](err)
	switch {
	case is[*render.LimitError](err):
		return release.LimitExceeded
	case kube.Transient(err) && reason != refusal.WebhookDown:
		return release.Transient
	case is[*render.ChartError](err), is[*refusal.InvalidError](err), errors.Is(err, helm.ErrTooLarge), errors.Is(err, object.ErrConfined),
		reason == refusal.Invalid, blocked != nil && len(blocked.Blockers) > 0:
		return release.Invalid
	}
	return release.Refused
}
