package helmversion

import (
	"context"
	"maps"
	"strings"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chart/loader"
	"helm.sh/helm/v3/pkg/chartutil"
	"helm.sh/helm/v3/pkg/release"
	"helm.sh/helm/v3/pkg/releaseutil"
	"helm.sh/helm/v4/pkg/chart/common"

	"github.com/skeg-operator/skeg/internal/jsonvalue"
)

type three struct{ keepsNulls bool }

func (three) Number() int { return 3 }

func (three) BuildInfo() any { return chartutil.DefaultCapabilities.HelmVersion }

func (three) Read(location string) (*chart.Chart, error) {
	return loader.Load(location)
}

func (three) Load(files []*chart.File) (*chart.Chart, error) {
	buffered := make([]*loader.BufferedFile, len(files))
	for i, file := range files {
		buffered[i] = &loader.BufferedFile{Name: file.Name, Data: file.Data}
	}
	return loader.LoadFiles(buffered)
}

func (three) Resolve(c *chart.Chart, values map[string]any) (*chart.Chart, error) {
	return c, chartutil.ProcessDependenciesWithMerge(c, values)
}

func (v three) Coalesce(c *chart.Chart, values map[string]any) (map[string]any, error) {
	if v.keepsNulls {
		return chartutil.CoalesceValues(c, values)
	}
	return coalesceDroppingNulls(c, jsonvalue.Clone(values))
}

// coalesceDroppingNulls does what Helm 3.18 does, which helm-operator is built with. There a null over a default that is null too removes
// the key, and later versions keep it. A subchart meets all its own null defaults in that way, since its parent has a copy of them.
//
// It has Helm coalesce one chart at a time, with those keys taken out of both sides first. It changes the values.
func coalesceDroppingNulls(c *chart.Chart, values map[string]any) (map[string]any, error) {
	alone := &chart.Chart{Metadata: c.Metadata, Values: jsonvalue.Clone(c.Values)}
	isSubchart := map[string]bool{}
	for _, subchart := range c.Dependencies() {
		// With only its name, it gets the globals and no defaults yet.
		alone.AddDependency(&chart.Chart{Metadata: subchart.Metadata})
		isSubchart[subchart.Name()] = true
	}
	for key := range values {
		if !isSubchart[key] {
			dropSharedNulls(jsonvalue.Map(values, key), jsonvalue.Map(alone.Values, key))
		}
	}
	coalesced, err := chartutil.CoalesceValues(alone, values)
	if err != nil {
		return nil, err
	}
	for _, subchart := range c.Dependencies() {
		own, err := coalesceDroppingNulls(subchart, jsonvalue.Map(coalesced[subchart.Name()]))
		if err != nil {
			return nil, err
		}
		coalesced[subchart.Name()] = own
	}
	return coalesced, nil
}

func dropSharedNulls(values, defaults map[string]any) {
	for key, value := range values {
		fallback, hasDefault := defaults[key]
		if hasDefault && value == nil && fallback == nil {
			delete(values, key)
			delete(defaults, key)
		}
		dropSharedNulls(jsonvalue.Map(value), jsonvalue.Map(fallback))
	}
}

func (three) Execute(c *chart.Chart, in Context) (map[string]string, error) {
	values := chartutil.Values(in.Values)
	adapter := newChartAdapter(c)
	converted := adapter.convert(c, values)
	e := in.engine()
	maps.Copy(e.CustomTemplateFuncs, helm3Funcs())
	e.CustomTemplateFuncs[setUpFunc] = adapter.setUp
	files, err := e.RenderWithContext(context.Background(), converted, common.Values{"Values": values, "Release": in.Release, "Capabilities": in.Capabilities})
	if err != nil {
		return nil, onOneLine(err)
	}
	for _, scope := range adapter.scopes {
		delete(files, scope.setUpPath)
	}
	return files, nil
}

func (three) Sort(files map[string]string) ([]*release.Hook, string, error) {
	hooks, sorted, err := releaseutil.SortManifests(files, nil, releaseutil.InstallOrder)
	var manifest strings.Builder
	for _, m := range sorted {
		manifest.WriteString(document(m.Name, m.Content))
	}
	return hooks, manifest.String(), err
}
