package apply

import (
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/skeg-operator/skeg/internal/fate"
	"github.com/skeg-operator/skeg/internal/kube"
	"github.com/skeg-operator/skeg/internal/object"
)

// A StatefulSet's claims are in no manifest. This file finds them, so that they are treated as the release's other data is.

// isSetToDelete reports whether an object is a StatefulSet that is to be deleted, if its claims allow that.
func (p *Pruner) isSetToDelete(facts fate.Object) bool {
	facts.DeletesClaims = false
	return facts.Kind == object.StatefulSets.GroupKind() && !p.isForHook() && fate.Decide(p.Cause, facts, p.Standing).Verdict == fate.Delete
}

// isForHook reports whether the object is likely to be made again, so that its claims are not left behind.
func (p *Pruner) isForHook() bool {
	return p.Cause == fate.HookStarting || p.Cause == fate.HookEnded
}

// detachClaims retains the claims of a StatefulSet that is about to be deleted, unless they are meant to go with
// it. It reports whether the set would still take claims with it. If so, the set has the fate of data.
func (p *Pruner) detachClaims(ctx context.Context, ref object.Ref, live *kube.Snapshot, facts fate.Object) (deletesClaims bool, _ error) {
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
	verdict := fate.Decide(p.Cause, facts, p.Standing).Verdict
	anyKept := slices.ContainsFunc(claims, func(claim metav1.PartialObjectMetadata) bool { return object.IsKeptLive(&claim) })
	if verdict == fate.Postpone || verdict == fate.Delete && !anyKept {
		return true, nil
	}
	if p.Effect == kube.Store {
		// Otherwise the set's controller would put its owner reference back on the claims.
		_, err = p.Release.Client.PatchJSON(ctx, ref, []kube.Operation{
			{Op: "test", Path: "/metadata/uid", Value: live.UID},
			{Op: "replace", Path: "/spec/persistentVolumeClaimRetentionPolicy/whenDeleted", Value: "Retain"},
		})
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
		p.Standing.ClaimStays = true
		return nil
	}
	for i := range claims {
		ref := claimRef(&claims[i])
		if err := p.detach(ctx, &claims[i], set.GetUID()); err != nil {
			return fmt.Errorf("keeping %s from being deleted with it: %w", ref, err)
		}
		if contains(p.Wanted, ref.Key()) {
			continue
		}
		if _, err := p.prune(ctx, Unwanted{Object: Object{Ref: ref, Body: ref.Stub()}, Origin: fate.StatefulSet, relation: setClaim}); err != nil {
			return err
		}
	}
	return err
}

// retainLeftClaims is for a StatefulSet that someone else has deleted, such as the garbage collector.
func (p *Pruner) retainLeftClaims(ctx context.Context, u Unwanted) error {
	set := u.Object
	switch {
	case set.Ref.GroupKind() != object.StatefulSets.GroupKind(), u.Origin == fate.Adopted, p.isForHook():
		return nil
	case set.Body.Object["spec"] == nil:
		// Only its name is known.
		p.Standing.ClaimStays = true
		return nil
	}
	return p.retainClaims(ctx, set.Body)
}

// detach takes a StatefulSet's owner reference off a claim.
func (p *Pruner) detach(ctx context.Context, claim *metav1.PartialObjectMetadata, set types.UID) error {
	owners := slices.DeleteFunc(slices.Clone(claim.OwnerReferences), func(owner metav1.OwnerReference) bool { return owner.UID == set })
	if len(owners) == len(claim.OwnerReferences) || p.Effect == kube.DryRun {
		return nil
	}
	_, err := p.Release.Client.PatchMetadata(ctx, claimRef(claim), kube.Metadata{ResourceVersion: claim.ResourceVersion, OwnerReferences: &owners})
	return err
}

// takeBackClaims takes the label off the retained claims that a StatefulSet is about to use again.
// A role that does not allow that could not have labelled them either.
func (r *Release) takeBackClaims(ctx context.Context, set *unstructured.Unstructured) error {
	claims, err := r.claimsOf(ctx, set)
	for i := range claims {
		if err == nil && object.IsRetained(&claims[i]) {
			_, err = r.Client.PatchMetadata(ctx, claimRef(&claims[i]), notRetained())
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
	listed, err := r.Client.ListMetadata(ctx, collection, labels.Set(claims.Labels).String())
	return slices.DeleteFunc(listed, func(claim metav1.PartialObjectMetadata) bool { return !claims.Has(claim.Name) }), err
}

func claimRef(claim metav1.Object) object.Ref {
	return object.Ref{Resource: object.Claims, Namespace: claim.GetNamespace(), Name: claim.GetName()}
}
