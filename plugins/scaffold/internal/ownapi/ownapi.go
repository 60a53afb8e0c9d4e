// Package ownapi reads the schema that a vendor has written for a kind's spec, and starts what goes with it. It is pure.
package ownapi

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/skeg-operator/skeg/internal/crdschema"
)

// Parse reads the schema of a spec. It refuses what the API server would refuse in a CRD.
func Parse(content []byte) (*crdschema.Schema, error) {
	var spec crdschema.Schema
	if err := yaml.UnmarshalStrict(content, &spec); err != nil {
		return nil, fmt.Errorf("it is not a schema as a CRD has it: %w", err)
	}
	if _, isWhole := spec.Properties["spec"]; isWhole || len(spec.Properties) == 0 {
		return nil, errors.New("it must be the schema of the spec alone, with the spec's fields under properties")
	}
	spec.Type = cmp.Or(spec.Type, "object")
	if err := check(spec); err != nil {
		return nil, err
	}
	// The API server fills in a spec's defaults only if there is a spec. So it gets a default itself, if its rules allow that.
	defaulted := spec
	defaulted.Default = cmp.Or(spec.Default, defaultsOfRequired(spec))
	if check(defaulted) == nil {
		return &defaulted, nil
	}
	return &spec, nil
}

func defaultsOfRequired(spec crdschema.Schema) *apiextensionsv1.JSON {
	fields := map[string]*apiextensionsv1.JSON{}
	for _, name := range spec.Required {
		if fallback := spec.Properties[name].Default; fallback != nil {
			fields[name] = fallback
		}
	}
	// They have been JSON before.
	encoded, _ := json.Marshal(fields)
	return &apiextensionsv1.JSON{Raw: encoded}
}

// check puts a spec into a CRD, and runs the API server's own validation on that.
func check(spec crdschema.Schema) error {
	whole := &crdschema.Schema{Type: "object", Properties: map[string]crdschema.Schema{"spec": spec}}
	definition := apiextensions.CustomResourceDefinition{
		ObjectMeta: metav1.ObjectMeta{Name: "things.example.com"},
		Spec: apiextensions.CustomResourceDefinitionSpec{
			Group:                 "example.com",
			Scope:                 apiextensions.NamespaceScoped,
			Names:                 apiextensions.CustomResourceDefinitionNames{Kind: "Thing", ListKind: "ThingList", Singular: "thing", Plural: "things"},
			Versions:              []apiextensions.CustomResourceDefinitionVersion{{Name: "v1", Served: true, Storage: true}},
			Validation:            &apiextensions.CustomResourceValidation{OpenAPIV3Schema: &apiextensions.JSONSchemaProps{}},
			PreserveUnknownFields: new(false),
		},
		Status: apiextensions.CustomResourceDefinitionStatus{StoredVersions: []string{"v1"}},
	}
	if err := apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(whole, definition.Spec.Validation.OpenAPIV3Schema, nil); err != nil {
		return err
	}
	var faults []error
	for _, fault := range validation.ValidateCustomResourceDefinition(context.Background(), &definition) {
		place := strings.TrimPrefix(fault.Field, "spec.validation.openAPIV3Schema.properties[spec].")
		faults = append(faults, fmt.Errorf("%s: %s", place, cmp.Or(fault.Detail, fault.ErrorBody())))
	}
	return errors.Join(faults...)
}
