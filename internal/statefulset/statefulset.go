// Package statefulset knows where Kubernetes leaves a StatefulSet to its operator: pods that are never
// replaced, and claims that do not follow their template. It is pure.
package statefulset

import (
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"

	"github.com/skeg-operator/skeg/internal/object"
)

// Is reports whether an object is a StatefulSet.
func Is(ref object.Ref) bool {
	return ref.GroupKind() == object.StatefulSets.GroupKind()
}

// Decode returns a StatefulSet's content as a struct.
func Decode(content map[string]any) (*appsv1.StatefulSet, error) {
	var set appsv1.StatefulSet
	err := runtime.DefaultUnstructuredConverter.FromUnstructured(content, &set)
	return &set, err
}

// SplitOrdinal parts the name of a set's pod or claim into what all such names begin with, and the ordinal. That is -1 if there is none.
func SplitOrdinal(name string) (prefix string, ordinal int) {
	at := strings.LastIndex(name, "-")
	number, err := strconv.ParseUint(name[at+1:], 10, 31)
	if at < 0 || err != nil {
		return name, -1
	}
	return name[:at], int(number)
}

// ClaimPrefix returns the name of a template's claims, without the ordinal.
func ClaimPrefix(set *appsv1.StatefulSet, template string) string {
	return template + "-" + set.Name
}

// IsInUse reports whether a set wants a pod with the ordinal that a name ends in.
func IsInUse(set *appsv1.StatefulSet, name string) bool {
	position := positionOf(set, name)
	return position >= 0 && position < int(ptr.Deref(set.Spec.Replicas, 1))
}

// positionOf counts from the set's first ordinal.
func positionOf(set *appsv1.StatefulSet, name string) int {
	_, ordinal := SplitOrdinal(name)
	return ordinal - int(ptr.Deref(set.Spec.Ordinals, appsv1.StatefulSetOrdinals{}).Start)
}
