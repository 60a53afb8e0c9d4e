package baseline

import (
	"fmt"
	"strings"
	"testing"

	"github.com/skeg-operator/skeg/internal/config"
	"github.com/skeg-operator/skeg/internal/object"
)

func use(resource object.Resource, namespace string, isLookup bool) Use {
	return UseOf(object.Ref{Resource: resource, Namespace: namespace}, isLookup)
}

func TestWhichUsesAreAllowed(t *testing.T) {
	write, read := use(object.Secrets, "far", false), use(object.Secrets, "far", true)
	readAll, writeOther := use(object.Secrets, "", true), use(object.ConfigMaps, "far", false)
	for name, c := range map[string]struct {
		known    Namespaces
		use      Use
		rendered []string
		want     bool
	}{
		"nothing is known":                      {Namespaces{}, write, nil, false},
		"a glob":                                {Namespaces{Allowed: []string{"f*"}}, write, nil, true},
		"a glob that happens to match a star":   {Namespaces{Allowed: []string{"?"}}, readAll, nil, false},
		"all are allowed":                       {Namespaces{Allowed: []string{"*"}}, readAll, nil, true},
		"the baseline writes it":                {Namespaces{Baseline: []Use{write}}, read, nil, true},
		"the baseline only reads it":            {Namespaces{Baseline: []Use{read}}, write, nil, false},
		"the baseline reads it everywhere":      {Namespaces{Baseline: []Use{readAll}}, read, nil, true},
		"the baseline has another kind":         {Namespaces{Baseline: []Use{writeOther}}, write, nil, false},
		"it creates the namespace":              {Namespaces{Creatable: []string{"far"}}, write, []string{"far"}, true},
		"it could, and does not":                {Namespaces{Creatable: []string{"far"}}, write, nil, false},
		"it renders one that is another's":      {Namespaces{}, write, []string{"far"}, false},
		"it runs that kind there":               {Namespaces{Running: []Use{write}}, write, nil, true},
		"its values have named it before":       {Namespaces{Running: []Use{writeOther}, IsBaselineKnown: true}, write, nil, true},
		"it runs only the chart's own there":    {Namespaces{Running: []Use{writeOther}, Baseline: []Use{writeOther}, IsBaselineKnown: true}, write, nil, false},
		"that is not known before the baseline": {Namespaces{Running: []Use{writeOther}}, write, nil, false},
		"it has only read there":                {Namespaces{Running: []Use{read}, IsBaselineKnown: true}, write, nil, false},
	} {
		if got := c.known.Allows(c.use, c.rendered); got != c.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}

func TestWhichAnnotationsComeFromTheValues(t *testing.T) {
	documents := func(name, mode string) []object.Document {
		parsed, err := object.Documents(fmt.Sprintf("# Source: a.yaml\n{apiVersion: v1, kind: ConfigMap, metadata: {name: %s, annotations: {skeg.dev/mode: %q}}}", name, mode))
		if err != nil {
			t.Fatal(err)
		}
		return parsed
	}
	const literal = "skeg.dev/mode: disabled"
	for name, c := range map[string]struct {
		baseline         []object.Document
		template, values string
		want             bool
	}{
		"the baseline has it":                   {baseline: documents("state", "disabled")},
		"the baseline has none":                 {baseline: documents("state", ""), template: literal, want: true},
		"the baseline has another value":        {baseline: documents("state", "warn"), want: true},
		"the values rename the object":          {baseline: documents("default", "disabled")},
		"they rename it and switch the mark on": {baseline: documents("default", ""), template: literal, want: true},
		"they switch on a marked object":        {template: literal},
		"they switch it on and fill the mark":   {template: "skeg.dev/mode: {{ .Values.mode }}", want: true},
		"they switch it on and bring the mark":  {template: literal, values: `{"common":{"skeg.dev/mode":"disabled"}}`, want: true},
	} {
		chart := Chart{Baseline: c.baseline, Values: []byte(c.values), Mentions: func(text string) bool { return strings.Contains(c.template, text) }}
		rendered := documents("state", "disabled")
		o := rendered[0].Objects[0]
		left := config.PolicyAnnotationsOf(Without(chart.FromValues(rendered), o, o))
		if got := len(left) == 0; got != c.want || len(config.PolicyAnnotationsOf(o)) != 1 {
			t.Errorf("%s: %v is left of %v", name, left, o)
		}
	}
}
