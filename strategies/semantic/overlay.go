package semantic

import (
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/skeg-operator/skeg/plugins/strategy"
)

// overlay returns live with all that desired declares. Where the two mean the same
// it keeps live's spelling, so the result equals live exactly if nothing has drifted.
// It changes neither argument, and shares their parts.
func overlay(desired, live any, schema *strategy.Schema) any {
	switch desired := desired.(type) {
	case nil:
		return live
	case map[string]any:
		if schema == nil || !schema.Atomic {
			return overlayMap(desired, live, schema)
		}
	case []any:
		if schema.Keyed() {
			return overlayList(desired, live, schema)
		}
	}
	if same(desired, live, schema) {
		return live
	}
	return desired
}

func overlayMap(desired map[string]any, live any, schema *strategy.Schema) any {
	liveFields, _ := live.(map[string]any)
	result := maps.Clone(liveFields)
	for key, field := range desired {
		value := overlay(field, liveFields[key], schema.Field(key))
		if _, isMap := field.(map[string]any); value == nil && isMap && schema != nil && schema.Union {
			value = map[string]any{}
		}
		if value == nil {
			continue
		}
		if result == nil {
			result = map[string]any{}
		}
		result[key] = value
	}
	if result == nil {
		return live
	}
	return result
}

// overlayList keeps the items that others added in their places, and puts the
// declared ones in the declared order.
func overlayList(desired []any, live any, schema *strategy.Schema) any {
	if len(desired) == 0 {
		return live
	}
	liveItems, _ := live.([]any)
	declared := make([]any, len(desired))
	for i, at := range schema.Pair(desired, liveItems) {
		declared[i] = desired[i]
		if at >= 0 {
			declared[i] = overlay(desired[i], liveItems[at], schema.Item())
		}
	}
	// A second item with a declared key is no addition: as a variable, it overrides the first.
	return schema.Interleave(declared, liveItems, func(item any) bool { return schema.Pair([]any{item}, desired)[0] < 0 })
}

// same compares two values as wholes.
func same(desired, live any, schema *strategy.Schema) bool {
	switch desired := desired.(type) {
	case map[string]any:
		liveFields, ok := live.(map[string]any)
		for key := range liveFields {
			ok = ok && (desired[key] != nil || liveFields[key] == nil)
		}
		for key, field := range desired {
			ok = ok && same(field, liveFields[key], schema.Field(key))
		}
		return ok
	case []any:
		// The server stores an empty list as none.
		liveItems, ok := live.([]any)
		return (ok || live == nil) && slices.EqualFunc(desired, liveItems, func(a, b any) bool { return same(a, b, schema.Item()) })
	}
	return strategy.Equal(desired, live) || schema != nil && schema.Quantity && sameQuantity(desired, live)
}

func sameQuantity(a, b any) bool {
	first, err := resource.ParseQuantity(fmt.Sprint(a))
	if err != nil {
		return false
	}
	second, err := resource.ParseQuantity(fmt.Sprint(b))
	return err == nil && first.Cmp(second) == 0
}
