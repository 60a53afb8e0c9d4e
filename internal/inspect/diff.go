package inspect

import (
	"context"
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/skeg-operator/skeg/internal/config"
	"github.com/skeg-operator/skeg/internal/drift"
	"github.com/skeg-operator/skeg/internal/mask"
	"github.com/skeg-operator/skeg/internal/values"
)

// ErrNotDeployed means that a custom resource has no deployed release to compare with.
var ErrNotDeployed = errors.New("no release is deployed")

// Diff is the state of one custom resource's release.
type Diff struct {
	Revision int
	// UpgradeDue is set if the chart or the values are no longer those of the deployed
	// revision. The objects are compared with that revision all the same.
	UpgradeDue bool
	// Objects holds, for each strategy that was asked for, the verdict on every object
	// in the manifest's order. Secret values are masked, in Cause too; one that differs
	// reads "*** (before)" and "*** (after)".
	Objects map[string][]drift.Comparison
}

// Diff checks the deployed release of a custom resource once for each of the named
// strategies. The name "" stands for the strategies that the watch and the chart pick.
func (i *Inspector) Diff(ctx context.Context, watch *config.Watch, resource *unstructured.Unstructured, strategies ...string) (*Diff, error) {
	masks := &mask.Set{}
	defer i.engine.Masks.Add(masks)()
	diff, err := i.diff(ctx, watch, resource, masks, strategies)
	if err != nil && !errors.Is(err, ErrNotDeployed) {
		return nil, errors.New(masks.Text(err.Error()))
	}
	return diff, err
}

func (i *Inspector) diff(ctx context.Context, watch *config.Watch, resource *unstructured.Unstructured, masks *mask.Set, strategies []string) (*Diff, error) {
	v, err := i.view(ctx, watch, resource, masks)
	switch {
	case err != nil:
		return nil, err
	case v.records.Foreign != "":
		return nil, fmt.Errorf("%w: %s", ErrNotDeployed, v.records.Foreign)
	case v.records.Deployed == nil:
		return nil, ErrNotDeployed
	}
	revision := v.records.Deployed.Revision
	// Reading the values, and then what the chart looks up, is also what masks them.
	wanted, unusable := v.tools.Values.Read(ctx, resource)
	current := unusable == nil && values.Digest(wanted) == revision.Values
	objects, err := v.deployedObjects(current)
	if err != nil {
		return nil, err
	}
	if _, err := v.lookupChange(ctx); err != nil {
		return nil, err
	}
	diff := &Diff{
		Revision: revision.Number, UpgradeDue: unusable == nil && !v.target.Queued && (!current || !revision.SameChart), Objects: map[string][]drift.Comparison{},
	}
	desired := drift.NewDesired(objects, v.tools.Watch, revision.Inputs)
	for _, name := range strategies {
		comparisons := v.tools.Checker.Compare(ctx, desired, drift.ResourceOf(resource), name)
		for at := range comparisons {
			c := &comparisons[at]
			c.Finding.Cause, c.Finding.Remark = masks.Text(c.Finding.Cause), masks.Text(c.Finding.Remark)
			if c.Tolerance != nil {
				c.Tolerance.Reason = masks.Text(c.Tolerance.Reason)
			}
			for i, change := range c.Changes {
				c.Changes[i].Path = masks.Text(change.Path)
			}
			c.Live, c.Repaired = masks.Pair(c.Live, c.Repaired)
		}
		diff.Objects[name] = comparisons
	}
	return diff, ctx.Err()
}
