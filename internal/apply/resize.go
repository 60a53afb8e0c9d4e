package apply

import (
	"context"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/skeg-operator/skeg/internal/jsonvalue"
	"github.com/skeg-operator/skeg/internal/kube"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/refusal"
	"github.com/skeg-operator/skeg/internal/statefulset"
)

// resizing is a change to the sizes in a StatefulSet's claim templates, which the server refuses as an update.
// The claims are grown first, and the set is made anew last. So an attempt that is cut short finds the same change again.
type resizing struct {
	release *Release
	set     *appsv1.StatefulSet
	resizes []statefulset.Resize
}

// resizingOf returns nil unless a refused version of a StatefulSet has such a change that Skeg makes by itself.
// That is any growth, and on the way back from a failed revision also the former size. The claims then stay as large as they are.
func (c *Change) resizingOf(pair *object.Pair, refused map[string]any) *resizing {
	if !statefulset.Is(pair.Ref) {
		return nil
	}
	live, liveErr := statefulset.Decode(pair.View.Live)
	wanted, wantedErr := statefulset.Decode(refused)
	if liveErr != nil || wantedErr != nil {
		return nil
	}
	resizes := slices.DeleteFunc(statefulset.Resizes(live, wanted), func(r statefulset.Resize) bool { return !r.Grows() && !c.Returning })
	if len(resizes) == 0 {
		return nil
	}
	return &resizing{release: c.Release, set: live, resizes: resizes}
}

// isOnlyObstacle reports whether the server would accept a refused version of the set, but for the sizes.
func (r *resizing) isOnlyObstacle(ctx context.Context, ref object.Ref, refused map[string]any) (bool, error) {
	_, err := r.release.Client.Update(ctx, ref, statefulset.Undone(refused, r.resizes), kube.DryRun)
	if refusal.Of(err).IsAboutContent() {
		return refusal.IsOfDryRun(err), nil
	}
	return err == nil, err
}

const resizePermissions = "growing claims takes list and patch on persistentvolumeclaims, list on pods, delete on statefulsets, and get on storageclasses"

// plan returns the claims to grow, once it is certain that each of them can.
func (r *resizing) plan(ctx context.Context) ([]statefulset.Growth, error) {
	growths, err := r.check(ctx)
	if apierrors.IsForbidden(err) && strings.Contains(err.Error(), "cannot ") {
		return nil, fmt.Errorf("%s: %w", resizePermissions, err)
	}
	return growths, err
}

func (r *resizing) check(ctx context.Context) ([]statefulset.Growth, error) {
	// The new set's count may have to be taken from them.
	if _, err := r.release.podsOf(ctx, r.set); err != nil {
		return nil, err
	}
	ref := object.Ref{Resource: object.StatefulSets, Namespace: r.set.Namespace, Name: r.set.Name}
	if err := r.release.Client.DryRunDelete(ctx, ref); err != nil && !refusal.IsOfDryRun(err) {
		return nil, fmt.Errorf("it has to be made anew for its claims to grow: %w", err)
	}
	var claims corev1.PersistentVolumeClaimList
	text, err := r.release.Client.List(ctx, object.Ref{Resource: object.Claims, Namespace: r.set.Namespace}, "")
	if err != nil {
		return nil, err
	}
	if err := jsonvalue.DecodeInto(text, &claims); err != nil {
		return nil, err
	}
	growths := statefulset.Growths(r.set, r.resizes, claims.Items)
	for _, growth := range growths {
		err := r.checkClaim(ctx, growth.Claim)
		if err == nil {
			err = r.grow(ctx, growth, kube.DryRun)
		}
		if err != nil && !refusal.IsOfDryRun(err) {
			return nil, fmt.Errorf("its claim %s cannot grow to %s: %w", growth.Claim.Name, &growth.To, err)
		}
	}
	return growths, nil
}

// checkClaim refuses what the server would, with the cause in plain words.
func (r *resizing) checkClaim(ctx context.Context, claim *corev1.PersistentVolumeClaim) error {
	if owner := r.release.Owner.Judge(claim); owner.Standing == object.Elsewhere && !metav1.IsControlledBy(claim, r.set) && !isOwnedByPod(claim) {
		return refusal.NewInvalid("it belongs to " + owner.Holder)
	}
	name := ptr.Deref(claim.Spec.StorageClassName, "")
	if name == "" {
		return refusal.NewInvalid("it has no storage class")
	}
	// A tenant's account has no rights outside its namespace.
	text, err := r.release.Cluster.Operator.Read(ctx, object.Ref{Resource: object.StorageClasses, Name: name})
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

// grow changes only the version of the claim that was checked, so it never makes one smaller.
func (r *resizing) grow(ctx context.Context, growth statefulset.Growth, effect kube.Effect) error {
	patch := map[string]any{
		"metadata": kube.Metadata{ResourceVersion: growth.Claim.ResourceVersion},
		"spec":     map[string]any{"resources": map[string]any{"requests": map[string]string{"storage": growth.To.String()}}},
	}
	_, err := r.release.Client.PatchMerge(ctx, claimRef(growth.Claim), patch, effect)
	return err
}

// carryOut grows the claims that [resizing.plan] has given.
func (r *resizing) carryOut(ctx context.Context, growths []statefulset.Growth) error {
	for _, growth := range growths {
		if err := r.grow(ctx, growth, kube.Store); err != nil {
			return fmt.Errorf("growing its claim %s: %w", growth.Claim.Name, err)
		}
	}
	return nil
}
