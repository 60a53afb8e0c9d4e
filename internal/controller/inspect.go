package controller

import (
	"context"
	"errors"
	"fmt"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"

	"github.com/skeg-operator/skeg/internal/cluster"
	"github.com/skeg-operator/skeg/internal/drift"
	"github.com/skeg-operator/skeg/internal/mask"
	"github.com/skeg-operator/skeg/internal/release"
	"github.com/skeg-operator/skeg/internal/watches"
)

// ErrNotDeployed means that a custom resource has no deployed release to compare with.
var ErrNotDeployed = errors.New("no release is deployed")

// Inspector checks releases with the operator's own engine, and stores nothing in the
// cluster: its only writes are dry runs. It is safe for concurrent use.
type Inspector struct {
	operator *operator
}

// NewInspector returns an inspector for the watches of a file. It makes no request.
func NewInspector(config *rest.Config, file *watches.File, strategyDirs []string) (*Inspector, error) {
	o, err := newOperator(config, file, Options{StrategyDirs: strategyDirs}, cluster.Options{NoWatches: true, Log: logr.Discard()})
	if err != nil {
		return nil, err
	}
	// Under a key of its own no record is trusted, so each object is verified.
	o.engine.Key = newKey()
	return &Inspector{operator: o}, nil
}

// Close ends the strategy programs.
func (i *Inspector) Close() {
	i.operator.close()
}

// Inspection is the state of one custom resource's release.
type Inspection struct {
	Revision int
	// UpgradeDue is set if the chart or the values are no longer those of the deployed
	// revision. The objects are compared with that revision all the same.
	UpgradeDue bool
	// Objects holds, for each strategy that was asked for, the verdict on every object
	// in the manifest's order. Secret values are masked, in Cause too; one that differs
	// reads "*** (before)" and "*** (after)".
	Objects map[string][]drift.Comparison
}

// Inspect checks the deployed release of a custom resource once for each of the named
// strategies. The name "" stands for the strategies that the watch and the chart pick.
func (i *Inspector) Inspect(ctx context.Context, watch *watches.Watch, resource *unstructured.Unstructured, strategies ...string) (*Inspection, error) {
	o, masks := i.operator, &mask.Set{}
	defer o.masks.Add(masks)()
	monitor := o.engine.NewMonitor(watch, masks, unobserved{}, func() {})
	defer monitor.Close()
	manager := release.NewManager(o.cluster, watch, release.Options{Key: o.engine.Key})
	state := manager.New(resource, masks, monitor, nil, func() {}).Observe(ctx, resource)
	switch {
	case state.Unknown != nil:
		return nil, errors.New(masks.Text(state.Unknown.Error()))
	case state.Deployed == nil && state.Blocked != nil:
		return nil, fmt.Errorf("%w: %s", ErrNotDeployed, masks.Text(state.Blocked.Error()))
	case state.Deployed == nil:
		return nil, ErrNotDeployed
	}
	inspection := &Inspection{Revision: state.Deployed.Revision, UpgradeDue: state.Next == release.Upgrade, Objects: map[string][]drift.Comparison{}}
	for _, name := range strategies {
		comparisons := monitor.Compare(ctx, name)
		for at := range comparisons {
			c := &comparisons[at]
			c.Cause = masks.Text(c.Cause)
			c.Live, c.Repaired = masks.Pair(c.Live, c.Repaired)
		}
		inspection.Objects[name] = comparisons
	}
	return inspection, ctx.Err()
}

type unobserved struct{}

func (unobserved) Checked(string, string)  {}
func (unobserved) Corrected(drift.Finding) {}
func (unobserved) Found(drift.Finding)     {}
