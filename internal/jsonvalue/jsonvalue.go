// Package jsonvalue works with the untyped values that hold Kubernetes objects and chart
// values: nil, bool, string, int64, float64, []any and map[string]any. Whole numbers stay
// int64, so an object survives a round trip through JSON.
package jsonvalue

import (
	"maps"
	"reflect"
	"slices"
)

// Clone returns a deep copy of a value.
func Clone[T any](value T) T {
	copied, _ := clone(value).(T)
	return copied
}

func clone(value any) any {
	switch value := value.(type) {
	case map[string]any:
		if value == nil {
			return value
		}
		copied := make(map[string]any, len(value))
		for key, field := range value {
			copied[key] = clone(field)
		}
		return copied
	case []any:
		copied := slices.Clone(value)
		for i, item := range copied {
			copied[i] = clone(item)
		}
		return copied
	default:
		return value
	}
}

// Equal reports whether two values are the same. Numbers are compared by value, and a
// null field is the same as an absent one.
func Equal(a, b any) bool {
	if whole, ok := b.(int); ok {
		b = int64(whole)
	}
	switch a := a.(type) {
	case nil, string, bool:
	case int:
		return Equal(int64(a), b)
	case map[string]any:
		b, ok := b.(map[string]any)
		if !ok {
			return false
		}
		for key, field := range a {
			if !Equal(field, b[key]) {
				return false
			}
		}
		for key, field := range b {
			if _, shared := a[key]; !shared && field != nil {
				return false
			}
		}
		return true
	case []any:
		b, ok := b.([]any)
		return ok && slices.EqualFunc(a, b, Equal)
	case int64:
		return a == b || float64(a) == b
	case float64:
		if whole, ok := b.(int64); ok {
			return a == float64(whole)
		}
	default:
		return reflect.DeepEqual(a, b)
	}
	return a == b
}

// Map returns the map that lies under some keys, or nil. It makes no copy.
func Map(value any, keys ...string) map[string]any {
	object, _ := value.(map[string]any)
	for _, key := range keys {
		object, _ = object[key].(map[string]any)
	}
	return object
}

// Keys returns the keys that any of the maps has, sorted.
func Keys(all ...map[string]any) []string {
	var keys []string
	for _, object := range all {
		keys = slices.AppendSeq(keys, maps.Keys(object))
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}
