package ownapi

import (
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/skeg-operator/skeg/internal/crdschema"
	"github.com/skeg-operator/skeg/internal/jsonvalue"
	"github.com/skeg-operator/skeg/internal/mapping"
)

// versionField is the one in which a resource asks for a version of the chart.
const versionField = "version"

// Watch is the start of a watch's keys for a schema.
type Watch struct {
	HasVersion bool
	// Passed are the fields for which the chart has a value of the same name. The vendor has to place the Others.
	Passed, Others []Field
}

// Field is one of the spec, with the text that reads it.
type Field struct{ Name, Text string }

// StartWatch passes on each field for which the chart has a value of its name.
func StartWatch(spec crdschema.Schema, chartValues map[string]any) Watch {
	var w Watch
	for _, name := range slices.Sorted(maps.Keys(spec.Properties)) {
		field := Field{name, "${spec." + name + "}"}
		if _, err := mapping.ParseText(field.Text); err != nil || !identifier.MatchString(name) {
			field.Text = fmt.Sprintf("${spec[%q]}", name)
		}
		switch _, isValue := chartValues[name]; {
		case name == versionField && spec.Properties[name].Type == "string":
			w.HasVersion = true
		case isValue:
			w.Passed = append(w.Passed, field)
		default:
			w.Others = append(w.Others, field)
		}
	}
	return w
}

var identifier = regexp.MustCompile(`^[A-Za-z_]\w*$`)

// Values returns the watch's `values`.
func (w Watch) Values() map[string]any {
	values := map[string]any{}
	for _, field := range w.Passed {
		values[field.Name] = field.Text
	}
	return values
}

// Sample returns a spec with each field that has an example, or that is required and has no default.
// Guessed are the paths of those for which the schema suggests no value.
func Sample(spec crdschema.Schema) (fields map[string]any, guessed []string) {
	fields = map[string]any{}
	for _, name := range slices.Sorted(maps.Keys(spec.Properties)) {
		property := spec.Properties[name]
		suggested := property.Example
		if suggested == nil && (property.Default != nil || !slices.Contains(spec.Required, name)) {
			continue
		}
		if suggested == nil && len(property.Enum) > 0 {
			suggested = &property.Enum[0]
		}
		var value any
		switch {
		case suggested != nil:
			// It has been JSON before.
			_ = jsonvalue.DecodeInto(suggested.Raw, &value)
		case property.Type == "object":
			inner, guesses := Sample(property)
			value = inner
			for _, path := range guesses {
				guessed = append(guessed, name+"."+path)
			}
		default:
			value = placeholder(property)
			guessed = append(guessed, name)
		}
		fields[name] = value
	}
	return fields, guessed
}

func placeholder(property crdschema.Schema) any {
	switch property.Type {
	case "integer", "number":
		return int64(math.Ceil(ptr.Deref(property.Minimum, 1)))
	case "boolean":
		return false
	case "array":
		return []any{}
	}
	return "example"
}
