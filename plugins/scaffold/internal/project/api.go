package project

import (
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/kubebuilder/v4/pkg/model/resource"
	jsonyaml "sigs.k8s.io/yaml"

	"github.com/skeg-operator/skeg/internal/gomod"
	"github.com/skeg-operator/skeg/plugins/scaffold/internal/yamledit"
)

// Both become Go identifiers in a hybrid project.
var (
	validKind    = regexp.MustCompile(`^[A-Z][A-Za-z0-9]{0,58}$`)
	validVersion = regexp.MustCompile(`^v[a-z0-9]{1,62}$`)
)

// api is what the templates know about a kind.
type api struct {
	resource.Resource
	Description string
	// ChartDir is empty for a Go API.
	ChartDir string
	// SpecSchema and SampleSpec are YAML.
	SpecSchema, SampleSpec string
	// Helm is as in [config.Watch].
	Helm int
	// NamespaceKeys are lines of its watch.
	NamespaceKeys string
	// Own is set if the command has been given the vendor's schema.
	Own *ownAPI
}

func (a api) gvk() schema.GroupVersionKind {
	return schema.GroupVersionKind{Group: a.QualifiedGroup(), Version: a.Version, Kind: a.Kind}
}

func (a api) Lower() string { return strings.ToLower(a.Kind) }

// Typed reports whether the kind of a chart also has Go types.
func (a api) Typed() bool { return a.Path != "" }

// Skeg is the path of its module.
func (api) Skeg() string { return gomod.Skeg }

func (a api) accountRoleFile() string { return "config/rbac/" + a.Lower() + "_account_role.yaml" }

// SampleName is also the name of a release, which Helm limits to 53 characters.
func (a api) SampleName() string { return fmt.Sprintf("%.46s-sample", a.Lower()) }

func (a api) Scope() string {
	if a.API.Namespaced {
		return "Namespaced"
	}
	return "Cluster"
}

func (a api) crdFile() string {
	return fmt.Sprintf("config/crd/bases/%s_%s.yaml", a.QualifiedGroup(), a.Plural)
}

// Existing returns the project's API of a kind, or nil. A project has one API for each kind, because
// its controllers, roles and metrics are named after it.
func (p *Project) Existing(kind string) (*resource.Resource, error) {
	resources, err := p.Config.GetResources()
	if i := slices.IndexFunc(resources, func(r resource.Resource) bool { return strings.EqualFold(r.Kind, kind) && r.HasAPI() }); i >= 0 {
		return &resources[i], nil
	}
	return nil, err
}

// Validate checks the names of an API.
func Validate(res resource.Resource) error {
	switch {
	case !validKind.MatchString(res.Kind):
		return fmt.Errorf("invalid kind %q: set --kind to at most 59 letters and digits, starting with a capital", res.Kind)
	case !validVersion.MatchString(res.Version):
		return fmt.Errorf("invalid version %q: set --version to a name such as v1 or v1alpha1", res.Version)
	case !strings.Contains(res.QualifiedGroup(), "."):
		return fmt.Errorf("the API group %q needs a dot: set --group", res.QualifiedGroup())
	}
	return res.Validate()
}

// check reports whether the project has an API already, and refuses one that clashes with another.
func (p *Project) check(res resource.Resource) (exists bool, err error) {
	old, err := p.Existing(res.Kind)
	switch {
	case old == nil && p.Tree.Exists(api{Resource: res}.crdFile()) && p.Config.ResourcesLength() > 0:
		return false, fmt.Errorf("%s exists already: choose another --plural, or remove it", api{Resource: res}.crdFile())
	case old == nil:
		return false, err
	case !old.IsEqualTo(res.GVK) || old.Plural != res.Plural || old.API.Namespaced != res.API.Namespaced || (old.Path == "") != (res.Path == ""):
		return false, fmt.Errorf("the project already has another API of kind %s, in %s/%s: choose another --kind", old.Kind, old.QualifiedGroup(), old.Version)
	}
	return true, nil
}

// addManifests writes what every API has: a CRD, a sample, roles for its users, and a place in the bundle.
func (p *Project) addManifests(a api) error {
	sample := strings.TrimPrefix(fmt.Sprintf("%s_%s_%s.yaml", a.Group, a.Version, a.Lower()), "_")
	return errors.Join(
		p.addResource("config/crd", "bases/"+path.Base(a.crdFile()), part("crd", a)),
		p.addResource("config/samples", sample, part("sample", a)),
		p.addResource("config/rbac", a.Lower()+"_user_roles.yaml", part("user_roles", a)),
		p.describe(a),
		p.Config.AddResource(a.Resource),
	)
}

// addResource creates a file and lists it in its directory's kustomization.
func (p *Project) addResource(dir, name, content string) error {
	p.create(dir+"/"+name, []byte(content))
	return p.Tree.Edit(dir+"/kustomization.yaml", func(kustomization string) (string, error) {
		var parsed struct{ Resources []string }
		if err := yaml.Unmarshal([]byte(kustomization), &parsed); err != nil || slices.Contains(parsed.Resources, name) {
			return kustomization, err
		}
		return yamledit.Append(kustomization, "resources", "- "+text(name)+"\n")
	})
}

func csvFile(project string) string {
	return "config/manifests/bases/" + project + ".clusterserviceversion.yaml"
}

// describe lists an API in the base of the ClusterServiceVersion. That file is written afresh, as
// operator-sdk does for every bundle.
func (p *Project) describe(a api) error {
	name := csvFile(p.Config.GetProjectName())
	if !p.Tree.Exists(name) {
		return nil
	}
	return p.Tree.Edit(name, func(text string) (string, error) {
		csv := map[string]any{}
		if err := jsonyaml.Unmarshal([]byte(text), &csv); err != nil || csv == nil {
			return text, err
		}
		field := []string{"spec", "customresourcedefinitions", "owned"}
		owned, _, err := unstructured.NestedSlice(csv, field...)
		if err != nil {
			return "", err
		}
		crdName := a.Plural + "." + a.QualifiedGroup()
		for _, item := range owned {
			if entry, _ := item.(map[string]any); entry["name"] == crdName {
				return text, nil
			}
		}
		owned = append(owned, map[string]any{
			"name": crdName, "version": a.Version, "kind": a.Kind, "displayName": a.Kind, "description": a.Description,
		})
		if err := unstructured.SetNestedSlice(csv, owned, field...); err != nil {
			return "", err
		}
		encoded, err := jsonyaml.Marshal(csv)
		return string(encoded), err
	})
}
