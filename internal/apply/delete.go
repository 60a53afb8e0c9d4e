package apply

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/skeg-operator/skeg/internal/kube"
	"github.com/skeg-operator/skeg/internal/object"
)

// Deletion says how to delete an object.
type Deletion struct {
	// NamedOnly spares an object that does not name the resource itself. It is for objects
	// that only the status lists, and that could be another's release of the same name.
	NamedOnly bool
	// Propagation is empty for a deletion in the background.
	Propagation metav1.DeletionPropagation

	relation Relation
	// evenIfKept is for a hook's last run, which has to make way for the next.
	evenIfKept bool
}

// Delete deletes an object if it is the release's own and is not to be kept. Any other is left, and
// untied. It returns the object that it has deleted, or that was going already.
func (r *Release) Delete(ctx context.Context, o Object, how Deletion) (deleted *kube.Snapshot, err error) {
	err = r.withLive(ctx, o.Ref, func(live *kube.Snapshot) error {
		held, err := r.Hold(ctx, o.Ref, live, how.relation)
		if err != nil && !IsNotOwn(err) {
			return err
		}
		if held == nil || isKept(o, held) && !how.evenIfKept || how.NamedOnly && !r.Owner.IsNamedBy(held.marks) {
			_, err := r.Untie(ctx, o.Ref, live)
			return err
		}
		deleted = live
		return r.deleteHeld(ctx, held, how.Propagation)
	})
	if err != nil {
		return nil, fmt.Errorf("deleting %s: %w", o.Ref, err)
	}
	return deleted, nil
}

func isKept(o Object, held *Held) bool {
	return object.IsKept(o.Body) || object.IsKeptLive(held.marks)
}

// deleteHeld deletes the very version that was checked, so an object that is handed over meanwhile stays.
func (r *Release) deleteHeld(ctx context.Context, held *Held, propagation metav1.DeletionPropagation) error {
	if held.live.Terminating {
		return nil
	}
	return r.Client.Delete(ctx, held.ref, metav1.Preconditions{UID: &held.live.UID, ResourceVersion: &held.live.ResourceVersion}, propagation)
}

// IsNamespaceGoing reports whether the release's namespace is being deleted. It asks by a dry run
// of a Secret, since the operator need not be allowed to read namespaces.
func (r *Release) IsNamespaceGoing(ctx context.Context) bool {
	probe := corev1.Secret{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: object.Secrets.Kind}, ObjectMeta: metav1.ObjectMeta{GenerateName: "skeg-"}}
	_, err := r.Cluster.Operator.Create(ctx, object.Ref{Resource: object.Secrets, Namespace: r.Owner.Release.Namespace}, probe, kube.DryRun)
	return apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause)
}

// SpareClaims unties the chart's claims that are to be kept, or have been handed over, whether or not a record
// lists them. One that a failed install has made may be in none, and the garbage collector would take it.
func (r *Release) SpareClaims(ctx context.Context) error {
	ref := object.Ref{Resource: object.Claims, Namespace: r.Owner.Release.Namespace}
	claims, err := r.Client.ListMetadata(ctx, ref, object.ChartLabel+"="+r.Chart)
	if err != nil {
		return err
	}
	for i := range claims {
		claim := &claims[i]
		if r.Owner.IsReferencedBy(claim) && (object.IsKeptLive(claim) || r.Owner.Judge(claim).Standing != object.Own) {
			ref.Name = claim.Name
			err = errors.Join(err, r.Spare(ctx, ref))
		}
	}
	return err
}
