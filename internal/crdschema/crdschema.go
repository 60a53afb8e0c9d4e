// Package crdschema reads the schema of a kind's spec from its CRD, for commands that have no cluster. It is pure.
package crdschema

import (
	"fmt"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"

	"github.com/skeg-operator/skeg/internal/jsonvalue"
	"github.com/skeg-operator/skeg/internal/object"
)

// Schema is an OpenAPI schema, as a CRD has it.
type Schema = apiextensionsv1.JSONSchemaProps

// SpecIn returns the schema of a kind's spec, or nil if none of some objects is its CRD, or that has none.
func SpecIn(objects []*unstructured.Unstructured, kind schema.GroupVersionKind) (*Schema, error) {
	for _, o := range objects {
		if defined, isCRD := object.Defines(o); !isCRD || defined != kind.GroupKind() {
			continue
		}
		var definition apiextensionsv1.CustomResourceDefinition
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(o.Object, &definition); err != nil {
			return nil, fmt.Errorf("the CRD %s: %w", o.GetName(), err)
		}
		for _, version := range definition.Spec.Versions {
			if version.Name != kind.Version || version.Schema == nil || version.Schema.OpenAPIV3Schema == nil {
				continue
			}
			if spec, isGiven := version.Schema.OpenAPIV3Schema.Properties["spec"]; isGiven {
				return &spec, nil
			}
		}
	}
	return nil, nil
}

// WithDefaults returns a copy of a resource with the defaults that the API server would fill into its spec. The schema may be nil.
func WithDefaults(resource *unstructured.Unstructured, spec *Schema) *unstructured.Unstructured {
	filled := resource.DeepCopy()
	if spec != nil {
		fill(filled.Object, Schema{Properties: map[string]Schema{"spec": *spec}})
	}
	return filled
}

func fill(value any, s Schema) {
	switch value := value.(type) {
	case map[string]any:
		for key, property := range s.Properties {
			var fallback any
			if value[key] == nil && property.Default != nil && jsonvalue.DecodeInto(property.Default.Raw, &fallback) == nil {
				value[key] = fallback
			}
			fill(value[key], property)
		}
		for key, field := range value {
			if _, isListed := s.Properties[key]; !isListed && s.AdditionalProperties != nil && s.AdditionalProperties.Schema != nil {
				fill(field, *s.AdditionalProperties.Schema)
			}
		}
	case []any:
		for _, item := range value {
			if s.Items != nil && s.Items.Schema != nil {
				fill(item, *s.Items.Schema)
			}
		}
	}
}

// HasField reports whether a spec may have the field at a path below it.
func HasField(s Schema, path []string) bool {
	if len(path) == 0 || s.AdditionalProperties != nil || ptr.Deref(s.XPreserveUnknownFields, false) {
		return true
	}
	property, isListed := s.Properties[path[0]]
	return isListed && HasField(property, path[1:])
}
