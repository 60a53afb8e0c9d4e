package drift

import (
	"context"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/skeg-operator/skeg/internal/jsonvalue"
	"github.com/skeg-operator/skeg/internal/object/fields"
	"github.com/skeg-operator/skeg/internal/refusal"
	"github.com/skeg-operator/skeg/plugins/strategy"
)

// dryRunResult is the outcome of a dry run of one visible part of the object.
type dryRunResult struct {
	sent map[string]any
	// refusal is why the server will not have it. If it is nil, result is what the server would store.
	refusal error
	result  map[string]any
	// changes are the fields that writing sent would change, on its own account.
	changes []fields.Path
	// quiet is set if the write would change nothing at all.
	quiet bool
	basis basis
}

// basis is how the outcome of a dry run is known.
type basis int

const (
	// byRequest is a dry run that was really made.
	byRequest basis = iota
	// byCreation is the server's answer when it created the object. It does not show what an update would change.
	byCreation
	// byPrediction is that the server will answer as it last did. The repair's own write has to confirm it.
	byPrediction
)

func (run *dryRunResult) forStrategy() strategy.DryRun {
	if run.refusal != nil {
		return strategy.DryRun{Rejection: run.refusal.Error()}
	}
	return strategy.DryRun{Result: run.result}
}

// isVerdict tells a refusal of the object itself from an error that says nothing about it.
func isVerdict(err error) bool {
	return apierrors.IsInvalid(err) || refusal.Of(err) == refusal.DeniedAsImmutable
}

// try finds out what an update would do: from an earlier dry run, from the last accepted object, or else by a new dry run.
func (c *check) try(ctx context.Context, visible map[string]any) (*dryRunResult, error) {
	for _, earlier := range c.dryRuns {
		if jsonvalue.Equal(earlier.sent, visible) {
			return earlier, nil
		}
	}
	if run := c.recall(visible); run != nil {
		c.dryRuns = append(c.dryRuns, run)
		return run, nil
	}
	return c.dryRun(ctx, visible)
}

func (c *check) dryRun(ctx context.Context, visible map[string]any) (*dryRunResult, error) {
	run := &dryRunResult{sent: visible}
	result, err := c.checker.Release.DryRun(ctx, c.pair, visible)
	switch {
	case isVerdict(err):
		run.refusal = err
	case err != nil:
		return nil, err
	default:
		all := fields.Diff(c.request.Live, result, c.pair.View.Schema)
		run.quiet = len(all) == 0
		run.result = result
		run.changes, err = c.withoutNoise(ctx, visible, result, all)
		if err != nil {
			return nil, err
		}
		if len(run.changes) == 0 {
			run.result = c.request.Live
		}
	}
	c.dryRuns = append(c.dryRuns, run)
	return run, nil
}

// sameAt returns a test of whether two objects have the same value at a path.
func sameAt(a, b map[string]any, schema *strategy.Schema) func(fields.Path) bool {
	return func(path fields.Path) bool {
		return jsonvalue.Equal(fields.Get(a, path, schema), fields.Get(b, path, schema))
	}
}

// withoutNoise drops the changes that the server would make on any write: a
// timestamp, say, or a sidecar that a newer webhook injects. Repairing those would roll
// a workload for nothing, and a timestamp would do so for ever.
func (c *check) withoutNoise(ctx context.Context, sent, result map[string]any, changes []fields.Path) ([]fields.Path, error) {
	schema := c.pair.View.Schema
	live := c.request.Live
	// A value that the server took as it was sent is no noise, which settles the common case.
	if len(changes) == 0 || slices.ContainsFunc(changes, sameAt(sent, result, schema)) {
		return slices.DeleteFunc(changes, sameAt(sent, live, schema)), nil
	}
	control, err := c.checker.Release.DryRun(ctx, c.pair, live)
	if isVerdict(err) || err == nil && jsonvalue.Equal(control, live) {
		return changes, nil
	}
	if err != nil {
		return nil, err
	}
	// The control run lies between two identical runs, so whatever ticked shows in those.
	repeated, err := c.checker.Release.DryRun(ctx, c.pair, sent)
	if err != nil {
		return nil, err
	}
	volatile := fields.Diff(result, repeated, schema)
	return slices.DeleteFunc(fields.Diff(control, result, schema), func(path fields.Path) bool {
		return slices.ContainsFunc(volatile, func(noise fields.Path) bool { return fields.Within(path, noise) })
	}), nil
}
