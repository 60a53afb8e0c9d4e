package crd

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"github.com/skeg-operator/skeg/internal/jsonvalue"
)

func decoded(t *testing.T, text string) map[string]any {
	t.Helper()
	asJSON, err := yaml.YAMLToJSON([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	content, err := jsonvalue.Decode(asJSON)
	if err != nil {
		t.Fatal(err)
	}
	return content
}

func TestUpdateKeepsEdits(t *testing.T) {
	definition := func(schema string) string {
		return "# mine\nspec:\n  names: {shortNames: [sh]}\n  versions:\n  - name: v0\n  - name: v1\n    schema:\n      openAPIV3Schema: {" + schema + "}\n"
	}
	const rule = "x-kubernetes-validations: [{rule: self.a > 1}], "
	number := func(more string) string { return "properties: {a: {type: integer" + more + "}}" }
	for name, c := range map[string]struct{ base, edited, next, want, kept string }{
		"no edit":                 {number(""), number(""), "properties: {b: {enum: ['no', '1']}}", "properties: {b: {enum: ['no', '1']}}", ""},
		"an edit beside it":       {number(""), rule + number(", minimum: 1"), number(", maximum: 9"), rule + number(", minimum: 1, maximum: 9"), ""},
		"an edit of it":           {number(", maximum: 5"), number(", maximum: 3"), number(", maximum: 9"), number(", maximum: 3"), "a.maximum"},
		"a deletion":              {number(", maximum: 5"), number(""), number(", maximum: 9"), number(""), ""},
		"a new type":              {number(""), number(""), "properties: {a: {type: string}}", "properties: {a: {type: string}}", ""},
		"a new type, edited":      {number(""), number(", minimum: 1"), "properties: {a: {type: string}}", number(", minimum: 1"), "a"},
		"a rule needs it":         {number(""), rule + number(""), "", rule + number(""), "a"},
		"a rule escapes its name": {"properties: {a-b: {}}", "rule: has(self.a__dash__b), properties: {a-b: {}}", "", "rule: has(self.a__dash__b), properties: {a-b: {}}", "a-b"},
		"a function has its name": {"properties: {size: {}}", "rule: self.size() > 1, properties: {size: {}}", "", "rule: self.size() > 1, properties: {}", ""},
		"they require it":         {number(""), "required: [a], " + number(""), "", "required: [a], " + number(""), "a"},
		"a field of their own":    {number(""), "properties: {a: {type: integer}, b: {type: string}}", "", "properties: {b: {type: string}}", ""},
		"a field called 'type'":   {"properties: {type: {type: string}}", "properties: {type: {type: string}}", number(""), number(""), ""},
	} {
		got, kept, err := Update(definition(c.edited), "v1", decoded(t, "{"+c.base+"}"), decoded(t, "{"+c.next+"}"))
		if diff := cmp.Diff(decoded(t, definition(c.want)), decoded(t, got)); diff != "" || err != nil || !strings.HasPrefix(got, "# mine\n") || !slices.Equal(kept, strings.Fields(c.kept)) {
			t.Errorf("%s: kept %q, %v\n%s", name, kept, err, diff)
		}
	}
}
