package release

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/skeg-operator/skeg/internal/cluster"
	"github.com/skeg-operator/skeg/internal/release/charts"
)

// What the stock operator puts on a release's objects.
const (
	// ChartLabel holds the chart's name.
	ChartLabel = "helm.sdk.operatorframework.io/chart"

	ownerAnnotation     = "operator-sdk/primary-resource"
	ownerTypeAnnotation = "operator-sdk/primary-resource-type"
)

var errConfined = errors.New("outside the release's namespace, which `confine` in watches.yaml forbids")

// placed is a copy of a rendered object, with its namespace, label and owner.
type placed struct {
	*unstructured.Unstructured
	// ref has no Plural if the kind is not served.
	ref cluster.Ref
}

// sameObject ignores the version, under which one object can be rendered differently.
func sameObject(a, b cluster.Ref) bool {
	return a.Name == b.Name && a.Namespace == b.Namespace && a.GroupKind() == b.GroupKind()
}

// strictness says what becomes of an object that the release cannot have.
type strictness bool

const (
	// strict refuses it, for a manifest that is about to be applied.
	strict strictness = true
	// lenient is for stored manifests, which must stay usable after a kind has gone.
	// An object that `confine` forbids is left out, in case the record is forged.
	lenient strictness = false
)

func (r *Release) place(rendered []*unstructured.Unstructured, mode strictness) ([]placed, error) {
	objects := make([]placed, 0, len(rendered))
	for _, object := range rendered {
		served, err := r.cluster.Resource(object.GroupVersionKind())
		if err != nil && mode == strict {
			return nil, fmt.Errorf("%s %s: %w", object.GetKind(), object.GetName(), err)
		}
		if err != nil && !meta.IsNoMatchError(err) && !errors.Is(err, cluster.ErrUnreachable) {
			return nil, err
		}
		p := placed{object.DeepCopy(), cluster.Ref{Resource: served, Name: object.GetName()}}
		if served.Namespaced || err != nil {
			if p.ref.Namespace = object.GetNamespace(); p.ref.Namespace == "" {
				p.ref.Namespace = r.namespace
			}
		}
		if r.watch.Confine && p.ref.Namespace != r.namespace {
			if mode == strict {
				return nil, fmt.Errorf("%s is %w", p.ref, errConfined)
			}
			continue
		}
		p.SetNamespace(p.ref.Namespace)
		r.own(p)
		objects = append(objects, p)
	}
	return objects, nil
}

func (r *Release) own(object placed) {
	resource := r.owner
	setMetadata(object.Unstructured, "labels", ChartLabel, r.watch.Chart.Name())
	canOwn := resource.GetNamespace() == "" || resource.GetNamespace() == object.ref.Namespace
	if canOwn && !charts.IsKept(object.Unstructured) {
		object.SetOwnerReferences([]metav1.OwnerReference{*metav1.NewControllerRef(resource, resource.GroupVersionKind())})
		return
	}
	setMetadata(object.Unstructured, "annotations", ownerAnnotation, resource.GetNamespace()+"/"+resource.GetName())
	setMetadata(object.Unstructured, "annotations", ownerTypeAnnotation, resource.GroupVersionKind().GroupKind().String())
}

// claim adds what Helm puts on the objects of a manifest, though not on hooks.
func (r *Release) claim(object *unstructured.Unstructured) *unstructured.Unstructured {
	setMetadata(object, "labels", "app.kubernetes.io/managed-by", "Helm")
	setMetadata(object, "annotations", cluster.ReleaseNameAnnotation, r.name)
	setMetadata(object, "annotations", cluster.ReleaseNamespaceAnnotation, r.namespace)
	return object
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

// isOwn reports whether a live object is one of the release's: of its manifest, a
// hook, or a record.
func (r *Release) isOwn(object *unstructured.Unstructured) bool {
	annotations, labels := object.GetAnnotations(), object.GetLabels()
	switch {
	case annotations[cluster.ReleaseNameAnnotation] != "":
		return annotations[cluster.ReleaseNameAnnotation] == r.name && annotations[cluster.ReleaseNamespaceAnnotation] == r.namespace
	case labels["owner"] == "helm":
		return labels["name"] == r.name && object.GetNamespace() == r.namespace
	}
	return labels[ChartLabel] != "" && (metav1.IsControlledBy(object, r.owner) ||
		annotations[ownerAnnotation] == r.owner.GetNamespace()+"/"+r.name)
}

// sweep deletes the objects, last first, that still belong to the release and are
// not to be kept. It returns those that it found.
func (r *Release) sweep(ctx context.Context, objects []placed) ([]cluster.Ref, error) {
	var found []cluster.Ref
	var failures []error
	for i, object := range slices.Backward(objects) {
		repeated := slices.ContainsFunc(objects[i+1:], func(later placed) bool { return sameObject(later.ref, object.ref) })
		if repeated || charts.IsKept(object.Unstructured) {
			continue
		}
		deleted, err := r.deleteOwn(ctx, object.ref)
		if err != nil {
			failures = append(failures, fmt.Errorf("deleting %s: %w", object.ref, err))
		} else if deleted {
			found = append(found, object.ref)
		}
	}
	return found, errors.Join(failures...)
}

func (r *Release) deleteOwn(ctx context.Context, ref cluster.Ref) (bool, error) {
	if ref.Plural == "" {
		// A kind that is gone has no objects left. One whose server is down may have.
		if _, err := r.cluster.Resource(ref.GroupVersionKind); !meta.IsNoMatchError(err) {
			return false, err
		}
		return false, nil
	}
	snapshot, err := r.cluster.Get(ctx, ref)
	if snapshot == nil || snapshot.Release != (types.NamespacedName{Namespace: r.namespace, Name: r.name}) {
		return false, err
	}
	live, err := snapshot.Unstructured()
	if err != nil || charts.IsKept(live) || ownedByAnother(live, r.owner) {
		return false, err
	}
	if snapshot.Terminating {
		return true, nil
	}
	return true, r.cluster.Delete(ctx, ref, snapshot.UID)
}

// ownedByAnother catches a resource of another kind that uses the same release name.
func ownedByAnother(live, resource *unstructured.Unstructured) bool {
	if kind := live.GetAnnotations()[ownerTypeAnnotation]; kind != "" {
		return kind != resource.GroupVersionKind().GroupKind().String()
	}
	owner := metav1.GetControllerOfNoCopy(live)
	return owner != nil && owner.Name == resource.GetName() && !isOwner(owner, resource)
}
