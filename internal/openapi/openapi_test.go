package openapi

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/skeg-operator/skeg/plugins/strategy"
)

const (
	customName = "com.example.v1.Thing"
	quantity   = `{"$ref": "#/components/schemas/io.k8s.apimachinery.pkg.api.resource.Quantity"}`
	port       = `{"$ref": "#/components/schemas/Port"}`
)

var version = schema.GroupVersion{Group: "example.com", Version: "v1"}

// parseThing parses a document in which the kind Thing is published under a name, and has one field.
func parseThing(t *testing.T, name, field string) Schema {
	t.Helper()
	kinds, err := Parse(fmt.Appendf(nil, `{"components": {"schemas": {
		%q: {"properties": {"field": %s}, "x-kubernetes-group-version-kind": [{"group": "example.com", "version": "v1", "kind": "Thing"}]},
		"Later": {"x-kubernetes-group-version-kind": [{"group": "example.com", "version": "v2", "kind": "Later"}]},
		"Port": {"properties": {"number": {"default": 0}, "protocol": {"default": "TCP"}}},
		"io.k8s.apimachinery.pkg.api.resource.Quantity": {}
	}}}`, name, field), version)
	thing, found := kinds["Thing"]
	if err != nil || !found || len(kinds) != 1 {
		t.Fatalf("got %v, %v; want only the kind Thing", kinds, err)
	}
	return thing
}

func TestWhatIsKeptOfAField(t *testing.T) {
	type fields = map[string]*strategy.Schema
	for name, c := range map[string]struct {
		field string
		want  *strategy.Schema
	}{
		"a string":                  {`{"type": "string"}`, nil},
		"a plain list":              {`{"items": {"type": "string"}}`, nil},
		"a map of anything":         {`{"additionalProperties": true}`, nil},
		"a reference to nothing":    {`{"$ref": "#/components/schemas/Missing"}`, nil},
		"a number or a name":        {`{"x-kubernetes-int-or-string": true}`, nil},
		"a quantity":                {quantity, &strategy.Schema{Quantity: true}},
		"a quantity in a CRD":       {`{"x-kubernetes-int-or-string": true, "pattern": "^[0-9]+([KMGTPE]i)?$"}`, &strategy.Schema{Quantity: true}},
		"a map of quantities":       {`{"additionalProperties": ` + quantity + `}`, &strategy.Schema{Elem: &strategy.Schema{Quantity: true}}},
		"an atomic map":             {`{"x-kubernetes-map-type": "atomic"}`, &strategy.Schema{Atomic: true}},
		"a reference made atomic":   {`{"allOf": [` + port + `], "x-kubernetes-map-type": "atomic"}`, &strategy.Schema{Atomic: true}},
		"a union":                   {`{"allOf": [` + port + `], "x-kubernetes-patch-strategy": "retainKeys"}`, &strategy.Schema{Union: true}},
		"a set":                     {`{"items": {}, "x-kubernetes-list-type": "set"}`, &strategy.Schema{Set: true, Elem: &strategy.Schema{}}},
		"a merge key":               {`{"items": {}, "x-kubernetes-patch-merge-key": "name", "x-kubernetes-patch-strategy": "merge"}`, &strategy.Schema{Keys: []string{"name"}, Elem: &strategy.Schema{}}},
		"the list type beats a key": {`{"items": {}, "x-kubernetes-list-type": "atomic", "x-kubernetes-patch-merge-key": "name", "x-kubernetes-patch-strategy": "merge"}`, nil},
		"keys with defaults": {
			`{"items": {"allOf": [` + port + `]}, "x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["protocol", "number"]}`,
			&strategy.Schema{Keys: []string{"number", "protocol"}, Elem: &strategy.Schema{Fields: fields{"protocol": {Default: "TCP"}}}},
		},
	} {
		t.Run(name, func(t *testing.T) {
			var got *strategy.Schema
			if thing := parseThing(t, customName, c.field); thing.Fields != nil {
				got = thing.Fields.Fields["field"]
			}
			if diff := cmp.Diff(c.want, got, cmpopts.EquateEmpty()); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestATypeMayContainItself(t *testing.T) {
	thing := parseThing(t, customName, `{"$ref": "#/components/schemas/`+customName+`"}`).Fields
	if thing == nil || thing.Fields["field"] != thing {
		t.Error("the field does not lead back to its own type")
	}
}

func TestOnlyACustomKindHasADigest(t *testing.T) {
	before := parseThing(t, customName, `{"default": 1}`).Digest
	after := parseThing(t, customName, `{"default": 2}`).Digest
	if before == "" || before == after {
		t.Errorf("a new default takes the digest from %q to %q", before, after)
	}
	if digest := parseThing(t, "io.k8s.api.example.v1.Thing", `{}`).Digest; digest != "" {
		t.Errorf("a built-in kind has the digest %q", digest)
	}
}

func TestABrokenDocumentIsAnError(t *testing.T) {
	if _, err := Parse([]byte(`{"components":`), version); err == nil {
		t.Error("got no error")
	}
}
