package charts

import (
	"io"
	"regexp"
	"slices"
	"sync"

	"helm.sh/helm/v3/pkg/action"
	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"
	kubefake "helm.sh/helm/v3/pkg/kube/fake"
	"helm.sh/helm/v3/pkg/release"
	"helm.sh/helm/v3/pkg/storage"
	"helm.sh/helm/v3/pkg/storage/driver"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/skeg-operator/skeg/plugins/strategy"
)

// Preview renders a first install with no cluster, hooks included. The chart sees a
// current Kubernetes with its stable APIs, plus apiVersions as in `helm template
// --api-versions`, and `lookup` finds nothing. Neither the chart nor the values are changed.
func Preview(c *chart.Chart, values map[string]any, name, namespace string, apiVersions ...string) (*release.Release, error) {
	capabilities := previewCapabilities().Copy()
	capabilities.APIVersions = slices.Concat(capabilities.APIVersions, apiVersions)
	// Helm's ClientOnly would offer the chart Kubernetes 1.20 and every API that was ever removed.
	install := action.NewInstall(&action.Configuration{
		Capabilities: capabilities,
		KubeClient:   &kubefake.PrintingKubeClient{Out: io.Discard},
		Releases:     storage.Init(driver.NewMemory()),
		Log:          func(string, ...any) {},
	})
	install.ReleaseName, install.Namespace = name, namespace
	install.DryRun, install.DryRunOption = true, "client"
	if values == nil {
		values = map[string]any{}
	}
	rendered, err := install.Run(Copy(c), strategy.Clone(values))
	if err != nil {
		return nil, err
	}
	return rendered, nil
}

var previewCapabilities = sync.OnceValue(func() *chartutil.Capabilities {
	capabilities := chartutil.DefaultCapabilities.Copy()
	capabilities.KubeVersion = chartutil.KubeVersion{Version: "v1.37.0", Major: "1", Minor: "37"}
	capabilities.APIVersions = chartutil.VersionSet{"apiregistration.k8s.io/v1", "apiregistration.k8s.io/v1/APIService"}
	stable := regexp.MustCompile(`^v\d+$`)
	for _, version := range scheme.Scheme.PrioritizedVersionsAllGroups() {
		if !stable.MatchString(version.Version) {
			continue
		}
		capabilities.APIVersions = append(capabilities.APIVersions, version.String())
		for kind := range scheme.Scheme.KnownTypes(version) {
			capabilities.APIVersions = append(capabilities.APIVersions, version.String()+"/"+kind)
		}
	}
	return capabilities
})
