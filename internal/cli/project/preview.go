package project

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/skeg-operator/skeg/internal/baseline"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/recipe"
	"github.com/skeg-operator/skeg/internal/render"
	"github.com/skeg-operator/skeg/internal/values"
)

// Preview is what a chart renders with no cluster.
type Preview struct {
	// Objects have their namespaces filled in.
	Objects []*unstructured.Unstructured
	// Hooks and crds are installed, and never checked for drift.
	Hooks, Crds []*unstructured.Unstructured
	// Refusals say which objects the operator would not allow where they are.
	Refusals []error
}

// unknownValue stands in for a string that valuesFrom is sure to supply, so that a chart that requires it renders.
const unknownValue = "unknown"

// Values returns those that the resource would be rendered with.
func (s Sample) Values(r *recipe.Recipe) (map[string]any, error) {
	spec, err := values.OfResource(r, s.Resource)
	if err != nil {
		return nil, err
	}
	var sources []map[string]any
	for _, source := range s.Watch.ValuesFrom {
		if len(source.TargetPath) > 0 && !source.Optional {
			given := map[string]any{}
			if err := unstructured.SetNestedField(given, unknownValue, source.TargetPath...); err != nil {
				return nil, err
			}
			sources = append(sources, given)
		}
	}
	return values.Merge(r, spec, sources...)
}

// Render renders a resource with no cluster.
func (p *Project) Render(ctx context.Context, s Governed, apiVersions []string) (Preview, error) {
	merged, err := s.Values(s.Recipe)
	if err != nil {
		return Preview{}, err
	}
	noted, err := p.NotedOf(s.Watch)
	if err != nil {
		return Preview{}, err
	}
	namespace := s.Resource.GetNamespace()
	renderWith := func(given map[string]any) (render.Preview, error) {
		return render.NewPreview(ctx, s.Recipe, given, s.Resource.GetName(), namespace, slices.Concat(apiVersions, noted.APIVersions)...)
	}
	rendered, err := renderWith(merged)
	if err != nil {
		return Preview{}, err
	}
	given := sync.OnceValue(func() render.Preview {
		// These have just been merged with the resource's. A chart that does not render with them alone gives nothing.
		own, _ := values.OfVendor(s.Recipe, namespace, s.Resource.GetName())
		alone, _ := renderWith(own)
		return alone
	})
	result := Preview{Hooks: slices.Concat(rendered.Hooks, rendered.Tests), Crds: rendered.CRDs}
	if !noted.isClusterScoped {
		result.Refusals = misplaced(s, rendered, given)
	}
	var overruled []string
	if s.Watch.Locked && baseline.SetsPolicy(rendered.Objects) {
		overruled = baseline.NewChart(s.Recipe, given().Documents, merged).FromValues(rendered.Documents)
	}
	for _, o := range rendered.Objects {
		placed := baseline.Without(overruled, o, o)
		placed.SetNamespace(cmp.Or(o.GetNamespace(), namespace))
		if rendered.IsClusterScoped(o.GroupVersionKind()) {
			placed.SetNamespace("")
		}
		result.Objects = append(result.Objects, placed)
	}
	return result, nil
}

// misplaced returns the operator's refusal of each object that is outside the resource's namespace, and may not be.
func misplaced(s Governed, rendered render.Preview, given func() render.Preview) []error {
	namespace := s.Resource.GetNamespace()
	elsewhere := rendered.Elsewhere(namespace)
	var refusals []error
	if s.Watch.Confine {
		for _, o := range slices.Concat(rendered.CRDs, rendered.Objects, rendered.Hooks) {
			if rendered.IsClusterScoped(o.GroupVersionKind()) || cmp.Or(o.GetNamespace(), namespace) != namespace {
				refusals = append(refusals, fmt.Errorf("%s %s is %w", o.GetKind(), o.GetName(), object.ErrConfined))
			}
		}
	}
	if len(elsewhere) == 0 || baseline.NamespacesFor(s.Watch, s.Resource) == nil {
		return refusals
	}
	created := baseline.NamespacesIn(slices.Concat(rendered.Objects, rendered.Hooks))
	for _, ref := range baseline.RefusedAtInstall(elsewhere, given().Elsewhere(namespace), created, s.Watch.AllowNamespaces) {
		refusals = append(refusals, baseline.Refusal(ref, baseline.UseOf(ref, false)))
	}
	return refusals
}
