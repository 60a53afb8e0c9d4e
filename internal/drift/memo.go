package drift

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/skeg-operator/skeg/internal/config"
	"github.com/skeg-operator/skeg/internal/jsonvalue"
	"github.com/skeg-operator/skeg/internal/object/fields"
	"github.com/skeg-operator/skeg/plugins/strategy"
)

// A memo is what a strategy keeps in an annotation of an object, such as the hashes of spec-hash. The
// protocol's field for it is called Record, but in the operator a record is always Helm's Secret.
const (
	// maxSpoiltMemos ends the attempts where it is the write itself that changes the object.
	maxSpoiltMemos = 2
	// timestampResolution is how long a timestamp may stay the same. A dry run that comes
	// sooner after the last write does not show it.
	timestampResolution = 1100 * time.Millisecond
)

var podTemplate = fields.Keys("spec", "template")

// hasInjectedPods reports whether admission has added to an object's pod template.
func hasInjectedPods(request strategy.Request) bool {
	return !jsonvalue.Equal(fields.Get(request.Candidate, podTemplate, nil), fields.Get(request.Desired, podTemplate, nil))
}

// keepMemo writes the strategy's memo, unless any write would change the object:
// a webhook that puts a timestamp on the pod template would turn bookkeeping into a rollout.
func (c *check) keepMemo(ctx context.Context, memo string) error {
	name := c.chain.description.memoAnnotation
	request := &c.request
	if name == "" || memo == "" || memo == request.Record || c.state.mode != config.Correct || c.results.spoiltMemos >= maxSpoiltMemos {
		return nil
	}
	if c.checker.Keys.AreTemporary() && request.Record != "" {
		return nil
	}
	if harmless, err := c.isMemoHarmless(ctx); !harmless {
		return err
	}
	if c.results.memoAfter.IsZero() && hasInjectedPods(*request) {
		c.results.memoAfter = time.Now().Add(timestampResolution)
	}
	if time.Now().Before(c.results.memoAfter) {
		return nil
	}
	// A memo says what was verified, so it is harmless on any other version, and the
	// write need not conflict with updates of the status.
	written, err := c.checker.Release.Annotate(ctx, c.held, name, memo)
	if err != nil {
		return fmt.Errorf("writing the annotation %s: %w", name, err)
	}
	stored, err := written.Decode()
	if err != nil {
		return err
	}
	if !jsonvalue.Equal(c.pair.View.Of(stored.Object), request.Live) {
		c.results.spoiltMemos++
		return errChanged
	}
	request.Record = memo
	c.results.spoiltMemos = 0
	c.advanceTo(written)
	return nil
}

// isMemoHarmless reports whether a write of the annotation would change nothing else.
func (c *check) isMemoHarmless(ctx context.Context) (bool, error) {
	request := c.request
	dryRuns := slices.DeleteFunc(slices.Clone(c.dryRuns), func(run *dryRunResult) bool { return run.basis != byRequest })
	if len(dryRuns) > 0 {
		return slices.ContainsFunc(dryRuns, func(run *dryRunResult) bool { return run.quiet }), nil
	}
	// With no pods to roll, the write is not worth a dry run if the object is new, or has no trace of a webhook.
	isNew := slices.ContainsFunc(c.dryRuns, func(run *dryRunResult) bool { return run.basis == byCreation })
	if fields.Get(request.Live, podTemplate, nil) == nil && (isNew || jsonvalue.Equal(request.Desired, request.Live)) {
		return true, nil
	}
	run, err := c.dryRun(ctx, request.Live)
	return err == nil && run.quiet, err
}
