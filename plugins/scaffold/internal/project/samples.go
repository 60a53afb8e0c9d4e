package project

import (
	"path"
	"slices"
	"strings"

	"github.com/skeg-operator/skeg/internal/jsonvalue"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/plugins/scaffold/internal/rbac"
)

// samples returns the values of each resource of a kind in config/samples. A typed kind's are those that its scaffolded translator gives.
func (p *Project) samples(a api) ([]rbac.Values, error) {
	names, err := p.Tree.List("config/samples")
	var samples []rbac.Values
	for _, name := range names {
		if !slices.Contains([]string{".yaml", ".yml", ".json"}, path.Ext(name)) || strings.HasPrefix(path.Base(name), "kustomization.") {
			continue
		}
		content, err := p.Tree.Read(name)
		if err != nil {
			return nil, err
		}
		resources, err := object.Parse(string(content))
		if err != nil {
			p.warn("%s is not among the samples that permissions are derived from: %v", name, err)
		}
		for _, resource := range resources {
			if kind := resource.GroupVersionKind(); kind.Group != a.QualifiedGroup() || kind.Kind != a.Kind {
				continue
			}
			values := jsonvalue.Map(resource.Object, "spec")
			if a.Typed() {
				values = jsonvalue.Map(values, "values")
			}
			samples = append(samples, rbac.Values{Name: name, Content: values})
		}
	}
	return samples, err
}
