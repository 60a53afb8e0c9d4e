package reconcile

import (
	"testing"

	"helm.sh/helm/v3/pkg/chart"

	"github.com/skeg-operator/skeg/internal/engine"
	"github.com/skeg-operator/skeg/internal/recipe"
	"github.com/skeg-operator/skeg/internal/status"
)

func TestARolledBackReleaseLeavesTheLatestRecipeWithNewValues(t *testing.T) {
	latest := recipe.New(&chart.Chart{Metadata: &chart.Metadata{Name: "shop"}}, "shop", recipe.Settings{})
	good := latest.With(recipe.Settings{Overrides: map[string]string{"image": "good"}})
	stored := status.Status{RolledBackFrom: "latest", Attempts: &status.Attempts{Inputs: "failed"}}
	for name, c := range map[string]struct {
		token   string
		present *recipe.Recipe
		values  valuesState
		want    bool
	}{
		"the inputs that have failed": {"latest", latest, valuesState{digest: "a", inputs: "failed"}, false},
		"new values":                  {"latest", latest, valuesState{digest: "b", inputs: "new"}, true},
		"values that cannot be read":  {"latest", latest, valuesState{inputs: "new"}, false},
		"once it has left":            {"latest", good, valuesState{}, true},
		"a new recipe, or a new ask":  {"later", good, valuesState{digest: "b", inputs: "new"}, false},
	} {
		o := observed{rollback: rollbackStateOf(stored, c.token), values: c.values, tools: &engine.Tools{Recipe: c.present}}
		o.way.Next = latest
		if got := o.staysRolledBack(); got != c.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}
