package rendering

import (
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/skeg-operator/skeg/internal/kube"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/recipe"
	"github.com/skeg-operator/skeg/internal/release"
	"github.com/skeg-operator/skeg/internal/render"
)

// noteCapabilities notes which capabilities a render may have read. Reading is how much the chart and its values
// can read. It keeps as little as will do, so that an unrelated CRD sets off no render.
func noteCapabilities(inputs *release.Inputs, apis *kube.APIs, reading recipe.Reading, result render.Result) {
	switch {
	case reading == recipe.ReadsAll, result.AskedAll:
		inputs.Capabilities = apis.Digest
	case reading == recipe.ReadsByName, len(result.Asked) > 0:
		inputs.Capabilities = apis.Digest
		inputs.KubeVersion = apis.Version.GitVersion
		inputs.Asked = maps.Clone(result.Asked)
	}
}

// AwaitAPI makes the arrival of an API a new input, which ends the back-off.
func AwaitAPI(inputs *release.Inputs, apis *kube.APIs, name string) {
	if inputs.Capabilities != "" && inputs.KubeVersion == "" {
		return
	}
	if inputs.Asked == nil {
		inputs.Asked = map[string]bool{}
	}
	inputs.Capabilities = apis.Digest
	inputs.KubeVersion = apis.Version.GitVersion
	inputs.Asked[name] = false
}

// APIsDefinedBy returns the APIs that the CRDs among some objects add.
func APIsDefinedBy(objects []*unstructured.Unstructured) []string {
	var names []string
	for _, o := range objects {
		names = append(names, object.APINames(o)...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// unansweredGroup returns an API group whose server is down, and whose kinds a render may have taken for absent. It returns "" if there is none.
func unansweredGroup(inputs *release.Inputs, apis *kube.APIs, mentions func(group string) bool) string {
	for name := range inputs.Asked {
		if apis.IsUnknown(name) {
			group, _, _ := strings.Cut(name, "/")
			return group
		}
	}
	readAll := inputs.Capabilities != "" && inputs.KubeVersion == ""
	if at := slices.IndexFunc(apis.Unreachable, mentions); readAll && at >= 0 {
		return apis.Unreachable[at]
	}
	return ""
}
