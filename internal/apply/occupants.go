package apply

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

// occupant says what must not go, and would go with a namespace or a CRD. It returns "" if there is no such
// object, and for any other kind. What cannot be listed may be anything, so that is a reason to stay too.
func (p *Pruner) occupant(ctx context.Context, ref object.Ref, live *kube.Snapshot) (string, error) {
	switch ref.GroupKind() {
	case object.Namespaces.GroupKind():
		return p.occupantOfNamespace(ctx, ref.Name)
	case object.CRDs.GroupKind():
		return p.occupantOfCRD(ctx, live)
	}
	return "", nil
}

func (p *Pruner) occupantOfNamespace(ctx context.Context, namespace string) (string, error) {
	if namespace == p.Release.Owner.Release.Namespace {
		return "the release is stored in it", nil
	}
	if known := p.knownOccupant(func(ref object.Ref) bool { return ref.Namespace == namespace }); known != "" {
		return known, nil
	}
	apis, err := p.Release.Cluster.Discovery.APIs(ctx, time.Minute)
	if err != nil {
		return "", err
	}
	for _, resource := range apis.Namespaced() {
		found, err := p.listedOccupant(ctx, object.Ref{Resource: resource, Namespace: namespace})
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

func (p *Pruner) occupantOfCRD(ctx context.Context, live *kube.Snapshot) (string, error) {
	crd, err := live.Unstructured()
	if err != nil {
		return "", err
	}
	kind, _ := object.Defines(crd)
	if known := p.knownOccupant(func(ref object.Ref) bool { return ref.GroupKind() == kind }); known != "" {
		return known, nil
	}
	resource, err := p.Release.Cluster.Discovery.AnyVersion(kind.WithVersion(""))
	if meta.IsNoMatchError(err) {
		return "its objects cannot be listed, since it serves no version", nil
	}
	if err != nil {
		return "", err
	}
	found, err := p.listedOccupant(ctx, object.Ref{Resource: resource})
	if apierrors.IsForbidden(err) {
		return "the operator may not list its objects", nil
	}
	return found, err
}

// knownOccupant looks among the objects that the release wants, or has just left.
func (p *Pruner) knownOccupant(isInside func(object.Ref) bool) string {
	refs := slices.Clone(p.staying)
	for _, wanted := range p.Wanted {
		refs = append(refs, wanted.Ref)
	}
	if at := slices.IndexFunc(refs, isInside); at >= 0 {
		return wouldTake(refs[at])
	}
	return ""
}

// listedOccupant looks in a collection for an object that is kept or retained, or that another release has.
func (p *Pruner) listedOccupant(ctx context.Context, collection object.Ref) (string, error) {
	listed, err := p.Release.Client.ListMetadata(ctx, collection, "")
	for i := range listed {
		o := &listed[i]
		isOthers := o.Annotations[object.ReleaseNameAnnotation] != "" && p.Release.Owner.Judge(o).Standing != object.Own
		if o.DeletionTimestamp == nil && (isOthers || object.IsKeptLive(o) || object.IsRetained(o)) {
			return wouldTake(object.Ref{Resource: collection.Resource, Namespace: o.Namespace, Name: o.Name}), nil
		}
	}
	return "", err
}

func wouldTake(ref object.Ref) string {
	return fmt.Sprintf("%s would be deleted with it", ref)
}
