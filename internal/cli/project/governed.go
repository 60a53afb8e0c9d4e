package project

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

// Governed is a custom resource with the settings and the recipe that the watch and the policy give it, and with its CRD's defaults.
type Governed struct {
	Sample
	// Recipe is the one that a new release would get. Shipped has it among the others, the latest first.
	Recipe  *recipe.Recipe
	Shipped []*recipe.Recipe
	// Fault says why the resource cannot have the version that it asks for.
	Fault error
	// Entries are where the policy's entries that apply to it start.
	Entries []string
}

// Govern lays the watch and the policy over a resource.
func (p *Project) Govern(s Sample) Governed {
	resource := crdschema.WithDefaults(s.Resource, p.Schemas[s.Watch.GVK])
	options := p.Options()
	kind := policy.Policy{Overlay: p.Overlay}.Over(&policy.Config{Watch: s.Watch, Latest: p.Recipes[s.Watch.GVK]})
	effective := kind.Effective(resource, &options, time.Now())
	// A pin may well name a kept recipe, and those are not at hand. So nothing has to be read, and nothing can fail.
	if recipe.OfVersion(effective.Pin, effective.Latest.Shipped()...) == nil {
		effective.Pin = ""
	}
	way, _ := fleet.Plan(context.Background(), fleet.Choice{Kept: (*recipestore.Store)(nil), Effective: effective})
	g := Governed{Sample: Sample{effective.Watch, resource}, Recipe: way.Next, Shipped: effective.Latest.Shipped(), Fault: way.Fault}
	for _, i := range p.Overlay.Select(s.Watch, s.Resource) {
		g.Entries = append(g.Entries, config.Origin{Position: p.Overlay.Entries[i].Position}.String())
	}
	return g
}

// WithOrigin returns a setting with its origin, unless that is the default.
func WithOrigin(value, from string) string {
	if from == (config.Origin{}).String() {
		return value
	}
	return value + " (" + from + ")"
}
