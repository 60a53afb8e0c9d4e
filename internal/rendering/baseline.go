package rendering

import (
	"context"
	"errors"

	"github.com/skeg-operator/skeg/internal/apply/waiting"
	"github.com/skeg-operator/skeg/internal/baseline"
	"github.com/skeg-operator/skeg/internal/manifest"
	"github.com/skeg-operator/skeg/internal/mask"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/release"
	"github.com/skeg-operator/skeg/internal/render"
	"github.com/skeg-operator/skeg/internal/values"
)

// baseline renders the chart with none of the resource's values, once for each action. Nothing limits its lookups.
// If the chart does not render so, the result is empty.
func (r *Renderer) baseline(ctx context.Context, how Options) (*rendered, error) {
	if r.knownBaseline != nil {
		return r.knownBaseline, nil
	}
	own, err := values.OfVendor(r.Recipe, r.Resource.GetNamespace(), r.Resource.GetName())
	if err != nil {
		return nil, err
	}
	result, err := r.renderAside(ctx, how, own)
	if mustWait(err) {
		return nil, err
	}
	if err != nil {
		result = rendered{inputs: &release.Inputs{}}
	}
	r.knownBaseline = &result
	return r.knownBaseline, nil
}

// renderAside renders with other values, only to find out what the chart then does. Nothing is restored or reported.
func (r *Renderer) renderAside(ctx context.Context, how Options, other map[string]any) (rendered, error) {
	aside := *r
	aside.Values = other
	aside.Resource = r.Resource.DeepCopy()
	aside.Resource.Object["spec"] = map[string]any{}
	aside.Manifests = &manifest.Reader{Parser: r.Manifests.Parser, Masks: &mask.Set{}, Release: r.Release}
	aside.Namespaces = nil
	aside.reported = true
	return aside.renderOnce(ctx, Options{Revision: how.Revision, Install: how.Install, Helm: how.Helm, HiddenAPIs: how.HiddenAPIs}, false)
}

func mustWait(err error) bool {
	return waiting.Helps(err) || errors.Is(err, waiting.ErrResourceGoing)
}

// annotationsFromValues returns the IDs of the annotations in an output that would not count under `drift.locked`.
// They are noted whether or not that is set, since a policy may set it at any time.
func (r *Renderer) annotationsFromValues(ctx context.Context, how Options, output render.Output) ([]string, error) {
	// What cannot be parsed is reported when it is needed.
	documents, _ := r.Manifests.Parser.Documents(output.Manifest)
	if !baseline.SetsPolicy(object.ObjectsOf(documents)) {
		return nil, nil
	}
	given, err := r.baseline(ctx, how)
	if err != nil {
		return nil, err
	}
	baselineDocuments, _ := r.Manifests.Parser.Documents(given.output.Manifest)
	return baseline.NewChart(r.Recipe, baselineDocuments, r.Values).FromValues(documents), nil
}
