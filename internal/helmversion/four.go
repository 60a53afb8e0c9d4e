package helmversion

import (
	"context"
	"fmt"
	"strings"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/release"
	"helm.sh/helm/v4/pkg/chart/common"
	"helm.sh/helm/v4/pkg/chart/common/util"
	"helm.sh/helm/v4/pkg/chart/loader/archive"
	chart4 "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	releaseutil "helm.sh/helm/v4/pkg/release/v1/util"
)

type four struct{}

func (four) Number() int { return 4 }

func (four) BuildInfo() any { return common.DefaultCapabilities.HelmVersion }

func (four) Read(location string) (*chart.Chart, error) {
	return loaded(loader.Load(location))
}

func (four) Load(files []*chart.File) (*chart.Chart, error) {
	return loaded(loader.LoadFiles(each(files, func(file *chart.File) *archive.BufferedFile {
		return &archive.BufferedFile{Name: file.Name, Data: file.Data}
	})))
}

func loaded(c *chart4.Chart, err error) (*chart.Chart, error) {
	switch {
	case err != nil:
		return nil, err
	case c.Metadata.APIVersion != chart4.APIVersionV1 && c.Metadata.APIVersion != chart4.APIVersionV2:
		return nil, fmt.Errorf("its Chart.yaml has apiVersion: %s, and Skeg renders only v1 and v2", c.Metadata.APIVersion)
	}
	return fromFour(c), nil
}

func (four) Resolve(c *chart.Chart, values map[string]any) (*chart.Chart, error) {
	converted := toFour(c)
	err := chartutil.ProcessDependencies(converted, values)
	return fromFour(converted), err
}

func (four) Coalesce(c *chart.Chart, values map[string]any) (map[string]any, error) {
	return util.CoalesceValues(toFour(c), values)
}

func (four) Execute(c *chart.Chart, in Context) (map[string]string, error) {
	top := common.Values{"Values": common.Values(in.Values), "Release": in.Release, "Capabilities": in.Capabilities}
	files, err := in.engine().RenderWithContext(context.Background(), toFour(c), top)
	if err != nil {
		return nil, onOneLine(err)
	}
	return files, nil
}

func (four) Sort(files map[string]string) ([]*release.Hook, string, error) {
	hooks, sorted, err := releaseutil.SortManifests(files, nil, releaseutil.InstallOrder)
	var manifest strings.Builder
	for _, m := range sorted {
		manifest.WriteString(document(m.Name, m.Content))
	}
	return each(hooks, hookFromFour), manifest.String(), err
}
