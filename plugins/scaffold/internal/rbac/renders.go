package rbac

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"helm.sh/helm/v3/pkg/chartutil"

	"github.com/skeg-operator/skeg/internal/jsonvalue"
	"github.com/skeg-operator/skeg/internal/render"
	chartvalues "github.com/skeg-operator/skeg/internal/values"
)

// This file says which values a chart is rendered with.

// The namespaces of the two releases that each set of values is rendered for.
const (
	firstNamespace  = "first"
	secondNamespace = "second"
)

func (d *derivation) renderAll() (required *Values, err error) {
	d.reach.hasBaseline = false
	defaultsErr := d.add(d.fromFile(nil))
	d.reach.hasBaseline = true
	sampled := false
	for _, sample := range d.Samples {
		err := d.add(d.fromSample(sample))
		sampled = sampled || err == nil
		if err != nil {
			d.warn("the chart does not render with the sample %s, so the role may not cover that: version %s: %v", sample.Name, d.recipe.Version, err)
		}
	}
	if defaultsErr != nil && len(d.Values) == 0 && !sampled {
		return nil, fmt.Errorf("the chart does not render with its defaults, so its permissions are unknown; "+
			"give what it requires with --values: %w", defaultsErr)
	}
	// A file may only work with later ones, so its failure stands until a render includes it.
	var failures []error
	var merged map[string]any
	var names []string
	for i, values := range d.Values {
		merged, names = overlay(merged, values.Content), append(names, values.Name)
		working := &values
		if err := d.add(d.fromFile(values.Content)); err != nil {
			working, failures = nil, append(failures, fmt.Errorf("the chart does not render with %s: %w", values.Name, err))
		}
		if i > 0 && d.add(d.fromFile(merged)) == nil {
			working, failures = cmp.Or(working, &Values{Name: strings.Join(names, " and "), Content: merged}), nil
		}
		if defaultsErr != nil && required == nil {
			required = working
		}
	}
	return required, errors.Join(failures...)
}

// overlay merges as Helm merges values files: a null stays, to remove a default later.
func overlay(weak, strong map[string]any) map[string]any {
	return chartutil.MergeTables(jsonvalue.Clone(strong), jsonvalue.Clone(weak))
}

// source gives the values of a release that has some name.
type source func(name, namespace string) (map[string]any, error)

// fromFile puts a values file over what the recipe's `values` give with no spec.
func (d *derivation) fromFile(content map[string]any) source {
	return func(name, namespace string) (map[string]any, error) {
		m, err := d.recipe.Mapping()
		if m == nil || err != nil {
			return content, err
		}
		return overlay(m.WithNoSpec(namespace, name), content), nil
	}
}

func (d *derivation) fromSample(sample Sample) source {
	return func(name, namespace string) (map[string]any, error) {
		resource := sample.Resource.DeepCopy()
		resource.SetName(name)
		resource.SetNamespace(namespace)
		return chartvalues.OfResource(d.recipe, resource)
	}
}

// preview counts the chart's tests among its hooks if the operator runs them.
func (d *derivation) preview(from source, name, namespace string) (render.Preview, error) {
	values, err := from(name, namespace)
	if err == nil {
		values, err = chartvalues.Merge(d.recipe, values)
	}
	if err != nil {
		return render.Preview{}, err
	}
	preview, err := render.NewPreview(context.Background(), d.recipe, values, name, namespace, d.APIVersions...)
	if d.RunsTests {
		preview.Hooks = append(preview.Hooks, preview.Tests...)
	}
	return preview, err
}
