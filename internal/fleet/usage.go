package fleet

import (
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/skeg-operator/skeg/internal/recipe"
)

// usage counts which releases use which recipes. Each change reports whether the store may need work.
type usage struct {
	// uses holds the IDs that each release runs, may go back to, or is on its way to. Users is its reverse.
	uses  map[types.NamespacedName][]string
	users map[string]int
	// targets are the target recipes of releases, by their IDs.
	targets map[string]*recipe.Recipe
	// unknown are the releases that have not said what they use, and counted is set once all have been entered.
	unknown map[types.NamespacedName]bool
	counted bool
}

func newUsage() usage {
	return usage{
		uses:    map[types.NamespacedName][]string{},
		users:   map[string]int{},
		targets: map[string]*recipe.Recipe{},
		unknown: map[types.NamespacedName]bool{},
	}
}

// isComplete reports whether a recipe that has no user may be deleted.
func (u *usage) isComplete() bool {
	return u.counted && len(u.unknown) == 0
}

func (u *usage) enter(name types.NamespacedName) bool {
	if u.uses[name] == nil {
		u.unknown[name] = true
	}
	return false
}

func (u *usage) begin() bool {
	u.counted = true
	return true
}

func (u *usage) use(name types.NamespacedName, target *recipe.Recipe, recorded []string) bool {
	isNew := u.targets[target.ID] == nil
	if isNew {
		u.targets[target.ID] = target
	}
	return u.replace(name, append(slices.Clip(recorded), target.ID)) || isNew
}

func (u *usage) leave(name types.NamespacedName) bool {
	defer delete(u.uses, name)
	return u.replace(name, nil)
}

func (u *usage) replace(name types.NamespacedName, ids []string) bool {
	changed := u.unknown[name] && len(u.unknown) == 1
	for _, id := range ids {
		u.users[id]++
	}
	for _, id := range u.uses[name] {
		u.users[id]--
		if u.users[id] == 0 {
			delete(u.users, id)
			delete(u.targets, id)
			changed = true
		}
	}
	delete(u.unknown, name)
	u.uses[name] = ids
	return changed
}
