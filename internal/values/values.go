// Package values works out what a custom resource's chart is rendered with, and its digest.
package values

import (
	"fmt"
	"maps"
	"slices"

	"github.com/skeg-operator/skeg/internal/jsonvalue"
	"github.com/skeg-operator/skeg/internal/recipe"
)

// Limits on a release's values, far above real use. Helm copies values many times
// over, so larger ones would take memory from every other release.
const (
	maxBytes = 1 << 20
	maxDepth = 100
)

// UnusableError is a fault in what a user gave. Waiting does not mend it, and a watch tells when it has been mended.
type UnusableError struct{ Err error }

func (e *UnusableError) Error() string { return e.Err.Error() }
func (e *UnusableError) Unwrap() error { return e.Err }

func unusable(format string, args ...any) error {
	return &UnusableError{fmt.Errorf(format, args...)}
}

// Merge merges what a chart is rendered with, weakest first: the values of each source, the
// custom resource's spec, and the recipe's own. Helm adds the chart's defaults beneath.
// The result shares nothing with the arguments. An error is an [*UnusableError].
func Merge(r *recipe.Recipe, spec map[string]any, sources ...map[string]any) (map[string]any, error) {
	set, err := r.Values()
	if err != nil {
		return nil, &UnusableError{err}
	}
	values := map[string]any{}
	for _, layer := range slices.Concat(sources, []map[string]any{spec}, set) {
		if tooDeep(layer, maxDepth) {
			return nil, unusable("the values are nested more than %d levels deep", maxDepth)
		}
		merge(values, jsonvalue.Clone(layer))
	}
	encoded, err := jsonvalue.Encode(values)
	if err != nil {
		return nil, unusable("the values are not JSON: %w", err)
	}
	if len(encoded) > maxBytes {
		return nil, unusable("the values are too large: %d bytes, and the limit is %d (1 MiB)", len(encoded), maxBytes)
	}
	return values, nil
}

// Follows reports whether a release's stored values have all that a recipe sets.
func Follows(r *recipe.Recipe, stored map[string]any) bool {
	merged, err := Merge(r, stored)
	return err == nil && Digest(merged) == Digest(stored)
}

// merge keeps a null, which tells Helm to drop the chart's default.
func merge(into, layer map[string]any) {
	for key, value := range layer {
		weaker, _ := into[key].(map[string]any)
		if stronger, isMap := value.(map[string]any); isMap && weaker != nil {
			merge(weaker, stronger)
		} else {
			into[key] = value
		}
	}
}

func tooDeep(value any, levels int) bool {
	switch value := value.(type) {
	case map[string]any:
		return tooDeep(slices.Collect(maps.Values(value)), levels)
	case []any:
		return levels == 0 || slices.ContainsFunc(value, func(item any) bool { return tooDeep(item, levels-1) })
	}
	return false
}

// Digest takes values as a release record returns them, where every number is a float64.
// Seals are taken over it, so its form must not change.
func Digest(values map[string]any) string {
	// These values have been JSON before.
	digest, _ := jsonvalue.Digest(asFloats(values))
	return digest
}

func asFloats(value any) any {
	switch value := value.(type) {
	case map[string]any:
		converted := make(map[string]any, len(value))
		for key, field := range value {
			converted[key] = asFloats(field)
		}
		return converted
	case []any:
		converted := make([]any, len(value))
		for i, item := range value {
			converted[i] = asFloats(item)
		}
		return converted
	case int64:
		return float64(value)
	}
	return value
}
