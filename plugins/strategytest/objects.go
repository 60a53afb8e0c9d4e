package strategytest

import (
	"maps"
	"slices"
	"strings"

	"github.com/skeg-operator/skeg/internal/object/fields"
	"github.com/skeg-operator/skeg/plugins/strategy"
)

// view is what the operator lets the strategy see of a scenario's object.
func (s *session) view(sc scenario) fields.View {
	return fields.NewView(sc.desired, sc.live, sc.schema, nil, s.leaves)
}

// differences lists the paths at which two objects differ, as the operator would report them.
func differences(a, b strategy.Object, schema *strategy.Schema) string {
	return strings.Join(fields.FormatAll(fields.Diff(a, b, schema)), ", ")
}

// fill adds defaults to a value where it has nothing. The first item of a list of
// defaults is for every item.
func fill(value, defaults any) {
	switch defaults := defaults.(type) {
	case map[string]any:
		members, ok := value.(map[string]any)
		if !ok {
			return
		}
		for key, field := range defaults {
			if members[key] != nil {
				fill(members[key], field)
			} else if !hasItemDefaults(field) {
				members[key] = strategy.Clone(field)
			}
		}
	case []any:
		if items, ok := value.([]any); ok && len(defaults) > 0 {
			for _, item := range items {
				fill(item, defaults[0])
			}
		}
	}
}

// hasItemDefaults reports whether a default only makes sense for items that exist.
func hasItemDefaults(defaults any) bool {
	switch defaults := defaults.(type) {
	case map[string]any:
		return slices.ContainsFunc(slices.Collect(maps.Values(defaults)), hasItemDefaults)
	case []any:
		if len(defaults) > 0 {
			_, isMap := defaults[0].(map[string]any)
			return isMap
		}
	}
	return false
}
