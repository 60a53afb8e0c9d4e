package fields

import (
	"maps"
	"slices"

	"github.com/skeg-operator/skeg/internal/jsonvalue"
	"github.com/skeg-operator/skeg/plugins/strategy"
)

// Merge returns live with all that after declares, and without what only before did.
// Fields that neither declares stay. The result shares parts with the arguments.
//
// A strategic merge patch does the same, but knows a list item by one key only. It
// goes wrong for a port with two protocols, and for a variable that is given twice.
func Merge(before, after, live map[string]any, schema *strategy.Schema) map[string]any {
	merged := map[string]any{}
	// The members of a union exclude each other, so a new choice ends the server's defaults for the old.
	if schema == nil || !schema.Union || jsonvalue.Equal(before, after) {
		maps.Copy(merged, live)
	}
	for _, key := range jsonvalue.Keys(before, after) {
		merged[key] = merge(before[key], after[key], live[key], schema.Field(key))
		// A null that the chart spells out is sent on, so that the server makes of it what it would on an
		// install. In a ConfigMap's data, for one, that is empty text.
		if _, spelt := after[key]; merged[key] == nil && !spelt {
			delete(merged, key)
		}
		if alias, ok := aliases[key]; ok && after[alias] == nil && !jsonvalue.Equal(before[key], after[key]) && jsonvalue.Equal(live[key], live[alias]) {
			delete(merged, alias)
		}
	}
	return merged
}

func merge(before, after, live any, schema *strategy.Schema) any {
	if before == nil && after == nil {
		return live
	}
	beforeItems, wasList := before.([]any)
	afterItems, isList := after.([]any)
	afterFields, isMap := after.(map[string]any)
	switch {
	case isMap && (schema == nil || !schema.Atomic):
		return Merge(as[map[string]any](before), afterFields, as[map[string]any](live), schema)
	case schema.Keyed() && (isList || wasList && after == nil):
		if items := mergeItems(beforeItems, afterItems, as[[]any](live), schema); len(items) > 0 {
			return items
		}
		return nil
	}
	// A map that is dropped goes whole: the defaults in it mean nothing alone.
	return after
}

func mergeItems(before, after, live []any, schema *strategy.Schema) []any {
	declared, inBefore, inLive := slices.Clone(after), schema.Pair(after, before), schema.Pair(after, live)
	for i := range declared {
		declared[i] = merge(at(before, inBefore[i]), after[i], at(live, inLive[i]), schema.Item())
	}
	return schema.Interleave(declared, live, func(item any) bool { return schema.Pair([]any{item}, before)[0] < 0 })
}

func as[T any](value any) T {
	typed, _ := value.(T)
	return typed
}

func at(list []any, index int) any {
	if index < 0 {
		return nil
	}
	return list[index]
}
