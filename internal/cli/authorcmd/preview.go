package authorcmd

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/cli-runtime/pkg/resource"

	"github.com/skeg-operator/skeg/internal/baseline"
	"github.com/skeg-operator/skeg/internal/cli/show"
	"github.com/skeg-operator/skeg/internal/config"
	"github.com/skeg-operator/skeg/internal/object"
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
			show.Warnf(command, "%s: skipping %s of %s, which is not watched", info.Source, identify(object), object.GetAPIVersion())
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
	// refusals say which objects the operator would not allow where they are.
	refusals []error
}

// unknownValue stands in for a string that valuesFrom is sure to supply, so that a chart that requires it renders.
const unknownValue = "unknown"

func (s sample) values(r *recipe.Recipe) (map[string]any, error) {
	spec, err := values.OfResource(r, s.resource)
	if err != nil {
		return nil, err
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
	noted, err := p.notedOf(s.watch)
	if err != nil {
		return preview{}, err
	}
	namespace := s.resource.GetNamespace()
	renderWith := func(given map[string]any) (render.Preview, error) {
		return render.NewPreview(ctx, s.recipe, given, s.resource.GetName(), namespace, slices.Concat(apiVersions, noted.apiVersions)...)
	}
	rendered, err := renderWith(merged)
	if err != nil {
		return preview{}, err
	}
	given := sync.OnceValue(func() render.Preview {
		// These have just been merged with the resource's. A chart that does not render with them alone gives nothing.
		own, _ := values.OfVendor(s.recipe, namespace, s.resource.GetName())
		alone, _ := renderWith(own)
		return alone
	})
	result := preview{hooks: slices.Concat(rendered.Hooks, rendered.Tests), crds: rendered.CRDs}
	if !noted.isClusterScoped {
		result.refusals = misplaced(s, rendered, given)
	}
	var overruled []string
	if s.watch.Locked && baseline.SetsPolicy(rendered.Objects) {
		overruled = baseline.NewChart(s.recipe, given().Documents, merged).FromValues(rendered.Documents)
	}
	for _, o := range rendered.Objects {
		placed := baseline.Without(overruled, o, o)
		placed.SetNamespace(cmp.Or(o.GetNamespace(), namespace))
		if rendered.IsClusterScoped(o.GroupVersionKind()) {
			placed.SetNamespace("")
		}
		result.objects = append(result.objects, placed)
	}
	return result, nil
}

// misplaced returns the operator's refusal of each object that is outside the resource's namespace, and may not be.
func misplaced(s governed, rendered render.Preview, given func() render.Preview) []error {
	namespace := s.resource.GetNamespace()
	elsewhere := rendered.Elsewhere(namespace)
	var refusals []error
	if s.watch.Confine {
		for _, o := range slices.Concat(rendered.CRDs, rendered.Objects, rendered.Hooks) {
			if rendered.IsClusterScoped(o.GroupVersionKind()) || cmp.Or(o.GetNamespace(), namespace) != namespace {
				refusals = append(refusals, fmt.Errorf("%s %s is %w", o.GetKind(), o.GetName(), object.ErrConfined))
			}
		}
	}
	if len(elsewhere) == 0 || baseline.NamespacesFor(s.watch, s.resource) == nil {
		return refusals
	}
	created := baseline.NamespacesIn(slices.Concat(rendered.Objects, rendered.Hooks))
	for _, ref := range baseline.RefusedAtInstall(elsewhere, given().Elsewhere(namespace), created, s.watch.AllowNamespaces) {
		refusals = append(refusals, baseline.Refusal(ref, baseline.UseOf(ref, false)))
	}
	return refusals
}
