package mapping

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"

	"github.com/skeg-operator/skeg/internal/jsonvalue"
	"github.com/skeg-operator/skeg/test/property"
)

func decode(t *testing.T, text string) map[string]any {
	t.Helper()
	var tree map[string]any
	encoded, err := yaml.YAMLToJSON([]byte(text))
	if err := errors.Join(err, jsonvalue.DecodeInto(encoded, &tree)); err != nil {
		t.Fatal(err)
	}
	return tree
}

func valuesOf(tree, spec map[string]any) (map[string]any, error) {
	m, err := New(tree)
	if err != nil {
		return nil, err
	}
	return m.Of(&unstructured.Unstructured{Object: map[string]any{"metadata": map[string]any{"name": "main", "generation": int64(7)}, "spec": spec}})
}

func TestValues(t *testing.T) {
	spec := decode(t, `{size: small, count: 3, ratio: 0.5, big: 9007199254740993, zones: [a, b], sneaky: "${spec.size}"}`)
	for name, c := range map[string]struct{ tree, want string }{
		"one expression keeps its type":    {`{a: "${spec.count}", b: "${spec.zones}", c: "${spec.count > 1}"}`, `{a: 3, b: [a, b], c: true}`},
		"a long number stays exact":        {`{a: "${spec.big}"}`, `{a: 9007199254740993}`},
		"several are joined":               {`{a: "${metadata.name}-${spec.count}:${spec.ratio}"}`, `{a: "main-3:0.5"}`},
		"plain values pass":                {`{a: 1, b: null, c: {}, d: [], e: "$5"}`, `{a: 1, b: null, c: {}, d: [], e: "$5"}`},
		"an escape":                        {`{a: "$${HOME}/${spec.size}"}`, `{a: "${HOME}/small"}`},
		"a result is not expanded":         {`{a: "${spec.sneaky}", b: "-${spec.sneaky}"}`, `{a: "${spec.size}", b: "-${spec.size}"}`},
		"braces within":                    {`{a: "${ {'small': '}', 'large': '{'}[spec.size] }"}`, `{a: "}"}`},
		"an absent field leaves the key":   {`{a: "${spec.none}", b: "x${spec.none.deeper}", c: 1}`, `{c: 1}`},
		"and what holds nothing else":      {`{a: {b: "${spec.none}"}, c: ["${spec.none}"], d: 1}`, `{d: 1}`},
		"and a list that it is an item of": {`{a: [--port, "${spec.none}"], b: [{name: x, value: "${spec.none}"}]}`, `{b: [{name: x}]}`},
		"a default for it":                 {`{a: "${spec.?none.orValue(2)}"}`, `{a: 2}`},
		"what every write changes is out":  {`{a: "${metadata.generation}", b: 1}`, `{b: 1}`},
	} {
		got, err := valuesOf(decode(t, c.tree), spec)
		if diff := cmp.Diff(decode(t, c.want), got); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", name, err, diff)
		}
	}
}

func TestFailures(t *testing.T) {
	spec := decode(t, `{size: huge, zones: [a]}`)
	for text, want := range map[string]string{
		"${spec.size":                  "no closing brace",
		"${status.phase}":              "not a valid expression",
		"${ {'small': 1}[spec.size] }": "values.a in watches.yaml fails for this resource",
		"in ${spec.zones}":             "cannot be part of a text",
		"${spec.size + 1}":             "no such overload",
	} {
		if _, err := valuesOf(map[string]any{"a": text}, spec); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

func TestTextStaysText(t *testing.T) {
	pieces := rapid.SliceOfN(rapid.SampledFrom([]string{"${", "$", "}", "{{", "spec.text", "\n", ": ", "'", "\"", "é", "1"}), 0, 6)
	property.Check(t, func(t *rapid.T) {
		literal := strings.Join(pieces.Draw(t, "literal"), "") + "."
		given := strings.Join(pieces.Draw(t, "given"), "")
		tree := map[string]any{"alone": "${spec.text}", "joined": strings.ReplaceAll(literal, "${", "$${") + "${spec.text}"}
		got, err := valuesOf(tree, map[string]any{"text": given})
		if err != nil || got["alone"] != given || got["joined"] != literal+given {
			t.Fatalf("got %q, %v", got, err)
		}
	})
}

func TestMisfits(t *testing.T) {
	var spec apiextensionsv1.JSONSchemaProps
	err := yaml.Unmarshal([]byte(`properties: {size: {type: string}, count: {type: integer}, free: {type: object, x-kubernetes-preserve-unknown-fields: true}}`), &spec)
	if err != nil {
		t.Fatal(err)
	}
	for source, want := range map[string]string{
		"spec.count * 2":                 "",
		"spec.free.anything":             "",
		"spec.count > 1 ? spec.size : 0": "",
		"metadata.labels.tier":           "",
		"spec['size']":                   "",
		"spec.szie":                      "undefined field 'szie'",
		"has(spec.szie)":                 "undefined field 'szie'",
		"metadata.generation":            "undefined field",
		"spec.size * 2":                  "no matching overload",
	} {
		text, err := ParseText("${" + source + "}")
		if err != nil {
			t.Fatal(err)
		}
		misfits, err := text.Expressions()[0].Misfits(Schemas(spec))
		if got := strings.Join(misfits, ""); err != nil || !strings.Contains(got, want) || (got == "") != (want == "") {
			t.Errorf("%s: got %q, %v", source, got, err)
		}
	}
}
