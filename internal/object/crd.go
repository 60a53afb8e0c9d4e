package object

import (
	"fmt"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/skeg-operator/skeg/internal/jsonvalue"
)

// definedByAnnotation, on a definition from crds/, holds the name and the version of the chart that it is from.
const definedByAnnotation = "skeg.dev/defined-by"

// ChartVersion is one version of a chart.
type ChartVersion struct{ Name, Version string }

func (c ChartVersion) String() string { return c.Name + " " + c.Version }

// IsAfter reports whether c is known to be a later version of the same chart.
func (c ChartVersion) IsAfter(other ChartVersion) bool {
	mine, myErr := semver.NewVersion(c.Version)
	theirs, theirErr := semver.NewVersion(other.Version)
	return c.Name == other.Name && myErr == nil && theirErr == nil && mine.GreaterThan(theirs)
}

func definedBy(live *unstructured.Unstructured) ChartVersion {
	name, version, _ := strings.Cut(live.GetAnnotations()[definedByAnnotation], " ")
	return ChartVersion{name, version}
}

// Defines returns the kind that a CustomResourceDefinition defines, and false for any other object.
func Defines(object *unstructured.Unstructured) (schema.GroupKind, bool) {
	group, _, _ := unstructured.NestedString(object.Object, "spec", "group")
	kind, _, _ := unstructured.NestedString(object.Object, "spec", "names", "kind")
	return schema.GroupKind{Group: group, Kind: kind}, object.GroupVersionKind().GroupKind() == CRDs.GroupKind()
}

// ServedKinds returns the versions under which a definition has its kind served.
func ServedKinds(crd *unstructured.Unstructured) []schema.GroupVersionKind {
	kind, isCRD := Defines(crd)
	versions, _ := jsonvalue.Map(crd.Object, "spec")["versions"].([]any)
	var kinds []schema.GroupVersionKind
	for _, version := range versions {
		if name, _ := jsonvalue.Map(version)["name"].(string); isCRD && jsonvalue.Map(version)["served"] == true {
			kinds = append(kinds, kind.WithVersion(name))
		}
	}
	return kinds
}

// APINames returns what a CRD adds to .Capabilities.APIVersions: each group/version, and each group/version/Kind.
func APINames(crd *unstructured.Unstructured) []string {
	var names []string
	for _, kind := range ServedKinds(crd) {
		version := kind.GroupVersion().String()
		names = append(names, version, version+"/"+kind.Kind)
	}
	return names
}

// IsEstablished reports whether the server has begun to serve a live definition.
func IsEstablished(live *unstructured.Unstructured) bool {
	conditions, _ := jsonvalue.Map(live.Object, "status")["conditions"].([]any)
	return slices.ContainsFunc(conditions, func(condition any) bool {
		return jsonvalue.Map(condition)["type"] == "Established" && jsonvalue.Map(condition)["status"] == "True"
	})
}

// MarkCRD notes on a rendered definition which chart it is from.
func MarkCRD(rendered *unstructured.Unstructured, chart ChartVersion) {
	setMetadata(rendered, "annotations", definedByAnnotation, chart.String())
}

// IsFromCRDs reports whether a live definition was installed from a chart's crds/, whichever
// resource an earlier operator has named on it.
func IsFromCRDs(live *unstructured.Unstructured, chart string) bool {
	return live.GetLabels()[ChartLabel] == chart && live.GetAnnotations()[ReleaseNameAnnotation] == ""
}

// CRDNote returns the annotation that a live definition of the chart's lacks, or nil.
func CRDNote(live *unstructured.Unstructured, chart ChartVersion) map[string]string {
	if noted := definedBy(live); live.GetAnnotations()[ReleaseNameAnnotation] == "" && (noted.Name == "" || chart.IsAfter(noted)) {
		return map[string]string{definedByAnnotation: chart.String()}
	}
	return nil
}

// CompareCRD reports whether a live definition is behind the chart's. If it is, and must not
// be updated, obstacle says why. One that a later version of the chart has written is not behind.
func CompareCRD(desired, live *unstructured.Unstructured, chart ChartVersion) (outdated bool, obstacle string) {
	noted := definedBy(live)
	if noted.IsAfter(chart) || jsonvalue.Equal(essence(desired), essence(live)) {
		return false, ""
	}
	if noted.Name != "" && noted.Name != chart.Name {
		return true, "it is from the chart " + noted.Name
	}
	stored, _, _ := unstructured.NestedStringSlice(live.Object, "status", "storedVersions")
	versions, _ := jsonvalue.Map(desired.Object, "spec")["versions"].([]any)
	for _, name := range stored {
		if !slices.ContainsFunc(versions, func(version any) bool { return jsonvalue.Map(version)["name"] == name }) {
			return true, fmt.Sprintf("the chart's drops the version %s, in which objects may be stored; migrate them, and take it out of status.storedVersions", name)
		}
	}
	return true, ""
}

// essence is what a definition says about its kind, in the form in which the server stores it.
// The conversion webhook is left out, since others fill it in.
func essence(crd *unstructured.Unstructured) any {
	spec := jsonvalue.Map(crd.Object, "spec")
	var typed apiextensionsv1.CustomResourceDefinitionSpec
	if runtime.DefaultUnstructuredConverter.FromUnstructured(spec, &typed) != nil {
		return spec
	}
	apiextensionsv1.SetDefaults_CustomResourceDefinitionSpec(&typed)
	typed.Conversion = nil
	normal, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&typed)
	if err != nil {
		return spec
	}
	return normal
}
