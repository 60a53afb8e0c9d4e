package harness

import (
	"errors"
	"fmt"
	"io"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/dynamic"
	"sigs.k8s.io/yaml"
)

// Namespace acts as the admin in one namespace, and on cluster-scoped objects.
//
// An object is named as for kubectl: "deployment/web", "cm/settings". Manifests and patches are YAML or JSON.
type Namespace struct {
	Name string
	// Manager is the field manager of this Namespace's writes.
	Manager string

	t       T
	cluster *Cluster
}

// Namespace creates a namespace with a name of its own.
func (c *Cluster) Namespace(t T) *Namespace {
	t.Helper()
	n := c.In(t, c.Unique("ns"))
	n.Create(fmt.Sprintf("{apiVersion: v1, kind: Namespace, metadata: {name: %s}}", n.Name))
	return n
}

// In acts in a namespace that exists. With an empty name, List covers all namespaces.
func (c *Cluster) In(t T, namespace string) *Namespace {
	return &Namespace{Name: namespace, Manager: "a-person", t: t, cluster: c}
}

// As returns a copy that writes under another field manager.
func (n *Namespace) As(manager string) *Namespace {
	other := *n
	other.Manager = manager
	return &other
}

// Resource is the client for a kind, for requests that may fail.
func (n *Namespace) Resource(kind string) dynamic.ResourceInterface {
	n.t.Helper()
	var found resource
	Eventually(n.t, func() (err error) {
		found, err = n.cluster.resource(kind)
		return err
	})
	if !found.namespaced {
		return n.cluster.Client.Resource(found.GroupVersionResource)
	}
	return n.cluster.Client.Resource(found.GroupVersionResource).Namespace(n.Name)
}

func (n *Namespace) locate(ref string) (dynamic.ResourceInterface, string) {
	n.t.Helper()
	kind, name, _ := strings.Cut(ref, "/")
	return n.Resource(kind), name
}

// Decode reads the objects of a manifest.
func Decode(t T, manifest string) []*unstructured.Unstructured {
	t.Helper()
	var objects []*unstructured.Unstructured
	for documents := utilyaml.NewYAMLToJSONDecoder(strings.NewReader(manifest)); ; {
		var object *unstructured.Unstructured
		if err := documents.Decode(&object); errors.Is(err, io.EOF) {
			return objects
		} else if err != nil {
			t.Fatalf("%v in:\n%s", err, manifest)
		}
		if object != nil {
			objects = append(objects, object)
		}
	}
}

func (n *Namespace) resourceOf(object *unstructured.Unstructured) dynamic.ResourceInterface {
	n.t.Helper()
	home := n
	if object.GetNamespace() != "" {
		home = n.cluster.In(n.t, object.GetNamespace())
	}
	return home.Resource(object.GetKind() + "." + object.GroupVersionKind().Group)
}

// Create creates each object of a manifest, in this namespace unless it names another.
func (n *Namespace) Create(manifest string) {
	n.t.Helper()
	for _, object := range Decode(n.t, manifest) {
		n.CreateObject(object)
	}
}

// CreateObject creates one object.
func (n *Namespace) CreateObject(object *unstructured.Unstructured) {
	n.t.Helper()
	_, err := n.resourceOf(object).Create(n.t.Context(), object, metav1.CreateOptions{FieldManager: n.Manager})
	Must(n.t, err)
}

// Apply applies each object of a manifest on the server, taking over any field that it sets.
func (n *Namespace) Apply(manifest string) {
	n.t.Helper()
	for _, object := range Decode(n.t, manifest) {
		_, err := n.resourceOf(object).Apply(n.t.Context(), object.GetName(), object, metav1.ApplyOptions{FieldManager: n.Manager, Force: true})
		Must(n.t, err)
	}
}

// Get returns an object, or nil if there is none.
func (n *Namespace) Get(ref string) *unstructured.Unstructured {
	n.t.Helper()
	client, name := n.locate(ref)
	object, err := client.Get(n.t.Context(), name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil
	}
	Must(n.t, err)
	return object
}

// List returns the objects of a kind that match a label selector, which may be empty.
func (n *Namespace) List(kind, selector string) []unstructured.Unstructured {
	n.t.Helper()
	list, err := n.Resource(kind).List(n.t.Context(), metav1.ListOptions{LabelSelector: selector})
	Must(n.t, err)
	return list.Items
}

// Patch sends a JSON patch if the patch is a list, or else a merge patch, and returns the result.
func (n *Namespace) Patch(ref, patch string, subresource ...string) *unstructured.Unstructured {
	n.t.Helper()
	if strings.HasPrefix(strings.TrimSpace(patch), "[") {
		return n.patch(ref, types.JSONPatchType, patch, subresource)
	}
	return n.patch(ref, types.MergePatchType, patch, subresource)
}

// Edit sends a strategic merge patch, which merges lists such as containers by their keys.
func (n *Namespace) Edit(ref, patch string) *unstructured.Unstructured {
	n.t.Helper()
	return n.patch(ref, types.StrategicMergePatchType, patch, nil)
}

func (n *Namespace) patch(ref string, how types.PatchType, patch string, subresource []string) *unstructured.Unstructured {
	n.t.Helper()
	client, name := n.locate(ref)
	body, err := yaml.YAMLToJSON([]byte(patch))
	Must(n.t, err)
	object, err := client.Patch(n.t.Context(), name, how, body, metav1.PatchOptions{FieldManager: n.Manager}, subresource...)
	if err != nil {
		n.t.Fatalf("patching %s in %s: %v", ref, n.Name, err)
	}
	return object
}

// Delete deletes an object, without waiting for it to go.
func (n *Namespace) Delete(ref string) {
	n.t.Helper()
	client, name := n.locate(ref)
	Must(n.t, client.Delete(n.t.Context(), name, metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationBackground)}))
}

// Kubectl runs kubectl in the namespace and returns its output.
func (n *Namespace) Kubectl(args ...string) string {
	n.t.Helper()
	return n.Run(n.cluster.Programs.Kubectl, args...)
}

// Helm runs helm in the namespace and returns its output.
func (n *Namespace) Helm(args ...string) string {
	n.t.Helper()
	return n.Run(n.cluster.Programs.Helm, args...)
}

// Run runs a client, such as another version of Helm, as the admin in the namespace.
func (n *Namespace) Run(program string, args ...string) string {
	n.t.Helper()
	if n.Name != "" {
		args = append([]string{"--namespace=" + n.Name}, args...)
	}
	text, err := output(n.cluster.Command(n.t.Context(), program, args...))
	Must(n.t, err)
	return text
}
