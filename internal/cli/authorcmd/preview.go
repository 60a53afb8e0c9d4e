package authorcmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/cli-runtime/pkg/resource"
	"sigs.k8s.io/yaml"

	"github.com/skeg-operator/skeg/internal/config"
	"github.com/skeg-operator/skeg/internal/recipe"
	"github.com/skeg-operator/skeg/internal/render"
	"github.com/skeg-operator/skeg/internal/values"
)

// samples is the flags that say which custom resources to render with no cluster.
type samples struct {
	files       []string
	namespace   string
	apiVersions []string
}

func (s *samples) addFlags(command *cobra.Command, usage string) {
	addFileFlag(command, &s.files, usage)
	command.Flags().StringVarP(&s.namespace, "namespace", "n", "default", "namespace of a custom resource that names none")
	s.addAPIFlag(command)
}

func (s *samples) addAPIFlag(command *cobra.Command) {
	command.Flags().StringSliceVar(&s.apiVersions, "api-versions", nil,
		"APIs that the chart is to find in .Capabilities, such as monitoring.coreos.com/v1, beside those in a PROJECT file next to the watches file")
}

func addFileFlag(command *cobra.Command, files *[]string, usage string) {
	command.Flags().StringArrayVarP(files, "filename", "f", nil, usage+"; a file, a directory, or - for standard input; can be repeated")
	cobra.CheckErr(command.MarkFlagFilename("filename", "yaml", "yml", "json"))
}

// sample is a custom resource with its watch.
type sample struct {
	watch    *config.Watch
	resource *unstructured.Unstructured
}

const exampleName = "example"

// blank returns a resource with no spec, which renders the chart's defaults.
func (s *samples) blank(watch *config.Watch) sample {
	blank := &unstructured.Unstructured{}
	blank.SetGroupVersionKind(watch.GVK)
	blank.SetName(exampleName)
	blank.SetNamespace(s.namespace)
	return sample{watch, blank}
}

// read returns the watched resources in the files. Other objects may be there too, as they are for kubectl apply.
func (s *samples) read(command *cobra.Command, all []config.Watch) ([]sample, error) {
	if len(s.files) == 0 {
		return nil, nil
	}
	infos, err := resource.NewLocalBuilder().Unstructured().FilenameParam(false, &resource.FilenameOptions{Filenames: withoutKustomizations(s.files)}).Flatten().Do().Infos()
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

// withoutKustomizations lists the manifests of each directory among some paths. A project's samples come with a kustomization, which is none.
func withoutKustomizations(paths []string) []string {
	var files []string
	for _, path := range paths {
		// What is no directory is left for the reader to judge.
		entries, _ := os.ReadDir(path)
		listed := len(files)
		for _, entry := range entries {
			name := entry.Name()
			if slices.Contains(resource.FileExtensions, filepath.Ext(name)) && !strings.HasPrefix(strings.ToLower(name), "kustomization.") {
				files = append(files, filepath.Join(path, name))
			}
		}
		if len(files) == listed {
			files = append(files, path)
		}
	}
	return files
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

func (p *project) render(ctx context.Context, s governed, apiVersions []string) (preview, error) {
	merged, err := s.values(s.recipe)
	if err != nil {
		return preview{}, err
	}
	remembered, err := p.rememberedAPIs(s.watch)
	if err != nil {
		return preview{}, err
	}
	rendered, err := render.NewPreview(ctx, s.recipe, merged, s.resource.GetName(), s.resource.GetNamespace(), slices.Concat(apiVersions, remembered)...)
	if err != nil {
		return preview{}, err
	}
	result := preview{objects: rendered.Objects, hooks: slices.Concat(rendered.Hooks, rendered.Tests), crds: rendered.CRDs}
	result.fillNamespaces(s.resource.GetNamespace())
	return result, nil
}

// rememberedAPIs returns the --api-versions that skeg-sdk has noted in the PROJECT beside the watches file, for the kinds of a watch's group.
func (p *project) rememberedAPIs(watch *config.Watch) ([]string, error) {
	file := filepath.Join(filepath.Dir(p.watchesFile), "PROJECT")
	text, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var noted struct {
		Plugins struct {
			Skeg struct {
				Renders map[string]struct {
					APIVersions []string `json:"apiVersions"`
				} `json:"rbac"`
			} `json:"skeg.dev/v1"`
		} `json:"plugins"`
	}
	if err := cmp.Or(err, yaml.Unmarshal(text, &noted)); err != nil {
		return nil, fmt.Errorf("reading %s: %w", file, err)
	}
	var apiVersions []string
	for crd, renders := range noted.Plugins.Skeg.Renders {
		if schema.ParseGroupResource(crd).Group == watch.GVK.Group {
			apiVersions = append(apiVersions, renders.APIVersions...)
		}
	}
	return apiVersions, nil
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
		case defined[kind], render.IsBuiltInClusterScoped(object.GroupVersionKind()):
			object.SetNamespace("")
		case object.GetNamespace() == "":
			object.SetNamespace(namespace)
		}
	}
}
