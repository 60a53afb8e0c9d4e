package reconcile

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/go-logr/logr"

	"github.com/skeg-operator/skeg/internal/backoff"
	"github.com/skeg-operator/skeg/internal/customresource"
	"github.com/skeg-operator/skeg/internal/engine"
	"github.com/skeg-operator/skeg/internal/helm"
	"github.com/skeg-operator/skeg/internal/jsonvalue"
	"github.com/skeg-operator/skeg/internal/pool"
	"github.com/skeg-operator/skeg/internal/status"
	"github.com/skeg-operator/skeg/internal/telemetry"
)

var postHookBackoff = backoff.Policy{First: time.Second, Max: 5 * time.Minute}

// extensions runs a hybrid operator's Go code for one resource, and shows its failures in the status.
type extensions struct {
	stages   map[engine.Stage][]engine.Extension
	helm     *helm.Extensions
	client   *customresource.Client
	reporter *telemetry.Reporter
	yielder  *pool.Yielder

	postHooks postHooks
}

// postHooks are the Go hooks that have failed after the last release, and are still to be tried again.
type postHooks struct {
	// failed has their errors by their indexes. It is nil until an action, or the stored status, has told of them.
	failed map[int]error
	tries  int
	next   time.Time
}

// run runs a stage's extensions until one fails, and stores what they have made of the status.
func (e *extensions) run(ctx context.Context, stage engine.Stage) error {
	if len(e.stages[stage]) == 0 && !e.isFailing(stage) {
		return nil
	}
	resource := e.client.Resource
	left := jsonvalue.Map(resource.Object, "status")
	var failure error
	for i, extension := range e.stages[stage] {
		given := customresource.WithVersion(resource, resource.GetResourceVersion(), map[string]any{}).DeepCopy()
		maps.Copy(jsonvalue.Map(given.Object, "status"), jsonvalue.Clone(left))
		err := e.call(ctx, func(ctx context.Context) error { return extension(ctx, given) })
		changed, malformed := jsonvalue.Normalize(jsonvalue.Map(given.Object, "status"))
		if malformed == nil {
			left = changed
		}
		if err := errors.Join(err, malformed); err != nil {
			// It is not wrapped: a conflict of the extension's own must not pass for one on the resource.
			failure = fmt.Errorf("extension %d of %s: %s", i+1, stage, err.Error())
			break
		}
	}
	err := e.report(ctx, stage, failure, func(editor *status.Editor) { editor.Extend(left) })
	return errors.Join(failure, err)
}

// isFailing reports whether the status shows a failure of a stage.
func (e *extensions) isFailing(stage engine.Stage) bool {
	return e.client.Status.FailedStage() == string(stage)
}

// call keeps a slow or panicking extension from holding up any other resource.
func (e *extensions) call(ctx context.Context, extension func(context.Context) error) (err error) {
	defer e.yielder.IfSlow()()
	ctx, cancel := context.WithTimeout(logr.NewContext(ctx, e.reporter.Logger), e.helm.Timeout)
	defer cancel()
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("it panicked: %v", cause)
		}
	}()
	return extension(ctx)
}

// report stores how a stage went, with any other edit of the status. A new failure also gets an event.
func (e *extensions) report(ctx context.Context, stage engine.Stage, failure error, edit func(*status.Editor)) error {
	isNew := false
	err := e.client.EditStatus(ctx, func(editor *status.Editor) {
		edit(editor)
		isNew = editor.DescribeExtension(string(stage), failure)
	})
	if err == nil && isNew {
		e.reporter.Warn(status.ExtensionFailed, failure.Error())
	}
	return err
}

// noteFailedHooks takes the errors of the post hooks that an action has run. They are nil if it has run none.
func (e *extensions) noteFailedHooks(failed map[int]error) {
	if failed != nil {
		e.postHooks = postHooks{failed: failed}
	}
}

// afterRelease reports the post hooks that have failed and, if the release is settled, runs what follows it.
// It returns when to try a hook again.
func (e *extensions) afterRelease(ctx context.Context, tools *engine.Tools, settled bool) (time.Time, error) {
	p := &e.postHooks
	// After a restart, the status says that some had failed, and nothing says which.
	inherited := p.failed == nil && e.isFailing(engine.PostHook)
	due := len(p.failed) > 0 && p.tries > 0 && !e.client.Now.Before(p.next)
	if settled && (inherited || due) {
		if err := e.retryPostHooks(ctx, tools.Store); err != nil {
			return time.Time{}, err
		}
	}
	// What an action has found is reported at once, and what a retry has only while the release is settled.
	if p.failed != nil && (settled || p.tries == 0) {
		if err := e.reportPostHooks(ctx); err != nil {
			return time.Time{}, err
		}
	}
	switch {
	case !settled:
		return time.Time{}, nil
	case len(p.failed) > 0:
		return p.next, nil
	}
	return time.Time{}, e.run(ctx, engine.After)
}

// retryPostHooks runs the hooks that have failed or, if that is not known, all of them.
func (e *extensions) retryPostHooks(ctx context.Context, store *helm.Store) error {
	stored, err := store.Read(ctx)
	if err != nil || stored.Deployed == nil {
		return err
	}
	return e.call(ctx, func(context.Context) error {
		only := slices.Collect(maps.Keys(e.postHooks.failed))
		e.postHooks.failed = e.helm.After(e.reporter.Logger, e.client.Resource, stored.Deployed, only)
		return nil
	})
}

// reportPostHooks puts the hooks' failures into the status, or takes them out. A new failure is logged, and sets the next try.
func (e *extensions) reportPostHooks(ctx context.Context) error {
	p, now := &e.postHooks, e.client.Now
	var failure error
	for _, i := range slices.Sorted(maps.Keys(p.failed)) {
		failure = errors.Join(failure, fmt.Errorf("post hook %d: %w", i+1, p.failed[i]))
	}
	if failure == nil && !e.isFailing(engine.PostHook) {
		return nil
	}
	if failure != nil && !now.Before(p.next) {
		p.tries++
		p.next = now.Add(postHookBackoff.After(p.tries))
		e.reporter.Log("A hook after the release failed", failure)
	}
	return e.report(ctx, engine.PostHook, failure, func(*status.Editor) {})
}
