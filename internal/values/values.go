// Package values works out what a custom resource's chart is rendered with, and its digest.
package values

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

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

// OfResource returns the values that a resource gives: its spec, or what the recipe's `values` make of it. An error is an [*UnusableError].
func OfResource(r *recipe.Recipe, resource *unstructured.Unstructured) (map[string]any, error) {
	spec, isMap := resource.Object["spec"].(map[string]any)
	if !isMap && resource.Object["spec"] != nil {
		return nil, unusable("the spec must be a map of the chart's values")
	}
	m, err := r.Mapping()
	if m != nil && err == nil {
		spec, err = m.Of(resource)
	}
	if err != nil {
		return nil, &UnusableError{err}
	}
	return spec, nil
}

// OfVendor returns the values of a release whose resource gives nothing but its name. An error is an [*UnusableError].
func OfVendor(r *recipe.Recipe, namespace, name string) (map[string]any, error) {
	m, err := r.Mapping()
	switch {
	case err != nil:
		return nil, &UnusableError{err}
	case m == nil:
		return Merge(r, nil)
	}
	return Merge(r, m.WithNoSpec(namespace, name))
}

// Follows reports whether a release's stored values have all that a recipe sets.
func Follows(r *recipe.Recipe, stored map[string]any) bool {
	return DigestUnder(r, stored) == Digest(stored)
}

// DigestUnder returns the [Digest] of a release's stored values with those of a recipe put over them, or "" if that cannot be done.
func DigestUnder(r *recipe.Recipe, stored map[string]any) string {
	merged, err := Merge(r, stored)
	if err != nil {
		return ""
	}
	return Digest(merged)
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

// Digest changes with any value. It is the same before and after a record has stored the values.
func Digest(values map[string]any) string {
	return digest(values, maxExact)
}

// RoundedDigest takes every number as a float64, as the Helm CLI does when it writes a record
// again. Seals are taken over it, so its form must not change.
func RoundedDigest(values map[string]any) string {
	return digest(values, math.Inf(1))
}

// maxExact is the size up to which a float64 holds every whole number.
const maxExact = 1 << 53

func digest(values map[string]any, roundedUpTo float64) string {
	// These values have been JSON before.
	text, _ := jsonvalue.Digest(asFloats(values, roundedUpTo))
	return text
}

// asFloats converts the whole numbers that are below some size.
func asFloats(value any, limit float64) any {
	switch value := value.(type) {
	case map[string]any:
		converted := make(map[string]any, len(value))
		for key, field := range value {
			converted[key] = asFloats(field, limit)
		}
		return converted
	case []any:
		converted := make([]any, len(value))
		for i, item := range value {
			converted[i] = asFloats(item, limit)
		}
		return converted
	case int64:
		if math.Abs(float64(value)) < limit {
			return float64(value)
		}
	case float64:
		if value == 0 {
			// A record gives -0 back as 0.
			return 0.0
		}
	}
	return value
}
