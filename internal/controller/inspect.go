package controller

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"

	"github.com/skeg-operator/skeg/internal/config"
	"github.com/skeg-operator/skeg/internal/drift"
	"github.com/skeg-operator/skeg/internal/lookup"
	"github.com/skeg-operator/skeg/internal/mask"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/recipe"
	"github.com/skeg-operator/skeg/internal/values"
)

// ErrNotDeployed means that a custom resource has no deployed release to compare with.
var ErrNotDeployed = errors.New("no release is deployed")

// Inspector checks releases with the operator's own engine, and stores nothing in the
// cluster: its only writes are dry runs. It is safe for concurrent use.
type Inspector struct {
	operator *operator
	book     recipe.Book
}

// NewInspector returns an inspector for the watches whose recipes are in a book. It makes no request.
func NewInspector(access *rest.Config, book recipe.Book, strategyDirs []string) (*Inspector, error) {
	o, err := newOperator(access, book, Options{StrategyDirs: strategyDirs}, logr.Discard(), false)
	if err != nil {
		return nil, err
	}
	// Under a key of its own no memo is trusted, so each object is verified.
	o.key = hashKey{secret: newKey()}
	return &Inspector{operator: o, book: book}, nil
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
func (i *Inspector) Inspect(ctx context.Context, watch *config.Watch, resource *unstructured.Unstructured, strategies ...string) (*Inspection, error) {
	masks := &mask.Set{}
	defer i.operator.masks.Add(masks)()
	inspection, err := i.inspect(ctx, *watch, resource, masks, strategies)
	if err != nil && !errors.Is(err, ErrNotDeployed) {
		return nil, errors.New(masks.Text(err.Error()))
	}
	return inspection, err
}

func (i *Inspector) inspect(ctx context.Context, watch config.Watch, resource *unstructured.Unstructured, masks *mask.Set, strategies []string) (*Inspection, error) {
	// Whoever inspects does so with their own permissions.
	watch.ServiceAccountName = ""
	served, err := i.operator.cluster.Discovery.Resource(watch.GVK)
	if err != nil {
		return nil, err
	}
	ref := object.Ref{Resource: served, Namespace: resource.GetNamespace(), Name: resource.GetName()}
	t, err := i.operator.newTools(ctx, subject{watch: &watch, recipe: i.book[watch.GVK], ref: ref, resource: resource}, masks, unobserved{}, nil)
	if err != nil {
		return nil, err
	}
	records, err := t.store.Read(ctx)
	switch {
	case err != nil:
		return nil, err
	case records.Foreign != "":
		return nil, fmt.Errorf("%w: %s", ErrNotDeployed, records.Foreign)
	case records.Deployed == nil:
		return nil, ErrNotDeployed
	}
	revision := records.Deployed.Revision
	// Reading the values, and then what the chart looks up, is also what masks them.
	wanted, unusable := t.values.Read(ctx, resource)
	current := unusable == nil && values.Digest(wanted) == revision.Values
	documents, err := object.Documents(records.Deployed.Output.Manifest)
	if err != nil {
		return nil, err
	}
	desired, err := t.desired(resource, records.Deployed, documents, current)
	if err != nil {
		return nil, err
	}
	if _, err := lookup.NewFollower(t.lookups, nil, t.job.Recipe.Mentions, func() {}).Refresh(ctx, time.Now(), nil, revision.Inputs); err != nil {
		return nil, err
	}
	inspection := &Inspection{Revision: revision.Number, UpgradeDue: unusable == nil && (!current || !revision.SameChart), Objects: map[string][]drift.Comparison{}}
	for _, name := range strategies {
		comparisons := t.checker.Compare(ctx, desired, name)
		for at := range comparisons {
			c := &comparisons[at]
			c.Finding.Cause = masks.Text(c.Finding.Cause)
			c.Live, c.Repaired = masks.Pair(c.Live, c.Repaired)
		}
		inspection.Objects[name] = comparisons
	}
	return inspection, ctx.Err()
}

// unobserved hears the checks of an inspection.
type unobserved struct{}

func (unobserved) Busy(int)                {}
func (unobserved) Checked(string, string)  {}
func (unobserved) Corrected(drift.Finding) {}
func (unobserved) Found(drift.Finding)     {}
