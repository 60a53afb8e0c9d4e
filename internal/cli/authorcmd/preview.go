package authorcmd

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/cli-runtime/pkg/resource"
	"sigs.k8s.io/kustomize/kyaml/openapi"
	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/skeg-operator/skeg/internal/config"
	"github.com/skeg-operator/skeg/internal/recipe"
	"github.com/skeg-operator/skeg/internal/render"
	"github.com/skeg-operator/skeg/internal/values"
)

// samples is the flags that say which custom resources to render with no cluster.
type samples struct {
	files     []string
	namespace string
}

func (s *samples) addFlags(command *cobra.Command, usage string) {
	command.Flags().StringArrayVarP(&s.files, "filename", "f", nil, usage+"; - is standard input; can be repeated")
	command.Flags().StringVarP(&s.namespace, "namespace", "n", "default", "namespace of a custom resource that names none")
	cobra.CheckErr(command.MarkFlagFilename("filename", "yaml", "yml", "json"))
}

// sample is a custom resource with its watch.
type sample struct {
	watch    *config.Watch
	resource *unstructured.Unstructured
}

// blank returns a resource with no spec, which renders the chart's defaults.
func (s *samples) blank(watch *config.Watch) sample {
	blank := &unstructured.Unstructured{}
	blank.SetGroupVersionKind(watch.GVK)
	blank.SetName("example")
	blank.SetNamespace(s.namespace)
	return sample{watch, blank}
}

// read returns the watched resources in the files. Other objects may be there too, as they are for kubectl apply.
func (s *samples) read(command *cobra.Command, all []config.Watch) ([]sample, error) {
	if len(s.files) == 0 {
		return nil, nil
	}
	infos, err := resource.NewLocalBuilder().Unstructured().FilenameParam(false, &resource.FilenameOptions{Filenames: s.files}).Flatten().Do().Infos()
	if err != nil {
		return nil, err
	}
	var found []sample
	for _, info := range infos {
		object, ok := info.Object.(*unstructured.Unstructured)
		if !ok {
			continue
		}
		watch := watchOf(all, object.GroupVersionKind())
		if watch == nil {
			warnf(command, "%s: skipping %s of %s, which is not watched", info.Source, identify(object), object.GetAPIVersion())
			continue
		}
		if object.GetName() == "" {
			return nil, fmt.Errorf("%s: the %s has no metadata.name", info.Source, object.GetKind())
		}
		if object.GetNamespace() == "" {
			object.SetNamespace(s.namespace)
		}
		found = append(found, sample{watch, object})
	}
	if len(found) == 0 {
		return nil, fmt.Errorf("no watched custom resource is in %s; %s", strings.Join(s.files, ", "), watchedKinds(all))
	}
	return found, nil
}

func watchOf(all []config.Watch, gvk schema.GroupVersionKind) *config.Watch {
	for i := range all {
		if all[i].GVK == gvk {
			return &all[i]
		}
	}
	return nil
}

func watchedKinds(all []config.Watch) string {
	if len(all) == 0 {
		return "the watches file is empty"
	}
	kinds := make([]string, len(all))
	for i, watch := range all {
		kinds[i] = fmt.Sprintf("%s (%s)", watch.GVK.Kind, watch.GVK.GroupVersion())
	}
	return "the watches file has " + strings.Join(kinds, ", ")
}

func identify(object *unstructured.Unstructured) identity {
	return identity{object.GetAPIVersion(), object.GetKind(), object.GetNamespace(), object.GetName()}
}

// preview is what a chart renders with no cluster.
type preview struct {
	// objects have their namespaces filled in.
	objects []*unstructured.Unstructured
	// hooks and crds are installed, and never checked for drift.
	hooks, crds []*unstructured.Unstructured
}

// unknownValue stands in for a string that valuesFrom is sure to supply, so that a chart that requires it renders.
const unknownValue = "unknown"

func (s sample) values(r *recipe.Recipe) (map[string]any, error) {
	spec, isMap := s.resource.Object["spec"].(map[string]any)
	if !isMap && s.resource.Object["spec"] != nil {
		return nil, errors.New("its spec is not a map")
	}
	var sources []map[string]any
	for _, source := range s.watch.ValuesFrom {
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

func (s sample) render(ctx context.Context, r *recipe.Recipe) (preview, error) {
	merged, err := s.values(r)
	if err != nil {
		return preview{}, err
	}
	rendered, err := render.NewPreview(ctx, r, merged, s.resource.GetName(), s.resource.GetNamespace())
	if err != nil {
		return preview{}, err
	}
	result := preview{objects: rendered.Objects, hooks: slices.Concat(rendered.Hooks, rendered.Tests), crds: rendered.Definitions}
	result.fillNamespaces(s.resource.GetNamespace())
	return result, nil
}

// fillNamespaces does from tables what the operator does by discovery. A kind that
// is neither built in nor defined by the chart is taken to be namespaced.
func (p preview) fillNamespaces(namespace string) {
	defined := map[schema.GroupKind]bool{}
	for _, objects := range [][]*unstructured.Unstructured{p.crds, p.objects} {
		for _, object := range objects {
			if scope, _, _ := unstructured.NestedString(object.Object, "spec", "scope"); scope == "Cluster" {
				group, _, _ := unstructured.NestedString(object.Object, "spec", "group")
				kind, _, _ := unstructured.NestedString(object.Object, "spec", "names", "kind")
				defined[schema.GroupKind{Group: group, Kind: kind}] = true
			}
		}
	}
	for _, object := range p.objects {
		kind := object.GroupVersionKind().GroupKind()
		switch {
		case defined[kind], clusterScopedGroups[kind.Group],
			openapi.IsCertainlyClusterScoped(kyaml.TypeMeta{APIVersion: object.GetAPIVersion(), Kind: kind.Kind}):
			object.SetNamespace("")
		case object.GetNamespace() == "":
			object.SetNamespace(namespace)
		}
	}
}

// clusterScopedGroups have only cluster-scoped kinds, some of them newer than kustomize's table.
var clusterScopedGroups = map[string]bool{"admissionregistration.k8s.io": true, "flowcontrol.apiserver.k8s.io": true}
