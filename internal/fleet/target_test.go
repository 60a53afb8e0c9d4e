package fleet

import (
	"context"
	"slices"
	"testing"

	"helm.sh/helm/v3/pkg/chart"

	"github.com/skeg-operator/skeg/internal/config"
	"github.com/skeg-operator/skeg/internal/policy"
	"github.com/skeg-operator/skeg/internal/recipe"
	"github.com/skeg-operator/skeg/internal/rollout"
	"github.com/skeg-operator/skeg/internal/route"
)

func recipeOf(version string) *recipe.Recipe {
	c := &chart.Chart{Metadata: &chart.Metadata{Name: "shop", Version: version}, Raw: []*chart.File{{Name: "Chart.yaml", Data: []byte(version)}}}
	return recipe.New(c, "shop", recipe.Settings{})
}

// keptRecipes are in the order of their age, and the first is the last good one.
type keptRecipes []*recipe.Recipe

func (k keptRecipes) Get(_ context.Context, id string) (*recipe.Recipe, error) {
	return withID(id, k...), nil
}

func (k keptRecipes) ForPin(version string) string {
	if at := slices.IndexFunc(k, func(r *recipe.Recipe) bool { return r.Version == version }); at >= 0 {
		return k[at].ID
	}
	return ""
}

func (k keptRecipes) LastGood() string      { return k[0].ID }
func (k keptRecipes) Charts() []route.Chart { return recipe.Waypoints(k) }

func choose(t *testing.T, c Choice) (Itinerary, Target, error) {
	t.Helper()
	way, err := Plan(t.Context(), c)
	if err != nil {
		return way, Target{}, err
	}
	target, err := Choose(t.Context(), c, way)
	return way, target, err
}

func TestChoose(t *testing.T) {
	one, two, lost, latest := recipeOf("1.0.0"), recipeOf("2.0.0"), recipeOf("2.5.0"), recipeOf("3.0.0")
	earlier := latest.With(recipe.Settings{Overrides: map[string]string{"image": "earlier"}})
	runs := func(r *recipe.Recipe) *Origin { return &Origin{Recipe: r.ID, ChartVersion: r.Version, Sealed: true} }
	inFlight := rollout.Slot{Recipe: "a-b", InFlight: true}
	for name, c := range map[string]struct {
		choice        Choice
		pin           string
		want          *recipe.Recipe
		queued, fault bool
	}{
		"no rollout":                       {choice: Choice{Origin: runs(two)}, want: latest},
		"waiting for a slot":               {choice: Choice{Origin: runs(two), NeedsSlot: true}, want: two},
		"with a slot":                      {choice: Choice{Origin: runs(two), NeedsSlot: true, Slot: inFlight}, want: latest},
		"waiting, on a recipe that's lost": {choice: Choice{Origin: runs(lost), NeedsSlot: true}, want: latest, queued: true},
		"waiting, with an unsealed record": {choice: Choice{Origin: &Origin{Recipe: one.ID}, NeedsSlot: true}, want: one, queued: true},
		"new":                              {choice: Choice{NeedsSlot: true}, want: latest},
		"new, during a halt":               {choice: Choice{NeedsSlot: true, Halted: true}, want: one},
		"pinned where it is":               {choice: Choice{Origin: runs(two)}, pin: "2.0.0", want: two},
		"pinned to an older version":       {choice: Choice{Origin: runs(two)}, pin: "1.0.0", want: one},
		"pinned to the latest version":     {choice: Choice{Origin: runs(two)}, pin: "3.0.0", want: latest},
		"pinned to the latest version, with another recipe": {choice: Choice{Origin: runs(earlier), Present: earlier}, pin: "3.0.0", want: earlier},
		"pinned, with an unsealed record":                   {choice: Choice{Origin: &Origin{Recipe: one.ID, ChartVersion: "2.0.0"}}, pin: "2.0.0", want: one, queued: true},
		"pinned to one that is not kept":                    {choice: Choice{Origin: runs(two)}, pin: "0.1.0", want: two, fault: true},
		"pinned to its own, that's lost":                    {choice: Choice{Origin: runs(lost)}, pin: "2.5.0", want: latest, queued: true},
	} {
		own := &policy.Config{Watch: &config.Watch{}, Latest: latest}
		c.choice.Kept = keptRecipes{one, two, latest}
		c.choice.Effective = policy.Effective{Kind: policy.None().Over(own), Config: own, Settings: policy.Settings{Pin: c.pin}}
		way, got, err := choose(t, c.choice)
		if err != nil || got.Recipe != c.want || got.Queued != c.queued || (way.Fault != nil) != c.fault {
			t.Errorf("%s: got version %s in %+v, %v", name, got.Recipe.Version, got, err)
		}
	}
}
