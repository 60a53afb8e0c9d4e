package object

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/skeg-operator/skeg/internal/jsonvalue"
	"github.com/skeg-operator/skeg/internal/object/fields"
)

// The marks that Helm and the stock operator put on a release's objects.
const (
	ReleaseNameAnnotation      = "meta.helm.sh/release-name"
	ReleaseNamespaceAnnotation = "meta.helm.sh/release-namespace"
	hookAnnotation             = "helm.sh/hook"
	managedByLabel             = "app.kubernetes.io/managed-by"
	// ChartLabel holds the chart's name.
	ChartLabel = "helm.sdk.operatorframework.io/chart"
	// The owner annotations stand in for an owner reference where none is legal or wanted.
	ownerAnnotation     = "operator-sdk/primary-resource"
	ownerTypeAnnotation = "operator-sdk/primary-resource-type"
)

// Owner is a release together with its custom resource. [Owner.Judge] is the one rule that
// says which objects are its own.
type Owner struct {
	Release  types.NamespacedName
	Kind     schema.GroupVersionKind
	Resource types.NamespacedName
	UID      types.UID
	// Unblocking leaves blockOwnerDeletion out of references. Setting it can take the right to
	// update the resource's finalizers, which a tenant's service account does not have.
	Unblocking bool
}

// Standing is how a live object stands to a release.
type Standing int

const (
	// Unmarked objects name no release and have no controller.
	Unmarked Standing = iota
	// Own objects are the release's, to change and to delete.
	Own
	// Elsewhere is an object of another release or controller.
	Elsewhere
	// Copied objects lie in the release's namespace, and name a release of the same name in
	// another. That is how a restore into another namespace leaves them. They are the release's
	// own unless that other release lists them, which takes a request to find out.
	Copied
)

// Claim is a [Standing], and who holds an object that is not the release's.
type Claim struct {
	Standing Standing
	Holder   string
}

// Judge says whose a live object is. Helm's annotations decide. Where there are none,
// the owner reference and the owner annotations do.
func (o Owner) Judge(live metav1.Object) Claim {
	annotations, controller := live.GetAnnotations(), metav1.GetControllerOfNoCopy(live)
	name := annotations[ReleaseNameAnnotation]
	release := types.NamespacedName{Name: name, Namespace: cmp.Or(annotations[ReleaseNamespaceAnnotation], live.GetNamespace(), o.Release.Namespace)}
	otherController := controller != nil && !o.isReference(*controller, live.GetNamespace())
	switch {
	case release == o.Release && otherController && controller.Name == o.Resource.Name:
		// A resource of another kind has a release of the same name.
		return heldBy(*controller)
	case release == o.Release:
		return Claim{Standing: Own}
	case name == o.Release.Name && live.GetNamespace() == o.Release.Namespace:
		return Claim{Copied, "the release " + release.String()}
	case name != "":
		return Claim{Elsewhere, "the release " + release.String()}
	case o.IsNamedBy(live):
		return Claim{Standing: Own}
	case otherController:
		return heldBy(*controller)
	case annotations[ownerAnnotation] != "":
		return Claim{Elsewhere, fmt.Sprintf("the %s %s", annotations[ownerTypeAnnotation], annotations[ownerAnnotation])}
	}
	return Claim{Standing: Unmarked}
}

func heldBy(controller metav1.OwnerReference) Claim {
	return Claim{Elsewhere, fmt.Sprintf("the %s %s", controller.Kind, controller.Name)}
}

// IsNamedBy reports whether an object's owner reference or owner annotations name the resource.
func (o Owner) IsNamedBy(live metav1.Object) bool {
	annotations := live.GetAnnotations()
	return o.IsReferencedBy(live) ||
		annotations[ownerAnnotation] == o.Resource.String() && annotations[ownerTypeAnnotation] == o.Kind.GroupKind().String()
}

// IsReferencedBy reports whether an object has an owner reference to the resource.
func (o Owner) IsReferencedBy(live metav1.Object) bool {
	return slices.ContainsFunc(live.GetOwnerReferences(), func(reference metav1.OwnerReference) bool {
		return o.isReference(reference, live.GetNamespace())
	})
}

// isReference goes by kind and name, since a restore from backup changes the UID.
func (o Owner) isReference(reference metav1.OwnerReference, namespace string) bool {
	return o.CanReference(namespace) && reference.Name == o.Resource.Name &&
		schema.FromAPIVersionAndKind(reference.APIVersion, reference.Kind).GroupKind() == o.Kind.GroupKind()
}

// isCurrent reports whether a reference to the resource has its UID, and the version that is watched.
// The garbage collector cannot follow one whose version is no longer served.
func (o Owner) isCurrent(reference metav1.OwnerReference) bool {
	return reference.UID == o.UID && reference.APIVersion == o.Kind.GroupVersion().String()
}

// CanReference reports whether an object in a namespace may have an owner reference to the resource.
func (o Owner) CanReference(namespace string) bool {
	return o.Resource.Namespace == "" || o.Resource.Namespace == namespace
}

// Reference returns the controller reference to the resource.
func (o Owner) Reference() metav1.OwnerReference {
	reference := metav1.NewControllerRef(&metav1.ObjectMeta{Name: o.Resource.Name, UID: o.UID}, o.Kind)
	if o.Unblocking {
		reference.BlockOwnerDeletion = nil
	}
	return *reference
}

