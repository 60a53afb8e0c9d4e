package project

import (
	"path"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/skeg-operator/skeg/internal/crdschema"
	"github.com/skeg-operator/skeg/internal/jsonvalue"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/plugins/scaffold/internal/rbac"
)

// samples returns each resource of a kind in config/samples. A typed kind's spec is what its scaffolded translator gives.
func (p *Project) samples(a api) ([]rbac.Sample, error) {
	spec, err := p.specSchema(a)
	if err != nil {
		return nil, err
	}
	var samples []rbac.Sample
	if a.Own != nil && a.Own.sample != nil {
		first := &unstructured.Unstructured{Object: map[string]any{"spec": a.Own.sample}}
		samples = append(samples, rbac.Sample{Name: a.SampleName(), Resource: crdschema.WithDefaults(first, spec)})
	}
	names, err := p.Tree.List("config/samples")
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
			resource = crdschema.WithDefaults(resource, spec)
			if a.Typed() {
				resource.Object["spec"] = jsonvalue.Map(resource.Object, "spec", "values")
			}
			samples = append(samples, rbac.Sample{Name: name, Resource: resource})
		}
	}
	return samples, err
}
