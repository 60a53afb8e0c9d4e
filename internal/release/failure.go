package release

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/skeg-operator/skeg/internal/jsonvalue"
)

const (
	firstBackoff = 5 * time.Second
	maxBackoff   = 30 * time.Minute
	// maxUninstallBackoff is lower, since someone is waiting for the deletion.
	maxUninstallBackoff = time.Minute
)

// Failure is a step that went wrong.
type Failure struct {
	Step Step
	// Rendering is set if the step failed before it had a manifest.
	Rendering bool
	// Err may quote Secrets.
	Err error

	// attempt and inputs are what the step went by. When they change, the wait is over.
	attempt string
	inputs  *inputs
	delay   time.Duration
	retry   time.Time
}

// attemptDigest includes the annotations, as some of them say how to take a step.
func (r *Release) attemptDigest(resource *unstructured.Unstructured) string {
	digest, _ := jsonvalue.Digest([]any{r.wanted.digest, resource.GetAnnotations()})
	return digest
}

// conclude notes how an action ended.
func (r *Release) conclude(a *action, err error) {
	if err == nil {
		r.failure = nil
		return
	}
	failure := &Failure{
		Step: a.step, Rendering: !a.rendered.Load(), Err: err,
		attempt: r.attemptDigest(a.resource), inputs: a.inputs(), delay: firstBackoff,
	}
	limit := maxBackoff
	if a.step == Uninstall {
		limit = maxUninstallBackoff
	}
	if r.failure != nil && r.failure.attempt == failure.attempt {
		failure.delay = min(max(2*r.failure.delay, firstBackoff), limit)
	}
	failure.retry = time.Now().Add(failure.delay)
	r.failure = failure
}

// due reports whether it is time for a step.
func (r *Release) due(ctx context.Context, resource *unstructured.Unstructured, next Step) (bool, error) {
	if next == None {
		r.failure = nil
	}
	switch {
	case r.failure == nil:
		return next != None, nil
	case !time.Now().Before(r.failure.retry), r.failure.attempt != r.attemptDigest(resource):
		return true, nil
	}
	return r.changedSince(ctx, r.failure.inputs)
}
