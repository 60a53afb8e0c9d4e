package project

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"github.com/skeg-operator/skeg/internal/config"
	"github.com/skeg-operator/skeg/internal/crdschema"
	"github.com/skeg-operator/skeg/internal/object"
)

// Noted is what skeg-sdk has noted of a watch, in the PROJECT beside the watches file.
type Noted struct {
	// APIVersions are the --api-versions for the kinds of the watch's group.
	APIVersions     []string
	isClusterScoped bool
}

// projectFile is the part of a PROJECT that the commands read.
type projectFile struct {
	Resources []struct {
		Kind string `json:"kind"`
		API  *struct {
			Namespaced bool `json:"namespaced"`
		} `json:"api"`
	} `json:"resources"`
	Plugins struct {
		Skeg struct {
			Renders map[string]struct {
				APIVersions []string `json:"apiVersions"`
			} `json:"rbac"`
		} `json:"skeg.dev/v1"`
	} `json:"plugins"`
}

// NotedOf reads the PROJECT file, if there is one.
func (p *Project) NotedOf(watch *config.Watch) (Noted, error) {
	// Only a cluster-scoped kind has a use for that key.
	found := Noted{isClusterScoped: watch.ReleaseNamespace != metav1.NamespaceDefault}
	name := filepath.Join(filepath.Dir(p.watchesFile), "PROJECT")
	text, err := os.ReadFile(name)
	if errors.Is(err, fs.ErrNotExist) {
		return found, nil
	}
	var file projectFile
	if err := cmp.Or(err, yaml.Unmarshal(text, &file)); err != nil {
		return found, fmt.Errorf("reading %s: %w", name, err)
	}
	for crd, renders := range file.Plugins.Skeg.Renders {
		if schema.ParseGroupResource(crd).Group == watch.GVK.Group {
			found.APIVersions = append(found.APIVersions, renders.APIVersions...)
		}
	}
	for _, resource := range file.Resources {
		if resource.Kind == watch.GVK.Kind && resource.API != nil {
			found.isClusterScoped = !resource.API.Namespaced
		}
	}
	return found, nil
}

// readSchemas finds the schema of each watch that has `values` or `versionFrom`, in the files of --crd or else in the project's config/crd/bases.
func (p *Project) readSchemas() error {
	if !slices.ContainsFunc(p.Watches, func(watch config.Watch) bool { return watch.Values != nil || watch.VersionFrom != nil }) {
		return nil
	}
	files := p.crdFiles
	if files == nil {
		// A project need not have that directory.
		files, _ = fs.Glob(os.DirFS(filepath.Dir(p.watchesFile)), "config/crd/bases/*.yaml")
		for i, file := range files {
			files[i] = filepath.Join(filepath.Dir(p.watchesFile), file)
		}
	}
	var objects []*unstructured.Unstructured
	for _, file := range files {
		text, err := os.ReadFile(file)
		parsed, malformed := object.Parse(string(text))
		if err := cmp.Or(err, malformed); err != nil {
			return fmt.Errorf("reading %s: %w", file, err)
		}
		objects = append(objects, parsed...)
	}
	p.Schemas = map[schema.GroupVersionKind]*crdschema.Schema{}
	for _, watch := range p.Watches {
		spec, err := crdschema.SpecIn(objects, watch.GVK)
		if err != nil {
			return err
		}
		p.Schemas[watch.GVK] = spec
	}
	return nil
}
