package release_test

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/skeg-operator/skeg/internal/release"
	"github.com/skeg-operator/skeg/internal/watches"
	"github.com/skeg-operator/skeg/plugins/strategy"
	"github.com/skeg-operator/skeg/test/property"
)

func TestValuesMergeWeakestFirst(t *testing.T) {
	watch := &watches.Watch{OverrideValues: map[string]string{"m.d": "4"}}
	got, err := release.Values(watch, property.Object(t, `{m: {c: spec, d: spec}, list: [spec], dropped: null}`),
		property.Object(t, `{m: {a: first, b: first}, list: [first, first]}`), property.Object(t, `{m: {b: second, c: second}}`))
	want := property.Object(t, `{m: {a: first, b: second, c: spec, d: "4"}, list: [spec]}`)
	if _, keepsNull := got["dropped"]; err != nil || !strategy.Equal(got, want) || !keepsNull {
		t.Errorf("got %v, %v; want %v and a null", got, err, want)
	}
}

func TestValuesLeaveTheirLayersAlone(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		spec, source := property.Map(3).Draw(t, "spec"), property.Map(3).Draw(t, "source")
		before := strategy.Clone([]any{spec, source})
		merged, err := release.Values(&watches.Watch{}, spec, source)
		again, _ := release.Values(&watches.Watch{}, spec, merged)
		if err != nil || !strategy.Equal(before, []any{spec, source}) || !strategy.Equal(merged, again) {
			t.Fatalf("got %v, then %v, %v", merged, again, err)
		}
	})
}

func TestValuesPastTheLimitsAreRefused(t *testing.T) {
	nested := func(levels int) map[string]any {
		values := map[string]any{}
		for range levels - 1 {
			values = map[string]any{"a": values}
		}
		return values
	}
	if _, err := release.Values(&watches.Watch{}, nested(100)); err != nil {
		t.Error(err)
	}
	for want, spec := range map[string]map[string]any{"100 levels": nested(101), "1 MiB": {"a": strings.Repeat("x", 1<<20)}} {
		if _, err := release.Values(&watches.Watch{}, spec); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}
