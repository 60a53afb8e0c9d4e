package authorcmd

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"github.com/skeg-operator/skeg/internal/config"
)

// noted is what skeg-sdk has noted of a watch, in the PROJECT beside the watches file.
type noted struct {
	// apiVersions are the --api-versions for the kinds of the watch's group.
	apiVersions     []string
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

func (p *project) notedOf(watch *config.Watch) (noted, error) {
	// Only a cluster-scoped kind has a use for that key.
	found := noted{isClusterScoped: watch.ReleaseNamespace != metav1.NamespaceDefault}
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
			found.apiVersions = append(found.apiVersions, renders.APIVersions...)
		}
	}
	for _, resource := range file.Resources {
		if resource.Kind == watch.GVK.Kind && resource.API != nil {
			found.isClusterScoped = !resource.API.Namespaced
		}
	}
	return found, nil
}
