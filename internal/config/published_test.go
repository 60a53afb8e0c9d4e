package config

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestAWatchWithoutItsRecipeMeansTheSameOtherwise(t *testing.T) {
	for _, watch := range slices.Concat(mustRead(t, with("fixedValues: {password: &shared pine-needle}")), readFixture(t)) {
		got, problems := Read(Input{Content: []byte(watch.WithoutRecipe), WithoutRecipes: true})
		if len(problems) > 0 || strings.Contains(watch.WithoutRecipe, "pine-needle") {
			t.Fatalf("got %v of:\n%s", problems, watch.WithoutRecipe)
		}
		watch.ChartPath = ""
		watch.OverrideValues = nil
		watch.FixedValues = map[string]any{}
		if diff := cmp.Diff([]Watch{watch}, got, meaning); diff != "" {
			t.Error(diff)
		}
	}
}

func readFixture(t *testing.T) []Watch {
	t.Helper()
	watches, problems := Read(Input{Path: fixture})
	if len(problems) > 0 {
		t.Fatal(problems)
	}
	return watches
}
