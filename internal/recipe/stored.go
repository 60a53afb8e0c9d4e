package recipe

import (
	"bytes"
	"maps"
	"slices"

	"helm.sh/helm/v3/pkg/chart"

	"github.com/skeg-operator/skeg/internal/jsonvalue"
)

// SameAsStored reports whether a record that does not say which chart it came from, was made from
// this one. Helm stores a chart as it has processed it for some values, and without its
// subcharts, so those are known only by their versions and default values.
func (r *Recipe) SameAsStored(theirs *chart.Chart, values map[string]any) bool {
	c, err := r.ChartFor(values)
	if err != nil || len(r.settings.Patches) > 0 {
		return false
	}
	sameDependency := func(a, b *chart.Dependency) bool { return b != nil && a.Name == b.Name && a.Version == b.Version }
	return c.Name() == theirs.Name() && c.Metadata.Version == theirs.Metadata.Version && c.AppVersion() == theirs.AppVersion() &&
		slices.EqualFunc(c.Metadata.Dependencies, theirs.Metadata.Dependencies, sameDependency) &&
		sameFiles(c.Templates, theirs.Templates) && sameFiles(c.Files, theirs.Files) && bytes.Equal(c.Schema, theirs.Schema) &&
		sameDefaults(c.Values, theirs.Values)
}

func sameFiles(a, b []*chart.File) bool {
	byName := func(files []*chart.File) map[string][]byte {
		contents := map[string][]byte{}
		for _, file := range files {
			if file != nil {
				contents[file.Name] = file.Data
			}
		}
		return contents
	}
	return maps.EqualFunc(byName(a), byName(b), bytes.Equal)
}

// sameDefaults passes over nulls and what they empty, since Helm's versions merge them differently.
func sameDefaults(a, b any) bool {
	aFields, aIsMap := a.(map[string]any)
	bFields, bIsMap := b.(map[string]any)
	if (aIsMap || a == nil) && (bIsMap || b == nil) {
		return !slices.ContainsFunc(jsonvalue.Keys(aFields, bFields), func(key string) bool { return !sameDefaults(aFields[key], bFields[key]) })
	}
	return jsonvalue.Equal(a, b)
}
