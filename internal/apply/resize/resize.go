// Package resize grows the claims of a StatefulSet. The server refuses an update of the sizes in a set's claim templates.
// So the claims are grown first, and the set is made anew last. An attempt that is cut short then finds the same change again.
package resize

import (
	"context"
	"fmt"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/skeg-operator/skeg/internal/apply/waiting"
	"github.com/skeg-operator/skeg/internal/jsonvalue"
	"github.com/skeg-operator/skeg/internal/kube"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/refusal"
	"github.com/skeg-operator/skeg/internal/statefulset"
)

// Resizing is a change to the sizes in a set's claim templates.
type Resizing struct {
	// Client has the release's permissions, and Operator the operator's.
	Client, Operator *kube.Client
	Owner            object.Owner
	// Set is the live set or, for [Resizing.CatchUp], the one to be created.
	Set     *appsv1.StatefulSet
	Resizes []statefulset.Resize
}

// IsOnlyObstacle reports whether the server would accept a refused version of the set, but for the sizes.
func (r *Resizing) IsOnlyObstacle(ctx context.Context, ref object.Ref, refused map[string]any) (bool, error) {
	_, err := r.Client.Update(ctx, ref, statefulset.Undone(refused, r.Resizes), kube.DryRun)
	if refusal.Of(err).IsAboutContent() {
		return refusal.IsOfDryRun(err), nil
	}
	return err == nil, err
}

const permissions = "growing claims takes list and patch on persistentvolumeclaims, list on pods, delete on statefulsets, and get on storageclasses"

// Plan returns the claims to grow, once it is certain that each of them can.
func (r *Resizing) Plan(ctx context.Context) ([]statefulset.Growth, error) {
	growths, err := r.check(ctx)
	if apierrors.IsForbidden(err) && strings.Contains(err.Error(), "cannot ") {
		return nil, fmt.Errorf("%s: %w", permissions, err)
	}
	return growths, err
}

func (r *Resizing) check(ctx context.Context) ([]statefulset.Growth, error) {
	// The new set's count may have to be taken from them.
	pods := object.Ref{Resource: object.Pods, Namespace: r.Set.Namespace}
	if _, err := r.Client.ListMetadata(ctx, pods, metav1.FormatLabelSelector(r.Set.Spec.Selector)); err != nil {
		return nil, err
	}
	ref := object.Ref{Resource: object.StatefulSets, Namespace: r.Set.Namespace, Name: r.Set.Name}
	if err := r.Client.DryRunDelete(ctx, ref); err != nil && !refusal.IsOfDryRun(err) {
		return nil, fmt.Errorf("it has to be made anew for its claims to grow: %w", err)
	}
	claims, err := r.listClaims(ctx)
	if err != nil {
		return nil, err
	}
	growths := statefulset.Growths(r.Set, r.Resizes, claims)
	for _, growth := range growths {
		if err := r.checkAndGrow(ctx, growth, kube.DryRun); err != nil {
			return nil, err
		}
	}
	return growths, nil
}

// CatchUp is for a set that is about to be created. It grows the claims that an earlier set has left, as far as they can grow.
// The others are no reason to keep a database down, so their refusals are returned apart from the error.
func (r *Resizing) CatchUp(ctx context.Context, effect kube.Effect) (grown []statefulset.Growth, refusals []error, _ error) {
	claims, err := r.listClaims(ctx)
	if apierrors.IsForbidden(err) {
		// Most sets have no earlier claims, so a role needs no rights to them.
		return nil, nil, nil
	}
	if err != nil {
		return nil, nil, err
	}
	for _, growth := range statefulset.Outgrown(r.Set, claims) {
		switch err := r.checkAndGrow(ctx, growth, effect); {
		case err == nil:
			grown = append(grown, growth)
		case waiting.Helps(err):
			return nil, nil, err
		default:
			refusals = append(refusals, err)
		}
	}
	return grown, refusals, nil
}

func (r *Resizing) listClaims(ctx context.Context) ([]corev1.PersistentVolumeClaim, error) {
	text, err := r.Client.List(ctx, object.Ref{Resource: object.Claims, Namespace: r.Set.Namespace}, "")
	if err != nil {
		return nil, err
	}
	var claims corev1.PersistentVolumeClaimList
	err = jsonvalue.DecodeInto(text, &claims)
	return claims.Items, err
}

func (r *Resizing) checkAndGrow(ctx context.Context, growth statefulset.Growth, effect kube.Effect) error {
	err := r.checkClaim(ctx, growth.Claim)
	if err == nil {
		err = r.growOne(ctx, growth, effect)
	}
	if err != nil && !refusal.IsOfDryRun(err) {
		return fmt.Errorf("its claim %s cannot grow to %s: %w", growth.Claim.Name, &growth.To, err)
	}
	return nil
}

// checkClaim refuses what the server would, with the cause in plain words.
func (r *Resizing) checkClaim(ctx context.Context, claim *corev1.PersistentVolumeClaim) error {
	if owner := r.Owner.Judge(claim); owner.Standing == object.Elsewhere && !metav1.IsControlledBy(claim, r.Set) && !isOwnedByPod(claim) {
		return refusal.NewInvalid("it belongs to " + owner.Holder)
	}
	name := ptr.Deref(claim.Spec.StorageClassName, "")
	if name == "" {
		return refusal.NewInvalid("it has no storage class")
	}
	// A tenant's account has no rights outside its namespace.
	text, err := r.Operator.Read(ctx, object.Ref{Resource: object.StorageClasses, Name: name})
	if err != nil {
		return err
	}
	if text == nil {
		return refusal.NewInvalid("its storage class " + name + " does not exist")
	}
	var class storagev1.StorageClass
	switch err := jsonvalue.DecodeInto(text, &class); {
	case err != nil:
		return err
	case !ptr.Deref(class.AllowVolumeExpansion, false):
		return refusal.NewInvalid("its storage class " + name + " does not have allowVolumeExpansion: true")
	case claim.Status.Phase != corev1.ClaimBound:
		return refusal.NewInvalid("it is not bound; wait until it is, or delete it")
	}
	return nil
}

// isOwnedByPod is true of a claim that is to go with its pod, under whenScaled: Delete.
func isOwnedByPod(claim *corev1.PersistentVolumeClaim) bool {
	owner := metav1.GetControllerOfNoCopy(claim)
	return owner != nil && owner.Kind == object.Pods.Kind
}

// growOne changes only the version of the claim that was checked, so it never makes one smaller.
func (r *Resizing) growOne(ctx context.Context, growth statefulset.Growth, effect kube.Effect) error {
	patch := map[string]any{
		"metadata": kube.Metadata{ResourceVersion: growth.Claim.ResourceVersion},
		"spec":     map[string]any{"resources": map[string]any{"requests": map[string]string{"storage": growth.To.String()}}},
	}
	ref := object.Ref{Resource: object.Claims, Namespace: growth.Claim.Namespace, Name: growth.Claim.Name}
	_, err := r.Client.PatchMerge(ctx, ref, patch, effect)
	return err
}

// Grow grows the claims that [Resizing.Plan] has given.
func (r *Resizing) Grow(ctx context.Context, growths []statefulset.Growth) error {
	for _, growth := range growths {
		if err := r.growOne(ctx, growth, kube.Store); err != nil {
			return fmt.Errorf("growing its claim %s: %w", growth.Claim.Name, err)
		}
	}
	return nil
}
