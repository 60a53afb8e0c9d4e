package helmversion

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"helm.sh/helm/v3/pkg/chart"
	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"

	"github.com/skeg-operator/skeg/test/property"
)

func chartWith(name string, defaults map[string]any, subcharts ...*chart.Chart) *chart.Chart {
	c := &chart.Chart{Metadata: &chart.Metadata{Name: name}, Values: defaults}
	c.AddDependency(subcharts...)
	return c
}

func valuesOfDepth(depth int) *rapid.Generator[map[string]any] {
	value := rapid.SampledFrom([]any{"one", "two"})
	if depth > 1 {
		value = rapid.OneOf(value, valuesOfDepth(depth-1).AsAny())
	}
	return rapid.MapOfN(rapid.SampledFrom([]string{"a", "b"}), value, 1, 2)
}

func TestWithNoNullsTheDefaultsAreAddedAsByHelm(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		draw := func(label string) map[string]any {
			values := valuesOfDepth(2).Draw(t, label)
			values["global"] = valuesOfDepth(4).Draw(t, label+"'s globals")
			return values
		}
		c := chartWith("top", draw("top"), chartWith("mid", draw("mid"), chartWith("low", draw("low"))), chartWith("other", draw("other")))
		values := draw("values")
		values["mid"] = draw("values for mid")
		want, _ := ThreeKeepingNulls.Coalesce(c, values)
		got, err := Three.Coalesce(c, values)
		if diff := cmp.Diff(want, got); diff != "" || err != nil {
			t.Fatalf("got %v and a difference from Helm:\n%s", err, diff)
		}
	})
}

func TestASubchartRemovesANullFromTheGlobalsThatItShares(t *testing.T) {
	parse := func(text string) (values map[string]any) {
		if err := yaml.Unmarshal([]byte(text), &values); err != nil {
			t.Fatal(err)
		}
		return values
	}
	c := chartWith("top", parse("global: {a: {b: {x: 1, z: null}}}"), chartWith("db", parse("global: {a: {b: {z: 2}}}")))
	got, err := Three.Coalesce(c, nil)
	if diff := cmp.Diff(parse("{global: {a: {b: {x: 1}}}, db: {global: {a: {b: {x: 1}}}}}"), got); diff != "" || err != nil {
		t.Errorf("got %v and:\n%s", err, diff)
	}
}
