// Package fleet is what the releases of one kind share: the rollout of the latest recipe, and the recipes that are kept.
// Package rollout has the pure decisions, and this one the state and the locks.
//
// A [Coordinator] hands out the rollout's slots, and each resource's [Membership] follows its own. [Choose] gives
// the recipe that a release is to run for now. [Recipes] has the recipe store keep those that are in use.
package fleet

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/skeg-operator/skeg/internal/engine"
	"github.com/skeg-operator/skeg/internal/kube"
	"github.com/skeg-operator/skeg/internal/policy"
	"github.com/skeg-operator/skeg/internal/telemetry"
)

// Fleet is the releases of one kind. It is safe for concurrent use.
type Fleet struct {
	Coordinator *Coordinator
	Recipes     *Recipes
}

// Members are the resources of a kind, as their controller has them.
type Members interface {
	// Resources returns them all.
	Resources() []*unstructured.Unstructured
	// Wake asks for a reconcile of one, and WakeAll of all. Neither blocks.
	Wake(types.NamespacedName)
	WakeAll()
}

// New returns a fleet with no members, under no policy.
func New(e *engine.Engine, own *policy.Config, members Members, report *telemetry.Kind) *Fleet {
	recipes := newRecipes(e, own, report.Log)
	coordinator := &Coordinator{key: func() []byte { return e.Keys().Fleet }, members: members, setHalted: report.SetHalted, setMark: recipes.setMark}
	coordinator.SetConfig(policy.None().Over(own))
	return &Fleet{Coordinator: coordinator, Recipes: recipes}
}

// Enter makes a resource a member.
func (f *Fleet) Enter(resource *unstructured.Unstructured) {
	f.Coordinator.enter(resource)
	f.Recipes.enter(kube.NameOf(resource))
}

// Begin says that every resource has been entered. Until then nobody gets a slot, and no recipe is deleted.
func (f *Fleet) Begin() {
	f.Coordinator.begin()
	f.Recipes.begin()
}

// Leave forgets a member.
func (f *Fleet) Leave(name types.NamespacedName) {
	f.Coordinator.Leave(name)
	f.Recipes.leave(name)
}
