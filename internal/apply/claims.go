package apply

import (
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/skeg-operator/skeg/internal/fate"
	"github.com/skeg-operator/skeg/internal/inventory"
	"github.com/skeg-operator/skeg/internal/kube"
	"github.com/skeg-operator/skeg/internal/object"
)

// A StatefulSet's claims are in no manifest. This file finds them, so that they are treated as the release's other data is.

// wouldDeleteStatefulSet reports whether an object is a StatefulSet that is to be deleted, if its claims allow that.
func (p *Pruner) wouldDeleteStatefulSet(facts fate.Object) bool {
	facts.DeletesClaims = false
	return facts.Kind == object.StatefulSets.GroupKind() && !p.isForHook() && fate.Decide(p.Cause, facts, p.ReleaseFacts).Verdict == fate.Delete
}

// isForHook reports whether the object is likely to be made again, so that its claims are not left behind.
func (p *Pruner) isForHook() bool {
	return p.Cause == fate.HookStarting || p.Cause == fate.HookEnded
}

// prepareClaims retains the claims of a StatefulSet that is about to be deleted, unless they are meant to go with it.
// For that it may change the set's retention policy. It reports whether the set would still take claims with it. If so, the set has the fate of data.
func (p *Pruner) prepareClaims(ctx context.Context, ref object.Ref, live *kube.Snapshot, facts fate.Object) (deletesClaims bool, _ error) {
	set, err := live.Unstructured()
	if err != nil {
		return false, err
	}
	if !facts.DeletesClaims {
		return false, p.retainClaims(ctx, set)
	}
	claims, err := p.Release.claimsOf(ctx, set)
	if apierrors.IsForbidden(err) {
		return true, nil
	}
	if err != nil {
		return true, err
	}
	verdict := fate.Decide(p.Cause, facts, p.ReleaseFacts).Verdict
	anyKept := slices.ContainsFunc(claims, func(claim metav1.PartialObjectMetadata) bool { return object.IsKeptLive(&claim) })
	if verdict == fate.Postpone || verdict == fate.Delete && !anyKept {
		return true, nil
	}
	if p.Effect == kube.Store {
		// Otherwise the set's controller would put its owner reference back on the claims.
		_, err = p.Release.retainClaimsWhenDeleted(ctx, ref, live)
	}
	if err != nil {
		return true, err
	}
	return false, p.retainClaims(ctx, set)
}

// retainClaims retains the claims of a StatefulSet. It does nothing for any other object.
func (p *Pruner) retainClaims(ctx context.Context, set *unstructured.Unstructured) error {
	claims, err := p.Release.claimsOf(ctx, set)
	if apierrors.IsForbidden(err) {
		p.ReleaseFacts.ClaimStays = true
		return nil
	}
	for i := range claims {
		ref := claimRef(&claims[i])
		if p.Effect == kube.Store {
			if err := p.Release.detach(ctx, &claims[i], set.GetUID()); err != nil {
				return fmt.Errorf("keeping %s from being deleted with it: %w", ref, err)
			}
		}
		if p.wantsClaim(ref) {
			continue
		}
		if _, err := p.prune(ctx, Unwanted{Object: inventory.Object{Ref: ref, Body: ref.Stub()}, Origin: fate.StatefulSet, relation: inventory.SetClaim}); err != nil {
			return err
		}
	}
	return err
}

// wantsClaim reports whether a claim is one of the wanted objects, or belongs to a StatefulSet among them.
func (p *Pruner) wantsClaim(claim object.Ref) bool {
	return slices.ContainsFunc(p.Wanted, func(o inventory.Object) bool {
		return o.Ref.Key() == claim.Key() || o.Ref.Namespace == claim.Namespace && object.ClaimsOf(o.Body).Has(claim.Name)
	})
}

// retainClaimsOfDroppedTemplates is for a StatefulSet that stays in the release, and has been made anew with other claim templates.
func (c *Change) retainClaimsOfDroppedTemplates(ctx context.Context) error {
	for _, former := range c.Former {
		at := slices.IndexFunc(c.Wanted, func(o inventory.Object) bool { return o.Ref.Key() == former.Object.Ref.Key() })
		if at < 0 || slices.Equal(object.ClaimsOf(former.Object.Body).Templates, object.ClaimsOf(c.Wanted[at].Body).Templates) {
			continue
		}
		if err := c.Pruner.retainClaims(ctx, former.Object.Body); err != nil {
			return err
		}
	}
	return nil
}

// retainLeftClaims is for a StatefulSet that someone else has deleted, such as the garbage collector.
func (p *Pruner) retainLeftClaims(ctx context.Context, u Unwanted) error {
	set := u.Object
	switch {
	case set.Ref.GroupKind() != object.StatefulSets.GroupKind(), u.Origin == fate.Adopted, p.isForHook():
		return nil
	case isNameOfSet(set):
		p.ReleaseFacts.ClaimStays = true
		return nil
	}
	return p.retainClaims(ctx, set.Body)
}

// detach takes a StatefulSet's owner reference off a claim.
func (r *Release) detach(ctx context.Context, claim *metav1.PartialObjectMetadata, set types.UID) error {
	owners := slices.DeleteFunc(slices.Clone(claim.OwnerReferences), func(owner metav1.OwnerReference) bool { return owner.UID == set })
	if len(owners) == len(claim.OwnerReferences) {
		return nil
	}
	_, err := r.Client.PatchMetadata(ctx, claimRef(claim), kube.Metadata{ResourceVersion: claim.ResourceVersion, OwnerReferences: &owners})
	return err
}

// takeBackClaims takes the label off the retained claims that a StatefulSet is about to use again.
// A role that does not allow that could not have labelled them either.
func (r *Release) takeBackClaims(ctx context.Context, set *unstructured.Unstructured) error {
	claims, err := r.claimsOf(ctx, set)
	for i := range claims {
		if err == nil && object.IsRetained(&claims[i]) {
			_, err = r.Client.PatchMetadata(ctx, claimRef(&claims[i]), NotRetained())
		}
	}
	if err != nil && !apierrors.IsForbidden(err) {
		return fmt.Errorf("taking back its claims: %w", err)
	}
	return nil
}

// claimsOf lists the claims of a StatefulSet. It makes no request for an object that has none.
func (r *Release) claimsOf(ctx context.Context, set *unstructured.Unstructured) ([]metav1.PartialObjectMetadata, error) {
	claims := object.ClaimsOf(set)
	if len(claims.Templates) == 0 {
		return nil, nil
	}
	collection := object.Ref{Resource: object.Claims, Namespace: set.GetNamespace()}
	// Kubernetes goes by their names alone. A claim that is restored by hand may have no labels.
	listed, err := r.Client.ListMetadata(ctx, collection, "")
	return slices.DeleteFunc(listed, func(claim metav1.PartialObjectMetadata) bool { return !claims.Has(claim.Name) }), err
}

func claimRef(claim metav1.Object) object.Ref {
	return object.Ref{Resource: object.Claims, Namespace: claim.GetNamespace(), Name: claim.GetName()}
}
