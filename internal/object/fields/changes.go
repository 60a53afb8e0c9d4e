package fields

import (
	"github.com/skeg-operator/skeg/internal/object/pointer"
	"github.com/skeg-operator/skeg/plugins/strategy"
)

// Changes returns where the visible part of an object differs from the desired one. ChangedBy gives
// the managers of a field, other than the operator; with no managedFields, any addition counts.
func Changes(desired, live map[string]any, schema *strategy.Schema, ownershipUnknown bool, changedBy func(Path) []string) []strategy.Change {
	var changes []strategy.Change
	for _, path := range Diff(desired, live, schema) {
		managers := changedBy(path)
		declared, present := !IsEmpty(Get(desired, path, schema)), !IsEmpty(Get(live, path, schema))
		if declared || len(managers) > 0 || ownershipUnknown && present {
			changes = append(changes, strategy.Change{Path: Format(path), Managers: managers})
		}
	}
	return changes
}

// Tolerating returns a copy of a strategy's object with the live values at some patterns. Desired and live are the request's.
func Tolerating(answer, desired, live map[string]any, schema *strategy.Schema, patterns []pointer.Pattern) map[string]any {
	if len(patterns) == 0 {
		return answer
	}
	return NewView(desired, live, schema, nil, patterns).WithHidden(answer)
}
