package release

import (
	"bytes"
	"maps"
	"slices"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"
	helmrelease "helm.sh/helm/v3/pkg/release"

	"github.com/skeg-operator/skeg/internal/fields"
	"github.com/skeg-operator/skeg/internal/release/charts"
	"github.com/skeg-operator/skeg/plugins/strategy"
)

// sameAsStored reports whether a revision with no inputs annotation was made from
// this chart. Helm stores a chart as it has processed it, and without its subcharts,
// so those are known only by their versions and default values.
func sameAsStored(original *chart.Chart, stored *helmrelease.Release) bool {
	c, theirs := charts.Copy(original), stored.Chart
	if chartutil.ProcessDependenciesWithMerge(c, strategy.Clone(stored.Config)) != nil {
		return false
	}
	sameDependency := func(a, b *chart.Dependency) bool { return a.Name == b.Name && a.Version == b.Version }
	return c.Name() == theirs.Name() && c.Metadata.Version == theirs.Metadata.Version && c.AppVersion() == theirs.AppVersion() &&
		slices.EqualFunc(c.Metadata.Dependencies, theirs.Metadata.Dependencies, sameDependency) &&
		sameFiles(c.Templates, theirs.Templates) && sameFiles(c.Files, theirs.Files) && bytes.Equal(c.Schema, theirs.Schema) &&
		sameDefaults(c.Values, theirs.Values)
}

func sameFiles(a, b []*chart.File) bool {
	byName := func(files []*chart.File) map[string][]byte {
		contents := map[string][]byte{}
		for _, file := range files {
			contents[file.Name] = file.Data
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
		return !slices.ContainsFunc(fields.Keys(aFields, bFields), func(key string) bool { return !sameDefaults(aFields[key], bFields[key]) })
	}
	return strategy.Equal(a, b)
}
