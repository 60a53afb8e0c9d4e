// Package object knows Kubernetes objects as untyped values: their addresses, the manifests
// that hold them, whose they are, and which of their fields belong to others. It is pure: it
// reads no cluster and no clock.
package object

import (
	"path"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Resource is a kind, and the name under which the API server serves it.
type Resource struct {
	schema.GroupVersionKind
	Plural     string
	Namespaced bool
}

// The resources that the operator itself uses.
var (
	Secrets         = Resource{schema.GroupVersionKind{Version: "v1", Kind: "Secret"}, "secrets", true}
	ConfigMaps      = Resource{schema.GroupVersionKind{Version: "v1", Kind: "ConfigMap"}, "configmaps", true}
	Namespaces      = Resource{schema.GroupVersionKind{Version: "v1", Kind: "Namespace"}, "namespaces", false}
	ServiceAccounts = Resource{schema.GroupVersionKind{Version: "v1", Kind: "ServiceAccount"}, "serviceaccounts", true}
	CRDs            = Resource{schema.GroupVersionKind{Group: "apiextensions.k8s.io", Version: "v1", Kind: "CustomResourceDefinition"}, "customresourcedefinitions", false}
	Claims          = Resource{schema.GroupVersionKind{Version: "v1", Kind: "PersistentVolumeClaim"}, "persistentvolumeclaims", true}
	Volumes         = Resource{schema.GroupVersionKind{Version: "v1", Kind: "PersistentVolume"}, "persistentvolumes", false}
	StatefulSets    = Resource{schema.GroupVersionKind{Group: "apps", Version: "v1", Kind: "StatefulSet"}, "statefulsets", true}
	StorageClasses  = Resource{schema.GroupVersionKind{Group: "storage.k8s.io", Version: "v1", Kind: "StorageClass"}, "storageclasses", false}
	Pods            = Resource{schema.GroupVersionKind{Version: "v1", Kind: "Pod"}, "pods", true}
	Events          = Resource{schema.GroupVersionKind{Version: "v1", Kind: "Event"}, "events", true}
)

// Ref is the address of an object or, with no name, of a collection.
type Ref struct {
	Resource
	Namespace, Name string
}

// String names the object for people.
func (r Ref) String() string {
	return r.Kind + " " + path.Join(r.Namespace, r.Name)
}

// Stub returns an object that has nothing but this address.
func (r Ref) Stub() *unstructured.Unstructured {
	stub := &unstructured.Unstructured{}
	stub.SetGroupVersionKind(r.GroupVersionKind)
	stub.SetNamespace(r.Namespace)
	stub.SetName(r.Name)
	return stub
}

// Served reports whether the API server serves the kind, as far as was known when the address was made.
func (r Resource) Served() bool {
	return r.Plural != ""
}

// Key identifies an object under whichever version it is read.
type Key struct {
	schema.GroupKind
	Namespace, Name string
}

// Key returns the object's identity.
func (r Ref) Key() Key {
	return Key{r.GroupKind(), r.Namespace, r.Name}
}

// String is the form in which keys are stored, as in Job.batch/shop/migrate.
func (k Key) String() string {
	return k.GroupKind.String() + "/" + k.Namespace + "/" + k.Name
}

// Reference names an object in what is stored or printed.
type Reference struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Namespace  string `json:"namespace,omitempty"`
	Name       string `json:"name"`
}

// Reference returns the stored form of the address.
func (r Ref) Reference() Reference {
	return Reference{APIVersion: r.GroupVersion().String(), Kind: r.Kind, Namespace: r.Namespace, Name: r.Name}
}

// Key returns the object's identity.
func (r Reference) Key() Key {
	return Key{schema.FromAPIVersionAndKind(r.APIVersion, r.Kind).GroupKind(), r.Namespace, r.Name}
}

// String names the object for people.
func (r Reference) String() string {
	return r.Kind + " " + path.Join(r.Namespace, r.Name)
}

// Path returns the URL path.
func (r Ref) Path() string {
	at := GroupVersionPath(r.GroupVersion())
	if r.Namespace != "" {
		at += "/namespaces/" + r.Namespace
	}
	at += "/" + r.Plural
	if r.Name != "" {
		at += "/" + r.Name
	}
	return at
}

// GroupVersionPath returns the URL path of an API group's version.
func GroupVersionPath(version schema.GroupVersion) string {
	if version.Group == "" {
		return "/api/" + version.Version
	}
	return "/apis/" + version.String()
}

// ParsePath reverses [Ref.Path], less the kind. It reports false for any other
// path, such as one of discovery.
func ParsePath(at string) (Ref, bool) {
	var ref Ref
	steps := strings.Split(strings.Trim(at, "/"), "/")
	switch {
	case len(steps) > 2 && steps[0] == "api":
		ref.Version, steps = steps[1], steps[2:]
	case len(steps) > 3 && steps[0] == "apis":
		ref.Group, ref.Version, steps = steps[1], steps[2], steps[3:]
	default:
		return ref, false
	}
	if len(steps) > 2 && steps[0] == "namespaces" {
		ref.Namespaced, ref.Namespace, steps = true, steps[1], steps[2:]
	}
	ref.Plural = steps[0]
	if len(steps) > 1 {
		ref.Name = steps[1]
	}
	return ref, len(steps) <= 2
}
