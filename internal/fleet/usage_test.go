package fleet

import (
	"testing"

	"k8s.io/apimachinery/pkg/types"
)

func TestARecipeIsCollectedOnlyOnceNobodyMayUseIt(t *testing.T) {
	ann, bob := types.NamespacedName{Name: "ann"}, types.NamespacedName{Name: "bob"}
	old, latest := recipeOf("1.0.0"), recipeOf("2.0.0")
	u := newUsage()
	for _, step := range []struct {
		name               string
		change             func() bool
		wakes, collectable bool
	}{
		{"one is entered", func() bool { return u.enter(ann) }, false, false},
		{"and another", func() bool { return u.enter(bob) }, false, false},
		{"those are all", u.begin, true, false},
		{"one has said what it uses", func() bool { return u.use(ann, latest, nil) }, true, false},
		{"the other may go back", func() bool { return u.use(bob, latest, []string{old.ID}) }, true, false},
		{"and says so again", func() bool { return u.use(bob, latest, []string{old.ID}) }, false, false},
		{"it is deleted", func() bool { return u.leave(bob) }, true, true},
	} {
		wakes := step.change()
		if collectable := u.isComplete() && u.users[old.ID] == 0; wakes != step.wakes || collectable != step.collectable {
			t.Errorf("%s: wakes is %t, and collectable %t", step.name, wakes, collectable)
		}
	}
}
