package project

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/cli-runtime/pkg/resource"

	"github.com/skeg-operator/skeg/internal/cli/show"
	"github.com/skeg-operator/skeg/internal/config"
)

// Samples is the flags that say which custom resources to render with no cluster.
type Samples struct {
	Files       []string
	Namespace   string
	APIVersions []string
}

// AddFlags adds -f, with a usage text, and -n and --api-versions.
func (s *Samples) AddFlags(command *cobra.Command, usage string) {
	AddFileFlag(command, &s.Files, usage)
	command.Flags().StringVarP(&s.Namespace, "namespace", "n", "default", "namespace of a custom resource that names none")
	s.AddAPIFlag(command)
}

// AddAPIFlag adds --api-versions.
func (s *Samples) AddAPIFlag(command *cobra.Command) {
	command.Flags().StringSliceVar(&s.APIVersions, "api-versions", nil,
		"APIs that the chart is to find in .Capabilities, such as monitoring.coreos.com/v1, beside those in a PROJECT file next to the watches file")
}

// AddFileFlag adds -f.
func AddFileFlag(command *cobra.Command, files *[]string, usage string) {
	command.Flags().StringArrayVarP(files, "filename", "f", nil, usage+"; a file, a directory, or - for standard input; can be repeated")
	cobra.CheckErr(command.MarkFlagFilename("filename", "yaml", "yml", "json"))
}

// Sample is a custom resource with its watch.
type Sample struct {
	Watch    *config.Watch
	Resource *unstructured.Unstructured
}

// ExampleName is the name of a resource that nobody has named.
const ExampleName = "example"

// Blank returns a resource with no spec, which renders the chart's defaults.
func (s *Samples) Blank(watch *config.Watch) Sample {
	blank := &unstructured.Unstructured{}
	blank.SetGroupVersionKind(watch.GVK)
	blank.SetName(ExampleName)
	blank.SetNamespace(s.Namespace)
	return Sample{watch, blank}
}

// Read returns the watched resources in the files. Other objects may be there too, as they are for kubectl apply.
func (s *Samples) Read(command *cobra.Command, all []config.Watch) ([]Sample, error) {
	if len(s.Files) == 0 {
		return nil, nil
	}
	infos, err := resource.NewLocalBuilder().Unstructured().FilenameParam(false, &resource.FilenameOptions{Filenames: withoutKustomizations(s.Files)}).Flatten().Do().Infos()
	if err != nil {
		return nil, err
	}
	var found []Sample
	for _, info := range infos {
		object, ok := info.Object.(*unstructured.Unstructured)
		if !ok {
			continue
		}
		watch := watchOf(all, object.GroupVersionKind())
		if watch == nil {
			show.Warnf(command, "%s: skipping %s of %s, which is not watched", info.Source, show.Identify(object), object.GetAPIVersion())
			continue
		}
		if object.GetName() == "" {
			return nil, fmt.Errorf("%s: the %s has no metadata.name", info.Source, object.GetKind())
		}
		if object.GetNamespace() == "" {
			object.SetNamespace(s.Namespace)
		}
		found = append(found, Sample{watch, object})
	}
	if len(found) == 0 {
		return nil, fmt.Errorf("no watched custom resource is in %s; %s", strings.Join(s.Files, ", "), WatchedKinds(all))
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

// WatchedKinds lists the kinds for an error message.
func WatchedKinds(all []config.Watch) string {
	if len(all) == 0 {
		return "the watches file is empty"
	}
	kinds := make([]string, len(all))
	for i, watch := range all {
		kinds[i] = fmt.Sprintf("%s (%s)", watch.GVK.Kind, watch.GVK.GroupVersion())
	}
	return "the watches file has " + strings.Join(kinds, ", ")
}
