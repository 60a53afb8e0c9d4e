package drift

import (
	"context"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/skeg-operator/skeg/internal/cluster"
	"github.com/skeg-operator/skeg/internal/fields"
	"github.com/skeg-operator/skeg/plugins/strategy"
)

// trial is a dry run of one view of the object.
type trial struct {
	strategy.DryRun
	sent map[string]any
	// changes are the fields that writing sent would change, on its own account.
	changes []fields.Path
	// quiet is set if the write would change nothing at all.
	quiet bool
}

// try dry-runs an update, unless this check already has.
func (c *check) try(ctx context.Context, view map[string]any) (*trial, error) {
	for _, earlier := range c.trials {
		if strategy.Equal(earlier.sent, view) {
			return earlier, nil
		}
	}
	t := &trial{sent: view}
	result, err := c.dryRun(ctx, view)
	switch {
	case apierrors.IsInvalid(err):
		t.Rejection = err.Error()
	case err != nil:
		return nil, err
	default:
		all := fields.Diff(c.request.Live, result, c.pair.schema)
		if t.changes, err = c.withoutNoise(ctx, view, result, all); err != nil {
			return nil, err
		}
		if t.quiet, t.Result = len(all) == 0, result; len(t.changes) == 0 {
			t.Result = c.request.Live
		}
	}
	c.trials = append(c.trials, t)
	return t, nil
}

// versioning says whether a resource's dry runs carry a resource version.
type versioning int

const (
	// unversioned is for a resource whose dry runs have conflicted. Their verdict is about
	// the snapshot anyway, and a new object would conflict with each update of its status.
	unversioned versioning = iota + 1
	// versionRequired is for one that has refused a dry run without.
	versionRequired
)

func (c *check) dryRun(ctx context.Context, view map[string]any) (map[string]any, error) {
	object := c.pair.whole(view)
	known, _ := c.engine.versionings.Load(c.ref.Resource)
	if known == unversioned {
		unstructured.RemoveNestedField(object, "metadata", "resourceVersion")
	}
	response, err := c.engine.Cluster.Update(ctx, c.ref, object, cluster.DryRun)
	switch {
	case known == nil && apierrors.IsConflict(err):
		c.engine.versionings.LoadOrStore(c.ref.Resource, unversioned)
	case known == unversioned && err != nil:
		if strings.Contains(err.Error(), "resourceVersion") {
			c.engine.versionings.Store(c.ref.Resource, versionRequired)
		}
		// Any other refusal may be about a newer object: a claim that has been bound since, say.
		response, err = c.engine.Cluster.Update(ctx, c.ref, c.pair.whole(view), cluster.DryRun)
	}
	if err != nil {
		return nil, err
	}
	stored, _, err := response.Decode()
	return c.pair.view(stored), err
}

// withoutNoise drops the changes that the server would make on any write: a time
// stamp, say, or a sidecar that a newer webhook injects. Repairing those would roll
// a workload for nothing, and a stamp would do so for ever.
func (c *check) withoutNoise(ctx context.Context, sent, result map[string]any, changes []fields.Path) ([]fields.Path, error) {
	schema, live := c.pair.schema, c.request.Live
	sameAt := func(a, b map[string]any) func(fields.Path) bool {
		return func(path fields.Path) bool {
			return strategy.Equal(fields.Get(a, path, schema), fields.Get(b, path, schema))
		}
	}
	// A value that the server took as it was sent is no noise, which settles the common case.
	if len(changes) == 0 || slices.ContainsFunc(changes, sameAt(sent, result)) {
		return slices.DeleteFunc(changes, sameAt(sent, live)), nil
	}
	control, err := c.dryRun(ctx, live)
	if apierrors.IsInvalid(err) || err == nil && strategy.Equal(control, live) {
		return changes, nil
	}
	if err != nil {
		return nil, err
	}
	// The control run lies between two identical runs, so whatever ticked shows in those.
	repeated, err := c.dryRun(ctx, sent)
	if err != nil {
		return nil, err
	}
	volatile := fields.Diff(result, repeated, schema)
	return slices.DeleteFunc(fields.Diff(control, result, schema), func(path fields.Path) bool {
		return slices.ContainsFunc(volatile, func(noise fields.Path) bool { return fields.Within(path, noise) })
	}), nil
}
