package crd

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/kube-openapi/pkg/validation/strfmt"
	"k8s.io/kube-openapi/pkg/validation/validate"
	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"

	"github.com/skeg-operator/skeg/test/property"
)

type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func chartWith(name, schemaYAML string) *chart.Chart {
	return &chart.Chart{Metadata: &chart.Metadata{Name: name}, Schema: must(yaml.YAMLToJSON([]byte(schemaYAML)))}
}

// admit does to a spec what the API server would, with the API server's own code.
func admit(t failer, spec schema, values map[string]any) error {
	t.Helper()
	root := schema{Type: "object", Properties: map[string]schema{"spec": spec}}
	var internal apiextensions.JSONSchemaProps
	if err := apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(&root, &internal, nil); err != nil {
		t.Fatalf("%v", err)
	}
	s := must(structural.NewStructural(&internal))
	if problems := structural.ValidateStructural(nil, s); len(problems) > 0 {
		t.Fatalf("the schema is not structural: %v", problems)
	}
	object := map[string]any{"spec": values}
	pruned := runtime.DeepCopyJSON(object)
	pruning.Prune(pruned, s, true)
	if diff := cmp.Diff(object, pruned); diff != "" {
		return fmt.Errorf("pruned: %s", diff)
	}
	return validate.NewSchemaValidator(s.ToKubeOpenAPI(), nil, "", strfmt.Default).Validate(object).AsError()
}

func TestSpecSchema(t *testing.T) {
	c := chartWith("shop", `
required: [size]
additionalProperties: false
definitions:
  a/port: {type: integer, minimum: 1, default: 80}
  tree: {type: object, properties: {name: {type: string}, child: {$ref: "#/definitions/tree"}}}
properties:
  size: {type: string, enum: [small, large], default: small}
  port: {$ref: "#/definitions/a~1port", description: The port.}
  surge: {type: [string, integer]}
  tree: {$ref: "#/definitions/tree"}
  remote: {$ref: "https://schemas.example/x.json"}
  lookahead: {type: string, pattern: "^(?!a)"}
  labels: {type: object, additionalProperties: {type: string}}
  hosts: {type: [array, "null"], maxItems: 2, items: {type: string, pattern: "^[a-z]+$"}}
  both: {allOf: [{type: object, properties: {a: {type: string}}}, {properties: {b: {type: string}}}]}`)
	c.Metadata.Dependencies = []*chart.Dependency{{Name: "redis", Alias: "cache"}}
	c.AddDependency(chartWith("redis", `{properties: {shards: {type: integer}}}`))
	spec, trimmed, err := SpecSchema(c)
	if text := string(must(json.Marshal(spec))); err != nil || trimmed || strings.Contains(text, `"default"`) || !strings.Contains(text, "The port.") {
		t.Fatalf("got %s, %v, %v", text, trimmed, err)
	}
	for text, accepted := range map[string]bool{
		"{}": true,
		"{size: large, port: 8080, surge: 25%, remote: [1], lookahead: b, labels: {a: b}, hosts: [a], cache: {shards: 2}}": true,
		"{port: null, labels: null, tree: {child: {child: {name: deep}}}, global: {x: 1}}":                                 true,
		"{size: huge}": false, "{port: 0}": false, "{port: http}": false, "{labels: {a: 1}}": false, "{hosts: [A]}": false,
		"{hosts: [a, b, c]}": false, "{tree: {name: 1}}": false, "{both: {a: 1}}": false, "{both: {b: 1}}": false, "{cache: {shards: two}}": false,
	} {
		if err := admit(t, spec, must(chartutil.ReadValues([]byte(text)))); (err == nil) != accepted {
			t.Errorf("%s: got %v", text, err)
		}
	}
}

func TestReferencesThatMultiplyAreCutShort(t *testing.T) {
	text := "$ref: '#/definitions/d0'\ndefinitions:\n"
	for i := range 40 {
		text += fmt.Sprintf("  d%d: {type: object, properties: {a: &r%[1]d {$ref: '#/definitions/d%d'}, b: *r%[1]d, c: *r%[1]d}}\n", i, i+1)
	}
	spec, trimmed, err := SpecSchema(chartWith("big", text))
	if size := len(must(json.Marshal(spec))); err != nil || !trimmed || size > maxSize {
		t.Fatalf("got %d bytes, %v, %v", size, trimmed, err)
	}
	if admit(t, spec, map[string]any{"c": map[string]any{"c": "text"}}) == nil {
		t.Error("the upper levels are lost too")
	}
}

var names = rapid.SampledFrom([]string{"a", "b"})

func drawValue(t *rapid.T, depth int) any {
	switch rapid.IntRange(0, min(depth, 1)*3).Draw(t, "shape") {
	case 0:
		return rapid.SampledFrom([]any{"", "a", "bb", true, int64(0), int64(3), 1.5}).Draw(t, "scalar")
	case 1:
		return []any{drawValue(t, depth-1), drawValue(t, depth-1)}
	}
	return map[string]any{names.Draw(t, "key"): drawValue(t, depth-1)}
}

func drawSchema(t *rapid.T, depth int) map[string]any {
	s := map[string]any{}
	if types := rapid.SliceOfNDistinct(rapid.SampledFrom([]string{"object", "array", "string", "integer", "number", "boolean", "null"}), 0, 2, rapid.ID).Draw(t, "types"); len(types) > 0 {
		s["type"] = types
	}
	sub := func() any { return drawSchema(t, depth-1) }
	for range rapid.IntRange(0, depth*2).Draw(t, "keywords") {
		switch keyword := rapid.SampledFrom([]string{
			"properties", "patternProperties", "additionalProperties", "items", "not", "allOf", "anyOf", "prefixItems", "enum", "minimum", "maxLength", "$ref",
		}).Draw(t, "keyword"); keyword {
		case "properties", "patternProperties":
			s[keyword] = map[string]any{names.Draw(t, "key"): sub()}
		case "additionalProperties", "items", "not":
			s[keyword] = sub()
		case "allOf", "anyOf", "prefixItems":
			s[keyword] = []any{sub()}
		case "enum":
			s[keyword] = []any{drawValue(t, 0)}
		case "$ref":
			s[keyword] = "#/$defs/d"
		default:
			s[keyword] = 1
		}
	}
	return s
}

func TestWhatHelmAcceptsReachesIt(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		original := must(json.Marshal(map[string]any{"properties": map[string]any{"a": drawSchema(t, 2)}, "$defs": map[string]any{"d": drawSchema(t, 0)}}))
		spec, _, err := SpecSchema(chartWith("c", string(original)))
		if err != nil {
			t.Fatal(err)
		}
		for range 10 {
			values := map[string]any{"a": drawValue(t, 2)}
			if err := admit(t, spec, values); err != nil && chartutil.ValidateAgainstSingleSchema(values, original) == nil {
				t.Fatalf("%v fits %s, but: %v", values, original, err)
			}
		}
	})
}
