package fleet

import (
	"testing"

	"github.com/skeg-operator/skeg/internal/config"
	"github.com/skeg-operator/skeg/internal/policy"
	"github.com/skeg-operator/skeg/internal/recipe"
	"github.com/skeg-operator/skeg/internal/rollout"
	"github.com/skeg-operator/skeg/internal/status"
)

func TestWhichVersionComesNext(t *testing.T) {
	reachedFrom := func(version, from string) *recipe.Recipe { return recipeOf(version).With(recipe.Settings{From: from}) }
	ancient, kept := recipeOf("0.5.0"), recipeOf("2.5.0")
	one, two, three := reachedFrom("1.0.0", "1.x"), reachedFrom("2.0.0", "1.x || 2.x"), reachedFrom("3.0.0", "2.x || 3.x")
	three.Older = []*recipe.Recipe{two, one}
	runs := func(r *recipe.Recipe) *Origin { return &Origin{Recipe: r.ID, ChartVersion: r.Version, Sealed: true} }
	atGate := runs(two)
	atGate.AtGate = true
	for name, c := range map[string]struct {
		choice       Choice
		request, pin string
		want         *recipe.Recipe
		reason       rollout.Reason
	}{
		"new":                                     {want: three},
		"new, with a range":                       {request: "1.x", want: one},
		"a kept chart is newer":                   {request: "2.x", want: kept},
		"by way of a stop":                        {choice: Choice{Origin: runs(one)}, want: two},
		"from the stop":                           {choice: Choice{Origin: runs(two)}, want: three},
		"not before it has passed its gate":       {choice: Choice{Origin: atGate}, want: two},
		"no way up":                               {choice: Choice{Origin: runs(ancient)}, want: ancient, reason: rollout.NoPath},
		"no way down":                             {choice: Choice{Origin: runs(three)}, request: "1.x", want: three, reason: rollout.NoPath},
		"nor for a pin":                           {choice: Choice{Origin: runs(three)}, pin: "1.0.0", want: three, reason: rollout.NoPath},
		"no such version":                         {choice: Choice{Origin: runs(two)}, request: "7.x", want: two, reason: rollout.NoPath},
		"a pin beats the field":                   {choice: Choice{Origin: runs(one)}, request: "3.x", pin: "1.0.0", want: one, reason: rollout.Pinned},
		"a new chart waits for a slot":            {choice: Choice{Origin: runs(one), NeedsSlot: true}, want: one, reason: rollout.NotAdmitted},
		"and for a window":                        {choice: Choice{Origin: runs(one), OutsideWindow: true}, want: one, reason: rollout.OutsideWindow},
		"a request waits for neither":             {choice: Choice{Origin: runs(one), NeedsSlot: true, OutsideWindow: true}, request: "3.x", want: two},
		"nor does a range that is widened":        {choice: Choice{Origin: runs(two), OutsideWindow: true, Stored: status.Versions{MetRequest: new("2.x")}}, request: ">=2", want: three},
		"a new chart within the range waits":      {choice: Choice{Origin: runs(two), OutsideWindow: true, Stored: status.Versions{MetRequest: new(">=2")}}, request: ">=2", want: two, reason: rollout.OutsideWindow},
		"an install waits for no window":          {choice: Choice{OutsideWindow: true}, want: three},
		"old data gets its own version first":     {choice: Choice{RetainedAt: "1.0.0"}, want: one},
		"also once its marks are gone":            {choice: Choice{Stored: status.Versions{Running: "1.0.0"}}, want: one},
		"or else the first stop":                  {choice: Choice{RetainedAt: "1.5.0"}, want: two},
		"in a halt, no chart that it cannot take": {choice: Choice{RetainedAt: "3.0.0", Halted: true, NeedsSlot: true}, want: three, reason: rollout.NotAdmitted},
		"a stop that fails holds the release":     {choice: Choice{Origin: atGate, Stored: status.Versions{UpgradedFrom: "1.0.0"}}, want: two},
		"new values that fail do not":             {choice: Choice{Origin: atGate, Stored: status.Versions{UpgradedFrom: "2.0.0"}}, want: three},
		"new data gets no old chart":              {choice: Choice{RetainedAt: "3.0.0"}, request: "1.x", want: one, reason: rollout.NoPath},
	} {
		own := &policy.Config{Watch: &config.Watch{VersionFrom: []string{"spec", "version"}}, Latest: three}
		c.choice.Kept = keptRecipes{one, ancient, kept, three}
		c.choice.Effective = policy.Effective{Kind: policy.None().Over(own), Config: own}
		c.choice.Effective.Pin = c.pin
		c.choice.Effective.Request = c.request
		_, got, err := choose(t, c.choice)
		mustNotInstall := c.choice.Origin == nil && c.reason != rollout.ToLatest
		if err != nil || got.Recipe != c.want || got.Reason != c.reason || got.Queued != mustNotInstall {
			t.Errorf("%s: got version %s in %+v, %v", name, got.Recipe.Version, got.Target, err)
		}
	}
}

func TestAFixTakesThePlaceOfAStopThatHasFailed(t *testing.T) {
	broken, mended := recipeOf("2.0.0"), recipeOf("2.0.1")
	latest := recipeOf("3.0.0").With(recipe.Settings{From: ">=2"})
	latest.Older = []*recipe.Recipe{broken, mended}
	own := &policy.Config{Watch: &config.Watch{}, Latest: latest}
	way, err := Plan(t.Context(), Choice{
		Kept:      keptRecipes{broken},
		Effective: policy.Effective{Kind: policy.None().Over(own), Config: own},
		Origin:    &Origin{Recipe: broken.ID, ChartVersion: broken.Version, Sealed: true, AtGate: true},
		Stored:    status.Versions{UpgradedFrom: "1.0.0"},
	})
	if err != nil || way.Next != mended {
		t.Errorf("got version %s, %v", way.Next.Version, err)
	}
}

func TestAKeptRecipeIsNoWayAroundValues(t *testing.T) {
	raw := recipeOf("1.0.0")
	own := &policy.Config{Watch: &config.Watch{}, Latest: recipeOf("2.0.0").With(recipe.Settings{Values: map[string]any{}})}
	c := Choice{Kept: keptRecipes{raw}, Effective: policy.Effective{Kind: policy.None().Over(own), Config: own}}
	c.Effective.Request = "1.x"
	if way, got, err := choose(t, c); err != nil || way.Fault == nil || !got.Queued {
		t.Errorf("a new release gets %+v, %v", got, err)
	}
	c.Origin = &Origin{Recipe: raw.ID, ChartVersion: raw.Version, Sealed: true}
	if way, got, err := choose(t, c); err != nil || way.Fault != nil || got.Recipe != raw {
		t.Errorf("one that runs it gets %+v, %v", got, err)
	}
}
