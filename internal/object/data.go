package object

import (
	"slices"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/skeg-operator/skeg/internal/jsonvalue"
)

// dataLosses gives, for each kind whose deletion cannot be undone, what is lost.
var dataLosses = map[schema.GroupKind]string{
	Claims.GroupKind():     "deleting a claim deletes its data",
	Volumes.GroupKind():    "deleting a volume may delete its data",
	Namespaces.GroupKind(): "deleting a namespace deletes all that is in it",
	CRDs.GroupKind():       "deleting a CRD deletes all objects of its kind",
}

// DataLoss says what is lost with an object of a kind, or returns "" if the kind is not data.
func DataLoss(kind schema.GroupKind) string {
	return dataLosses[kind]
}

// IsData reports whether a kind is a claim, a volume, a namespace or a CRD.
func IsData(kind schema.GroupKind) bool {
	return DataLoss(kind) != ""
}

// IsStorage reports whether a kind is a claim or a volume.
func IsStorage(kind schema.GroupKind) bool {
	return kind == Claims.GroupKind() || kind == Volumes.GroupKind()
}

// HasClaims reports whether an object is a claim or a volume, or makes claims.
func HasClaims(o *unstructured.Unstructured) bool {
	return IsStorage(o.GroupVersionKind().GroupKind()) || len(ClaimsOf(o).Templates) > 0
}

// SetClaims is what a StatefulSet says about its claims.
type SetClaims struct {
	// Templates are the names of its volumeClaimTemplates.
	Templates []string
	// DeletedWithSet is set if the set's retention policy has the claims deleted with it.
	DeletedWithSet bool

	set string
}

// ClaimsOf returns the zero value for anything but a StatefulSet with claim templates.
func ClaimsOf(set *unstructured.Unstructured) SetClaims {
	spec := jsonvalue.Map(set.Object, "spec")
	templates, _ := spec["volumeClaimTemplates"].([]any)
	if len(templates) == 0 || set.GroupVersionKind().GroupKind() != StatefulSets.GroupKind() {
		return SetClaims{}
	}
	claims := SetClaims{set: set.GetName()}
	claims.DeletedWithSet = jsonvalue.Map(spec, "persistentVolumeClaimRetentionPolicy")["whenDeleted"] == "Delete"
	for _, template := range templates {
		name, _ := jsonvalue.Map(template, "metadata")["name"].(string)
		claims.Templates = append(claims.Templates, name)
	}
	return claims
}

// Has reports whether a claim's name is one that the set gives: TEMPLATE-SET-ORDINAL.
func (c SetClaims) Has(claim string) bool {
	return slices.ContainsFunc(c.Templates, func(template string) bool {
		ordinal, hasPrefix := strings.CutPrefix(claim, template+"-"+c.set+"-")
		_, err := strconv.ParseUint(ordinal, 10, 32)
		return hasPrefix && err == nil
	})
}

// The marks on data.
const (
	// RetainedLabel is "true" on an object that its release no longer has, and that Skeg has not deleted.
	RetainedLabel = "skeg.dev/retained"
	// RetainedFromAnnotation holds the [Key] of the resource that such an object came from.
	RetainedFromAnnotation = "skeg.dev/retained-from"
	// RetainedVersionAnnotation holds the chart version that a claim's release had when it was uninstalled.
	RetainedVersionAnnotation = "skeg.dev/retained-version"
	// AdoptedAnnotation is "true" on data that was there before its release took it.
	AdoptedAnnotation = "skeg.dev/adopted"
)

// Retainable are the kinds that can be retained: data, credentials, and a StatefulSet that would take its claims with it.
var Retainable = []Resource{Claims, Volumes, Namespaces, CRDs, Secrets, StatefulSets}

// RetainedSelector selects the objects that are retained.
const RetainedSelector = RetainedLabel + "=true"

// IsRetained reports whether a live object has the [RetainedLabel].
func IsRetained(live metav1.Object) bool {
	return live.GetLabels()[RetainedLabel] == "true"
}

// IsAdopted reports whether a live object has the [AdoptedAnnotation].
func IsAdopted(live metav1.Object) bool {
	return live.GetAnnotations()[AdoptedAnnotation] == "true"
}

// ClearRetained takes the marks of a retained object off an object that is about to be written.
func ClearRetained(o *unstructured.Unstructured) {
	unstructured.RemoveNestedField(o.Object, "metadata", "labels", RetainedLabel)
	unstructured.RemoveNestedField(o.Object, "metadata", "annotations", RetainedFromAnnotation)
	unstructured.RemoveNestedField(o.Object, "metadata", "annotations", RetainedVersionAnnotation)
}

// WithValuesOf returns a copy of a Secret or a ConfigMap in which each key that a live one has too has the live value.
func WithValuesOf(rendered *unstructured.Unstructured, live map[string]any) *unstructured.Unstructured {
	result := rendered.DeepCopy()
	for _, field := range []string{"data", "binaryData"} {
		values := jsonvalue.Map(result.Object, field)
		for key, value := range jsonvalue.Map(live, field) {
			if _, isRendered := values[key]; isRendered {
				values[key] = value
			}
		}
	}
	return result
}
