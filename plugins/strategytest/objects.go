package strategytest

import (
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/skeg-operator/skeg/internal/pointer"
	"github.com/skeg-operator/skeg/plugins/strategy"
)

// view returns a copy of an object without what the operator hides from a strategy.
func (s *session) view(object, desired strategy.Object) strategy.Object {
	object = strategy.Clone(object)
	delete(object, "status")
	metadata := child(object, "metadata")
	maps.DeleteFunc(metadata, func(field string, _ any) bool {
		if field != "labels" && field != "annotations" {
			return field != "name" && field != "namespace"
		}
		entries, declared := child(metadata, field), child(desired, "metadata", field)
		maps.DeleteFunc(entries, func(key string, _ any) bool { return declared[key] == nil })
		return len(entries) == 0 && declared == nil
	})
	for _, pattern := range s.leaves {
		without(object, pattern)
	}
	return object
}

// without removes what a pattern names from a value, in place where it can.
func without(value any, pattern pointer.Pattern) any {
	step, last := pattern[0], len(pattern) == 1
	switch value := value.(type) {
	case map[string]any:
		for key, field := range value {
			switch {
			case !step.Any && (step.Key != "" || step.Name != key):
			case last:
				delete(value, key)
			default:
				value[key] = without(field, pattern[1:])
			}
		}
	case []any:
		kept := value[:0]
		for i, item := range value {
			fields, _ := item.(map[string]any)
			switch {
			case !step.Any && step.Name != strconv.Itoa(i) && (step.Key == "" || fmt.Sprint(fields[step.Key]) != step.Value):
				kept = append(kept, item)
			case !last:
				kept = append(kept, without(item, pattern[1:]))
			}
		}
		return slices.Clip(kept)
	}
	return value
}

// fill adds defaults to a value where it has nothing. The first item of a list of
// defaults is for every item.
func fill(value, defaults any) {
	switch defaults := defaults.(type) {
	case map[string]any:
		fields, ok := value.(map[string]any)
		if !ok {
			return
		}
		for key, field := range defaults {
			if fields[key] != nil {
				fill(fields[key], field)
			} else if !hasItemDefaults(field) {
				fields[key] = strategy.Clone(field)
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

// child returns the map under some keys, or nil.
func child(object strategy.Object, keys ...string) strategy.Object {
	for _, key := range keys {
		object, _ = object[key].(map[string]any)
	}
	return object
}
