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
	// Helm's own code also gives the errors and the warnings.
	withNulls, err := chartutil.CoalesceValues(c, values)
	if err != nil || v.keepsNulls {
		return withNulls, err
	}
	coalesced := map[string]any{}
	maps.Copy(coalesced, jsonvalue.Clone(values))
	addDefaults(coalesced, c)
	return coalesced, nil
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