// References returns a live object's owner references with the resource's put on or taken off,
// and whether that is a change. Others' stay, and none is put on beside another controller's.
func (o Owner) References(live metav1.Object, wanted bool) ([]metav1.OwnerReference, bool) {
	before := live.GetOwnerReferences()
	after := slices.DeleteFunc(slices.Clone(before), func(reference metav1.OwnerReference) bool {
		return o.isReference(reference, live.GetNamespace()) && (!wanted || !o.isCurrent(reference))
	})
	taken := slices.ContainsFunc(after, func(reference metav1.OwnerReference) bool {
		return reference.UID == o.UID || reference.Controller != nil && *reference.Controller
	})
	if wanted && !taken {
		return append(after, o.Reference()), true
	}
	return after, len(after) != len(before)
}

// OwnerLink is how a rendered object is bound to its resource.
type OwnerLink int

const (
	// ByReference lets the garbage collector take the object with the resource, where that is legal.
	ByReference OwnerLink = iota
	// ByAnnotations only names the resource.
	ByAnnotations
	// NoOwner objects have no owner.
	NoOwner
)

// Mark puts the chart's label and the owner on a rendered object whose namespace is filled in.
func (o Owner) Mark(rendered *unstructured.Unstructured, chart string, link OwnerLink) {
	setMetadata(rendered, "labels", ChartLabel, chart)
	switch {
	case link == NoOwner:
	case link == ByReference && o.CanReference(rendered.GetNamespace()):
		rendered.SetOwnerReferences([]metav1.OwnerReference{o.Reference()})
	default:
		for name, value := range o.Annotations() {
			Annotate(rendered, name, value)
		}
	}
}

// Annotations returns those that name the resource on an object that has no owner reference.
func (o Owner) Annotations() map[string]string {
	return map[string]string{ownerAnnotation: o.Resource.String(), ownerTypeAnnotation: o.Kind.GroupKind().String()}
}

// Key returns the resource's identity.
func (o Owner) Key() Key {
	return Key{o.Kind.GroupKind(), o.Resource.Namespace, o.Resource.Name}
}

// IsHook reports whether a live object was made by a hook, and has not been in a manifest since.
func IsHook(live metav1.Object) bool {
	annotations := live.GetAnnotations()
	return annotations[hookAnnotation] != "" && annotations[ReleaseNameAnnotation] == ""
}

// MarkForHelm adds what Helm puts on the objects of a manifest, though not on hooks.
func (o Owner) MarkForHelm(rendered *unstructured.Unstructured) {
	setMetadata(rendered, "labels", managedByLabel, "Helm")
	setMetadata(rendered, "annotations", ReleaseNameAnnotation, o.Release.Name)
	setMetadata(rendered, "annotations", ReleaseNamespaceAnnotation, o.Release.Namespace)
}

// MissingMarks returns the labels and annotations by which a marked object names its release
// and resource, as far as a live one lacks them.
func MissingMarks(marked *unstructured.Unstructured, live metav1.Object) (labels, annotations map[string]string) {
	missing := func(field string, present map[string]string, keys ...string) map[string]string {
		found := map[string]string{}
		for _, key := range keys {
			if value, ok, _ := unstructured.NestedString(marked.Object, "metadata", field, key); ok && present[key] != value {
				found[key] = value
			}
		}
		return found
	}
	return missing("labels", live.GetLabels(), ChartLabel, managedByLabel),
		missing("annotations", live.GetAnnotations(), ReleaseNameAnnotation, ReleaseNamespaceAnnotation, ownerAnnotation, ownerTypeAnnotation)
}

// WithOwnMetadata returns a copy of an object that can be marked. All else is shared, since it can run to megabytes.
func WithOwnMetadata(original *unstructured.Unstructured) *unstructured.Unstructured {
	content := maps.Clone(original.Object)
	if metadata, ok := content["metadata"]; ok {
		content["metadata"] = jsonvalue.Clone(metadata)
	}
	return &unstructured.Unstructured{Object: content}
}

// Annotate sets one annotation of a rendered object.
func Annotate(rendered *unstructured.Unstructured, name, value string) {
	setMetadata(rendered, "annotations", name, value)
}

// setMetadata sets a label or an annotation. Like Helm, it takes null for empty text;
// unlike SetLabels, it does not drop the others if one of them is not text.
func setMetadata(object *unstructured.Unstructured, field, key, value string) {
	found, _, _ := unstructured.NestedFieldNoCopy(object.Object, "metadata", field)
	entries, isMap := found.(map[string]any)
	if !isMap {
		_ = unstructured.SetNestedField(object.Object, map[string]any{key: value}, "metadata", field)
		return
	}
	for other, entry := range entries {
		if entry == nil {
			entries[other] = ""
		}
	}
	entries[key] = value
}

// ErrNoDryRun means that the user of a command may only read. It says nothing about the operator's write.
var ErrNoDryRun = errors.New("you may not make dry runs")

// ErrConfined is why an object or a lookup is refused under `confine`.
var ErrConfined = errors.New("outside the release's namespace, which `confine` in watches.yaml forbids")

// MarkPaths are the labels and annotations that [Owner.Mark] and [Owner.MarkForHelm] may add.
var MarkPaths = []fields.Path{
	fields.Keys("metadata", "labels", ChartLabel), fields.Keys("metadata", "labels", managedByLabel),
	fields.Keys("metadata", "annotations", ReleaseNameAnnotation), fields.Keys("metadata", "annotations", ReleaseNamespaceAnnotation),
	fields.Keys("metadata", "annotations", ownerAnnotation), fields.Keys("metadata", "annotations", ownerTypeAnnotation),
}

// OwnAnnotations returns those that begin with skeg.dev/, bar the hashes of strategies, or nil if there are none.
func OwnAnnotations(annotations map[string]string) map[string]string {
	var own map[string]string
	for name, value := range annotations {
		if !strings.HasPrefix(name, "skeg.dev/") || strings.HasSuffix(name, "-hash") {
			continue
		}
		if own == nil {
			own = map[string]string{}
		}
		own[name] = value
	}
	return own
}
