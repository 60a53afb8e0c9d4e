package rendering

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/release"
	"github.com/skeg-operator/skeg/internal/render"
)

// Comparison is a fresh render, and how some stored objects compare with it.
type Comparison struct {
	Output  render.Output
	Inputs  *release.Inputs
	Renders object.Renders
	// Given tells for each stored object whether the render has it. Lacking is set if the render has an object that the stored ones lack.
	Given   []bool
	Lacking bool
}

// Matches reports whether the render has just the stored objects, up to what is random.
func (c *Comparison) Matches() bool {
	return !c.Lacking && !slices.Contains(c.Given, false)
}

// Compare tells whether the chart still renders some stored objects. It never returns nil, so that the Inputs are known after an error too.
//
// Objects that v0.2.0 has rendered with nulls in the values count as the same, so that this difference alone never causes an upgrade.
func (r *Renderer) Compare(ctx context.Context, how Options, stored []*unstructured.Unstructured) (*Comparison, error) {
	c, err := r.compare(ctx, how, stored)
	if settles(c, err, stored) || !r.Recipe.DropsNulls(r.Values) {
		return c, err
	}
	how.keepNulls = true
	if withNulls, err := r.compare(ctx, how, stored); settles(withNulls, err, stored) {
		return withNulls, err
	}
	return c, err
}

// settles reports whether the outcome of a comparison stands, however nulls are treated.
func settles(c *Comparison, err error, stored []*unstructured.Unstructured) bool {
	if err != nil {
		return !isChartError(err)
	}
	return !c.Renders.Differ(stored)
}

// compare renders once or, if that differs from the stored objects, twice.
func (r *Renderer) compare(ctx context.Context, how Options, stored []*unstructured.Unstructured) (*Comparison, error) {
	output, inputs, err := r.Render(ctx, how)
	c := &Comparison{Output: output, Inputs: inputs}
	if err != nil {
		return c, err
	}
	first, err := r.objectsToCompare(how, "manifest", output)
	if err != nil {
		return c, err
	}
	c.Renders = object.Renders{First: first, Second: first}
	c.Given, c.Lacking = c.Renders.Match(stored)
	if c.Matches() {
		return c, nil
	}
	c.Renders, err = r.RenderTwin(ctx, how, first)
	c.Given, c.Lacking = c.Renders.Match(stored)
	return c, err
}

// objectsToCompare returns those objects of an output that are to be compared.
func (r *Renderer) objectsToCompare(how Options, origin string, output render.Output) ([]*unstructured.Unstructured, error) {
	objects, err := r.Manifests.Parse(origin, output.Manifest)
	if err != nil || !how.ComparesHooks {
		return objects, err
	}
	return r.Manifests.ObjectsIn(output), nil
}
