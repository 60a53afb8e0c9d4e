package fields

import (
	"github.com/skeg-operator/skeg/plugins/strategy"
)

// Prune returns the part of a schema that describes a value's fields. Unlike a
// whole schema it is small and has no cycles, so it can be sent to a strategy.
func Prune(schema *strategy.Schema, value any) *strategy.Schema {
	return prune(schema, []any{value})
}

// prune takes all the values that share one schema, such as the items of a list.
func prune(schema *strategy.Schema, values []any) *strategy.Schema {
	if schema == nil {
		return nil
	}
	var elements []any
	known := map[string][]any{}
	for _, value := range values {
		switch value := value.(type) {
		case []any:
			elements = append(elements, value...)
		case map[string]any:
			for key, field := range value {
				if schema.Fields[key] != nil {
					known[key] = append(known[key], field)
				} else if schema.Elem != nil {
					elements = append(elements, field)
				}
			}
		}
	}
	pruned := *schema
	pruned.Fields, pruned.Elem = nil, nil
	if len(elements) > 0 {
		pruned.Elem = prune(schema.Elem, elements)
	}
	for key, field := range schema.Fields {
		// A key's default matters most where the value leaves the key out.
		if known[key] != nil || field != nil && field.Default != nil {
			if pruned.Fields == nil {
				pruned.Fields = map[string]*strategy.Schema{}
			}
			pruned.Fields[key] = prune(field, known[key])
		}
	}
	return &pruned
}
