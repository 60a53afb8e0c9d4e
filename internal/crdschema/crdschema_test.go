package crdschema

import (
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/skeg-operator/skeg/internal/jsonvalue"
)

func TestWithDefaults(t *testing.T) {
	var spec Schema
	err := yaml.Unmarshal([]byte(`{default: {}, properties: {size: {default: small}, backup: {properties: {days: {default: 7}}},
  users: {items: {properties: {admin: {default: false}}}}, pools: {additionalProperties: {properties: {count: {default: 1}}}}}}`), &spec)
	if err != nil {
		t.Fatal(err)
	}
	for given, want := range map[string]string{
		`{}`:                                    `{"spec":{"size":"small"}}`,
		`{spec: {size: large}}`:                 `{"spec":{"size":"large"}}`,
		`{spec: {size: null, backup: {}}}`:      `{"spec":{"backup":{"days":7},"size":"small"}}`,
		`{spec: {users: [{}], pools: {a: {}}}}`: `{"spec":{"pools":{"a":{"count":1}},"size":"small","users":[{"admin":false}]}}`,
	} {
		resource := &unstructured.Unstructured{}
		err := yaml.Unmarshal([]byte(given), &resource.Object)
		if got, _ := jsonvalue.Encode(WithDefaults(resource, &spec).Object); err != nil || string(got) != want {
			t.Errorf("%s: got %s, %v", given, got, err)
		}
	}
}
