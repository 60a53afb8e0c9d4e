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
	"github.com/skeg-operator/skeg/internal/object/fields"
)

// definedByAnnotation, on a CRD from crds/, holds the name and the version of the chart that it is from.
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

// ServedKinds returns the versions under which a CRD has its kind served.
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

// IsEstablished reports whether the server has begun to serve a live CRD.
func IsEstablished(live *unstructured.Unstructured) bool {
	conditions, _ := jsonvalue.Map(live.Object, "status")["conditions"].([]any)
	return slices.ContainsFunc(conditions, func(condition any) bool {
		return jsonvalue.Map(condition)["type"] == "Established" && jsonvalue.Map(condition)["status"] == "True"
	})
}

// MarkCRD notes on a rendered CRD which chart it is from.
func MarkCRD(rendered *unstructured.Unstructured, chart ChartVersion) {
	setMetadata(rendered, "annotations", definedByAnnotation, chart.String())
}

// IsFromCRDs reports whether a live CRD was installed from a chart's crds/, whichever
// resource an earlier operator has named on it.
func IsFromCRDs(live *unstructured.Unstructured, chart string) bool {
	return live.GetLabels()[ChartLabel] == chart && live.GetAnnotations()[ReleaseNameAnnotation] == ""
}

// CRDNote returns the annotation that a live CRD of the chart's lacks, or nil.
func CRDNote(live *unstructured.Unstructured, chart ChartVersion) map[string]string {
	if noted := definedBy(live); live.GetAnnotations()[ReleaseNameAnnotation] == "" && (noted.Name == "" || chart.IsAfter(noted)) {
		return map[string]string{definedByAnnotation: chart.String()}
	}
	return nil
}

// CompareCRD reports whether a live CRD is behind the chart's. If it is, and must not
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

// CRDUpgrade is what decides whether a CRD from crds/ is updated.
type CRDUpgrade struct {
	Owner Owner
	// Chart is the chart that has the CRD, and Deployed that of the deployed revision.
	Chart, Deployed ChartVersion
	// Update is `upgrade: {crds: update}`.
	Update bool
}

// CRDVerdict is how a live CRD stands to a chart's.
type CRDVerdict int

const (
	// CRDCurrent needs no update.
	CRDCurrent CRDVerdict = iota
	// CRDAhead differs because the release is going back to an earlier chart. It stays as it is.
	CRDAhead
	// CRDBlocked is behind the chart's, and must not be updated.
	CRDBlocked
	// CRDToUpdate is behind the chart's, and is to be updated.
	CRDToUpdate
)

// Decide compares a live CRD with the chart's. For [CRDBlocked], obstacle says why it is not updated.
func (u CRDUpgrade) Decide(desired, live *unstructured.Unstructured) (verdict CRDVerdict, obstacle string) {
	outdated, obstacle := CompareCRD(desired, live, u.Chart)
	switch claim := u.Owner.Judge(live); {
	case !outdated:
		return CRDCurrent, ""
	case u.Deployed.IsAfter(u.Chart):
		return CRDAhead, ""
	case !u.Update:
		return CRDBlocked, "`upgrade: {crds: update}` in watches.yaml would update it"
	case claim.Standing == Elsewhere && !IsFromCRDs(live, u.Chart.Name):
		return CRDBlocked, "it belongs to " + claim.Holder
	case obstacle != "":
		return CRDBlocked, obstacle
	}
	return CRDToUpdate, ""
}

// UpdatedCRD returns a live CRD with the chart's content. What others have added to its
// metadata stays, and so does a conversion webhook's injected certificate.
func UpdatedCRD(desired, live *unstructured.Unstructured) map[string]any {
	result := live.DeepCopy()
	result.Object["spec"] = jsonvalue.Clone(desired.Object["spec"])
	for _, field := range fields.EnforcedMetadata {
		for key := range jsonvalue.Map(desired.Object, "metadata", field) {
			fields.Copy(result.Object, []fields.Path{fields.Keys("metadata", field, key)}, desired.Object, nil)
		}
	}
	kept := fields.Keys("spec", "conversion", "webhook", "clientConfig", "caBundle")
	switch {
	case jsonvalue.Map(desired.Object, "spec", "conversion") == nil:
		fields.Copy(result.Object, []fields.Path{kept[:2]}, live.Object, nil)
	case jsonvalue.Map(desired.Object, "spec", "conversion", "webhook") != nil && fields.IsEmpty(fields.Get(desired.Object, kept, nil)):
		fields.Copy(result.Object, []fields.Path{kept}, live.Object, nil)
	}
	return result.Object
}

// essence is what a CRD says about its kind, in the form in which the server stores it.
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

// DefinesClusterScoped reports whether a CRD among some objects defines a kind as cluster-scoped.
func DefinesClusterScoped(objects []*unstructured.Unstructured, kind schema.GroupKind) bool {
	return slices.ContainsFunc(objects, func(o *unstructured.Unstructured) bool {
		defined, isCRD := Defines(o)
		return isCRD && defined == kind && jsonvalue.Map(o.Object, "spec")["scope"] == "Cluster"
	})
}
