package rbac

import (
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/kubebuilder/v4/pkg/model/resource"
)

var crdKind = schema.GroupKind{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition"}

// wellKnown holds the resources of kinds that client-go's scheme lacks, where they are built in or
// where the plural of the kind would be wrong.
var wellKnown = resources{
	crdKind: "customresourcedefinitions",
	{Group: "apiregistration.k8s.io", Kind: "APIService"}:                "apiservices",
	{Group: "security.openshift.io", Kind: "SecurityContextConstraints"}: "securitycontextconstraints",
	{Group: "k8s.cni.cncf.io", Kind: "NetworkAttachmentDefinition"}:      "network-attachment-definitions",
	{Group: "monitoring.coreos.com", Kind: "Prometheus"}:                 "prometheuses",
}

// resources maps kinds to the names that RBAC knows them by.
type resources map[schema.GroupKind]string

// learn takes the name from a CustomResourceDefinition, and passes over any other object.
func (r resources) learn(o *unstructured.Unstructured) {
	if o.GroupVersionKind().GroupKind() != crdKind {
		return
	}
	group, _, _ := unstructured.NestedString(o.Object, "spec", "group")
	kind, _, _ := unstructured.NestedString(o.Object, "spec", "names", "kind")
	r[schema.GroupKind{Group: group, Kind: kind}], _, _ = unstructured.NestedString(o.Object, "spec", "names", "plural")
}

func (r resources) of(gvk schema.GroupVersionKind) (name string, certain bool) {
	for _, known := range []resources{r, wellKnown} {
		if name := known[gvk.GroupKind()]; name != "" {
			return name, true
		}
	}
	if scheme.Scheme.IsGroupRegistered(gvk.Group) {
		plural, _ := meta.UnsafeGuessKindToResource(gvk)
		return plural.Resource, true
	}
	// This is the plural that controller-gen gives a CRD.
	return resource.RegularPlural(strings.ToLower(gvk.Kind)), false
}
