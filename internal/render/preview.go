package render

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/kustomize/kyaml/openapi"
	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/recipe"
)

// Preview is all that a first install would create.
type Preview struct {
	Objects, CRDs []*unstructured.Unstructured
	// Tests are the hooks that only `helm test` runs.
	Hooks, Tests []*unstructured.Unstructured
	// Documents are those that have the Objects.
	Documents []object.Document
}

// IsClusterScoped goes by tables and by the chart's own CRDs. Any other kind is taken to be namespaced.
func (p Preview) IsClusterScoped(kind schema.GroupVersionKind) bool {
	return IsBuiltInClusterScoped(kind) || object.DefinesClusterScoped(slices.Concat(p.CRDs, p.Objects, p.Hooks), kind.GroupKind())
}

// Elsewhere returns the addresses of the objects and hooks that are in another namespace than the release's.
func (p Preview) Elsewhere(namespace string) []object.Ref {
	var refs []object.Ref
	for _, o := range slices.Concat(p.Objects, p.Hooks) {
		if cmp.Or(o.GetNamespace(), namespace) != namespace && !p.IsClusterScoped(o.GroupVersionKind()) {
			refs = append(refs, object.Ref{Resource: object.Resource{GroupVersionKind: o.GroupVersionKind()}, Namespace: o.GetNamespace(), Name: o.GetName()})
		}
	}
	return refs
}

var previewer = sync.OnceValue(func() *Renderer { return New(Limits{}) })

// NewPreview renders a first install with no cluster. The chart sees a current Kubernetes with its
// stable APIs, plus apiVersions as in `helm template --api-versions`, and `lookup` finds nothing.
func NewPreview(ctx context.Context, r *recipe.Recipe, values map[string]any, name, namespace string, apiVersions ...string) (Preview, error) {
	return PreviewOf(ctx, r, PreviewInputs(values, name, namespace, apiVersions))
}

// PreviewInputs returns what [NewPreview] renders with.
func PreviewInputs(values map[string]any, name, namespace string, apiVersions []string) Inputs {
	capabilities := Capabilities{Version: "v1.37.0", Major: "1", Minor: "37", APIs: slices.Concat(stableAPIs(), apiVersions)}
	return Inputs{Values: values, Name: name, Namespace: namespace, Revision: 1, Install: true, Capabilities: capabilities}
}

// PreviewOf is [NewPreview] for any inputs.
func PreviewOf(ctx context.Context, r *recipe.Recipe, in Inputs) (Preview, error) {
	var preview Preview
	result, err := previewer().Render(ctx, Request{Recipe: r, Inputs: in})
	if err != nil {
		return preview, err
	}
	preview.Documents, err = object.Documents(result.Output.Manifest)
	if err != nil {
		return preview, err
	}
	preview.Objects = object.ObjectsOf(preview.Documents)
	for _, hook := range result.Output.Hooks {
		objects, err := object.Parse(hook.Manifest)
		switch {
		case err != nil:
			return preview, fmt.Errorf("%s: %w", hook.Path, err)
		case hook.IsTest():
			preview.Tests = append(preview.Tests, objects...)
		default:
			preview.Hooks = append(preview.Hooks, objects...)
		}
	}
	files, err := r.CRDs(in.Values)
	for _, file := range files {
		objects, err := file.Objects()
		if err != nil {
			return preview, err
		}
		preview.CRDs = append(preview.CRDs, objects...)
	}
	return preview, err
}

// stableAPIs stands in for a cluster. Helm's own list has every API that was ever removed.
var stableAPIs = sync.OnceValue(func() []string {
	names := []string{"apiregistration.k8s.io/v1", "apiregistration.k8s.io/v1/APIService", "apiextensions.k8s.io/v1", "apiextensions.k8s.io/v1/CustomResourceDefinition"}
	stable := regexp.MustCompile(`^v\d+$`)
	for _, version := range scheme.Scheme.PrioritizedVersionsAllGroups() {
		if !stable.MatchString(version.Version) {
			continue
		}
		names = append(names, version.String())
		for kind := range scheme.Scheme.KnownTypes(version) {
			names = append(names, version.String()+"/"+kind)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
})

// IsBuiltInClusterScoped reports whether a kind is known, with no cluster, to have no namespaces.
func IsBuiltInClusterScoped(kind schema.GroupVersionKind) bool {
	return clusterScopedGroups[kind.Group] || openapi.IsCertainlyClusterScoped(kyaml.TypeMeta{APIVersion: kind.GroupVersion().String(), Kind: kind.Kind})
}

// clusterScopedGroups have only cluster-scoped kinds, some of them newer than kustomize's table.
var clusterScopedGroups = map[string]bool{"admissionregistration.k8s.io": true, "flowcontrol.apiserver.k8s.io": true}
