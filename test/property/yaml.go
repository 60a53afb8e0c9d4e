package property

import (
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/skeg-operator/skeg/internal/jsonvalue"
)

// Object decodes a test's YAML as the operator would decode it from the API server.
func Object(t testing.TB, text string) map[string]any {
	t.Helper()
	encoded, err := yaml.YAMLToJSON([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	object, err := jsonvalue.Decode(encoded)
	if err != nil {
		t.Fatal(err)
	}
	return object
}
