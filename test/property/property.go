// Package property runs property-based tests from a fixed seed, and generates the
// JSON values that several of them need.
package property

import (
	"flag"
	"testing"

	"pgregory.net/rapid"
)

// Check runs a property with seed 1, unless -rapid.seed gives another.
func Check(t *testing.T, property func(*rapid.T)) {
	t.Helper()
	if flag.Lookup("rapid.seed").Value.String() == "0" {
		for name, value := range map[string]string{"rapid.seed": "1", "rapid.nofailfile": "true"} {
			if err := flag.Set(name, value); err != nil {
				t.Fatal(err)
			}
		}
	}
	rapid.Check(t, property)
}

// Map generates JSON objects with no nulls, nested to a depth. Their keys come from
// a small set, so that two of them overlap.
func Map(depth int) *rapid.Generator[map[string]any] {
	return rapid.MapOfN(rapid.SampledFrom([]string{"a", "b", "c", "d/e", "~"}), value(depth), 0, 4)
}

func value(depth int) *rapid.Generator[any] {
	kinds := []*rapid.Generator[any]{
		rapid.StringN(0, 3, -1).AsAny(), rapid.Int64().AsAny(), rapid.Bool().AsAny(), rapid.SampledFrom([]float64{0.5, -1.25e-9}).AsAny(),
	}
	if depth > 0 {
		kinds = append(kinds, Map(depth-1).AsAny(), Map(depth-1).AsAny(), rapid.SliceOfN(value(depth-1), 0, 3).AsAny())
	}
	return rapid.OneOf(kinds...)
}
