package values_test

import (
	"strings"
	"testing"

	"helm.sh/helm/v3/pkg/chart"
	"pgregory.net/rapid"

	"github.com/skeg-operator/skeg/internal/jsonvalue"
	"github.com/skeg-operator/skeg/internal/recipe"
	"github.com/skeg-operator/skeg/internal/values"
	"github.com/skeg-operator/skeg/test/property"
)

func TestValuesMergeWeakestFirst(t *testing.T) {
	watch := overriding(map[string]string{"m.d": "4"})
	got, err := values.Merge(watch, property.Object(t, `{m: {c: spec, d: spec}, list: [spec], dropped: null}`),
		property.Object(t, `{m: {a: first, b: first}, list: [first, first]}`), property.Object(t, `{m: {b: second, c: second}}`))
	want := property.Object(t, `{m: {a: first, b: second, c: spec, d: "4"}, list: [spec]}`)
	if _, keepsNull := got["dropped"]; err != nil || !jsonvalue.Equal(got, want) || !keepsNull {
		t.Errorf("got %v, %v; want %v and a null", got, err, want)
	}
}

func TestValuesLeaveTheirLayersAlone(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		spec, source := property.Map(3).Draw(t, "spec"), property.Map(3).Draw(t, "source")
		before := jsonvalue.Clone([]any{spec, source})
		merged, err := values.Merge(overriding(nil), spec, source)
		again, _ := values.Merge(overriding(nil), spec, merged)
		if err != nil || !jsonvalue.Equal(before, []any{spec, source}) || !jsonvalue.Equal(merged, again) {
			t.Fatalf("got %v, then %v, %v", merged, again, err)
		}
	})
}

func TestValuesPastTheLimitsAreRefused(t *testing.T) {
	nested := func(levels int) map[string]any {
		tree := map[string]any{}
		for range levels - 1 {
			tree = map[string]any{"a": tree}
		}
		return tree
	}
	if _, err := values.Merge(overriding(nil), nested(100)); err != nil {
		t.Error(err)
	}
	for want, spec := range map[string]map[string]any{"100 levels": nested(101), "1 MiB": {"a": strings.Repeat("x", 1<<20)}} {
		if _, err := values.Merge(overriding(nil), spec); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func overriding(overrides map[string]string) *recipe.Recipe {
	return recipe.New(&chart.Chart{Metadata: &chart.Metadata{Name: "any"}}, "any", recipe.Settings{Overrides: overrides})
}
