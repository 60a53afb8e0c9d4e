// Package occupant finds what would be deleted along with a namespace or a CRD, and must not be.
package occupant

import (
	"context"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/skeg-operator/skeg/internal/kube"
	"github.com/skeg-operator/skeg/internal/object"
)

// Finder looks into a namespace or a CRD that is about to be deleted.
type Finder struct {
	Client    *kube.Client
	Discovery *kube.Discovery
	Owner     object.Owner
	// Staying are the objects that the release wants, or has just left.
	Staying []object.Ref
}

// Find says what must not go, and would go with a namespace or a CRD. It returns "" if there is no such
// object, and for any other kind. What cannot be listed may be anything, so that is a reason to stay too.
func (f Finder) Find(ctx context.Context, ref object.Ref, live *kube.Snapshot) (string, error) {
	switch ref.GroupKind() {
	case object.Namespaces.GroupKind():
		return f.inNamespace(ctx, ref.Name)
	case object.CRDs.GroupKind():
		return f.ofCRD(ctx, live)
	}
	return "", nil
}

func (f Finder) inNamespace(ctx context.Context, namespace string) (string, error) {
	if namespace == f.Owner.Release.Namespace {
		return "the release is stored in it", nil
	}
	if known := f.amongKnown(func(ref object.Ref) bool { return ref.Namespace == namespace }); known != "" {
		return known, nil
	}
	apis, err := f.Discovery.APIs(ctx, time.Minute)
	if err != nil {
		return "", err
	}
	for _, resource := range apis.Namespaced() {
		found, err := f.amongListed(ctx, object.Ref{Resource: resource, Namespace: namespace})
		switch {
		case apierrors.IsForbidden(err) && resource == object.Claims:
			return "the operator may not list the claims in it", nil
		case apierrors.IsForbidden(err), apierrors.IsMethodNotSupported(err), apierrors.IsNotFound(err):
			// No role allows every kind, and not every kind can be listed.
		case err != nil || found != "":
			return found, err
		}
	}
	return "", nil
}

func (f Finder) ofCRD(ctx context.Context, live *kube.Snapshot) (string, error) {
	crd, err := live.Unstructured()
	if err != nil {
		return "", err
	}
	kind, _ := object.Defines(crd)
	if known := f.amongKnown(func(ref object.Ref) bool { return ref.GroupKind() == kind }); known != "" {
		return known, nil
	}
	resource, err := f.Discovery.AnyVersion(kind.WithVersion(""))
	if meta.IsNoMatchError(err) {
		return "its objects cannot be listed, since it serves no version", nil
	}
	if err != nil {
		return "", err
	}
	found, err := f.amongListed(ctx, object.Ref{Resource: resource})
	if apierrors.IsForbidden(err) {
		return "the operator may not list its objects", nil
	}
	return found, err
}

// amongKnown looks among the objects that are known to stay.
func (f Finder) amongKnown(isInside func(object.Ref) bool) string {
	if at := slices.IndexFunc(f.Staying, isInside); at >= 0 {
		return wouldTake(f.Staying[at])
	}
	return ""
}

// amongListed looks in a collection for an object that is kept or retained, or that another release has.
func (f Finder) amongListed(ctx context.Context, collection object.Ref) (string, error) {
	listed, err := f.Client.ListMetadata(ctx, collection, "")
	for i := range listed {
		o := &listed[i]
		isOthers := o.Annotations[object.ReleaseNameAnnotation] != "" && f.Owner.Judge(o).Standing != object.Own
		if o.DeletionTimestamp == nil && (isOthers || object.IsKeptLive(o) || object.IsRetained(o)) {
			return wouldTake(object.Ref{Resource: collection.Resource, Namespace: o.Namespace, Name: o.Name}), nil
		}
	}
	return "", err
}

func wouldTake(ref object.Ref) string {
	return fmt.Sprintf("%s would be deleted with it", ref)
}
