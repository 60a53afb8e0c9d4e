package show

import (
	"path"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Identity names an object in a report.
type Identity struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Namespace  string `json:"namespace,omitempty"`
	Name       string `json:"name"`
}

func (i Identity) String() string {
	return Printable(i.Kind + " " + path.Join(i.Namespace, i.Name))
}

// Within names an object briefly, among others of one namespace.
func (i Identity) Within(namespace string) string {
	if i.Namespace == "" || i.Namespace == namespace {
		return Printable(i.Kind + "/" + i.Name)
	}
	return Printable(i.Kind + "/" + i.Name + " in " + i.Namespace)
}

// Group returns the API group.
func (i Identity) Group() string {
	return schema.FromAPIVersionAndKind(i.APIVersion, i.Kind).Group
}

// Identify returns the identity of an object.
func Identify(object *unstructured.Unstructured) Identity {
	return Identity{object.GetAPIVersion(), object.GetKind(), object.GetNamespace(), object.GetName()}
}
