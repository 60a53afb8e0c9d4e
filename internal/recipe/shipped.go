package recipe

import (
	"slices"

	"github.com/skeg-operator/skeg/internal/mapping"
	"github.com/skeg-operator/skeg/internal/route"
)

// Shipped returns a watch's latest recipe, and then its older ones.
func (r *Recipe) Shipped() []*Recipe {
	return append([]*Recipe{r}, r.Older...)
}

// ShippedID stands for all of those. With no older ones it is the ID.
func (r *Recipe) ShippedID() string {
	id := r.ID
	for _, older := range r.Older {
		id += " " + older.ID
	}
	return id
}

// Waypoint returns what package route has to know of the recipe.
func (r *Recipe) Waypoint() route.Chart {
	return route.Chart{Version: r.Version, From: r.settings.From}
}

// Waypoints is [Recipe.Waypoint] for each of some recipes.
func Waypoints(recipes []*Recipe) []route.Chart {
	waypoints := make([]route.Chart, len(recipes))
	for i, r := range recipes {
		waypoints[i] = r.Waypoint()
	}
	return waypoints
}

// OfVersion returns the first of some recipes that has a chart version, or nil. Any of them may be nil.
func OfVersion(version string, recipes ...*Recipe) *Recipe {
	if at := slices.IndexFunc(recipes, func(r *Recipe) bool { return r != nil && r.Version == version }); at >= 0 {
		return recipes[at]
	}
	return nil
}

// Mapping returns the compiled `values`, or nil if a resource's spec is the chart's values.
func (r *Recipe) Mapping() (*mapping.Mapping, error) {
	if r.settings.Values == nil {
		return nil, nil
	}
	return r.mapping()
}
