package helmversion

import (
	"maps"
	"slices"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"

	"github.com/skeg-operator/skeg/internal/jsonvalue"
)

// This file lays a chart's defaults under some values as Helm 3.18 does, which helm-operator is built with.
// With the default `a: {b: null}` and the value `a: {b: null}`, that version removes b, and later ones keep it.
// A subchart meets all its own null defaults in that way, since its parent has a copy of them.

// addDefaults changes the values in place. Charts can tell: below their second level, a parent and its subcharts share their globals.
func addDefaults(values map[string]any, c *chart.Chart) {
	for key, fallback := range jsonvalue.Clone(c.Values) {
		value, isGiven := values[key]
		switch {
		case !isGiven:
			values[key] = fallback
		case value == nil:
			delete(values, key)
		default:
			// A subchart's nulls have to last until its own defaults are added.
			isSubchart := slices.ContainsFunc(c.Dependencies(), func(subchart *chart.Chart) bool { return subchart.Name() == key })
			underlay(jsonvalue.Map(value), jsonvalue.Map(fallback), isSubchart)
		}
	}
	for _, subchart := range c.Dependencies() {
		own := jsonvalue.Map(values, subchart.Name())
		if own == nil {
			own = map[string]any{}
			values[subchart.Name()] = own
		}
		passGlobals(values, own)
		addDefaults(own, subchart)
	}
}

// underlay gives a map the defaults that it lacks. A null removes a default, unless nulls are to be kept.
func underlay(values, defaults map[string]any, keepsNulls bool) {
	if values == nil {
		return
	}
	for key, fallback := range defaults {
		value, isGiven := values[key]
		switch {
		case !isGiven:
			values[key] = fallback
		case value == nil && !keepsNulls:
			delete(values, key)
		default:
			underlay(jsonvalue.Map(value), jsonvalue.Map(fallback), keepsNulls)
		}
	}
}

// passGlobals lays a parent's globals over a subchart's. Where only one of them has a map, the subchart keeps its own.
func passGlobals(parent, subchart map[string]any) {
	inherited, parentIsFit := globalsOf(parent)
	own, subchartIsFit := globalsOf(subchart)
	if !parentIsFit || !subchartIsFit {
		return
	}
	for key, value := range inherited {
		present, isGiven := own[key]
		table, presentTable := jsonvalue.Map(value), jsonvalue.Map(present)
		switch {
		case table == nil && presentTable == nil:
			own[key] = value
		case table != nil && (presentTable != nil || !isGiven):
			merged := maps.Clone(table)
			underlay(merged, presentTable, true)
			own[key] = merged
		}
	}
	subchart[chartutil.GlobalKey] = own
}

// globalsOf returns false if `global` is given, and is no map.
func globalsOf(values map[string]any) (map[string]any, bool) {
	given, isGiven := values[chartutil.GlobalKey]
	if !isGiven {
		return map[string]any{}, true
	}
	globals, isMap := given.(map[string]any)
	return globals, isMap
}
