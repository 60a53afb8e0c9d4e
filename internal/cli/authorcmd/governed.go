package authorcmd

import (
	"context"
	"time"

	"github.com/skeg-operator/skeg/internal/config"
	"github.com/skeg-operator/skeg/internal/crdschema"
	"github.com/skeg-operator/skeg/internal/fleet"
	"github.com/skeg-operator/skeg/internal/policy"
	"github.com/skeg-operator/skeg/internal/recipe"
	"github.com/skeg-operator/skeg/internal/recipestore"
)

// governed is a custom resource with the settings and the recipe that the watch and the policy give it, and with its CRD's defaults.
type governed struct {
	sample
	// recipe is the one that a new release would get. Shipped has it among the others, the latest first.
	recipe  *recipe.Recipe
	shipped []*recipe.Recipe
	// fault says why the resource cannot have the version that it asks for.
	fault error
	// entries are where the policy's entries that apply to it start.
	entries []string
}

func (p *project) govern(s sample) governed {
	resource := crdschema.WithDefaults(s.resource, p.schemas[s.watch.GVK])
	options := p.options()
	kind := policy.Policy{Overlay: p.overlay}.Over(&policy.Config{Watch: s.watch, Latest: p.recipes[s.watch.GVK]})
	effective := kind.Effective(resource, &options, time.Now())
	// A pin may well name a kept recipe, and those are not at hand. So nothing has to be read, and nothing can fail.
	if recipe.OfVersion(effective.Pin, effective.Latest.Shipped()...) == nil {
		effective.Pin = ""
	}
	way, _ := fleet.Plan(context.Background(), fleet.Choice{Kept: (*recipestore.Store)(nil), Effective: effective})
	g := governed{sample: sample{effective.Watch, resource}, recipe: way.Next, shipped: effective.Latest.Shipped(), fault: way.Fault}
	for _, i := range p.overlay.Select(s.watch, s.resource) {
		g.entries = append(g.entries, config.Origin{Position: p.overlay.Entries[i].Position}.String())
	}
	return g
}
