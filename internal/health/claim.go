package health

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
)

// provisioningAnnotations are the signs that a volume is being made for a claim: by the scheduler, and by the volume controller.
var provisioningAnnotations = []string{"volume.kubernetes.io/selected-node", "volume.kubernetes.io/storage-provisioner"}

func ofClaim(claim *corev1.PersistentVolumeClaim) State {
	switch claim.Status.Phase {
	case corev1.ClaimBound:
		return OfBoundClaim(claim)
	case corev1.ClaimLost:
		return State{Verdict: Failed, Cause: "its volume is lost"}
	case corev1.ClaimPending:
	}
	state := State{Verdict: InProgress, Cause: "it is not bound to a volume"}
	isProvisioning := slices.ContainsFunc(provisioningAnnotations, func(name string) bool { return claim.Annotations[name] != "" })
	if !isProvisioning && claim.Spec.VolumeName == "" {
		state.IdleClass = ptr.Deref(claim.Spec.StorageClassName, "")
	}
	return state
}

// OfBoundClaim says whether a claim is still growing. One that is not bound is not.
func OfBoundClaim(claim *corev1.PersistentVolumeClaim) State {
	wanted, capacity := claim.Spec.Resources.Requests.Storage(), claim.Status.Capacity.Storage()
	if claim.Status.Phase != corev1.ClaimBound || capacity.IsZero() || capacity.Cmp(*wanted) >= 0 {
		return State{}
	}
	cause := fmt.Sprintf("it has %s of the %s that it asks for", capacity, wanted)
	// Older resizers say Failed for Infeasible.
	resize := string(claim.Status.AllocatedResourceStatuses[corev1.ResourceStorage])
	if strings.HasSuffix(resize, "Infeasible") || strings.HasSuffix(resize, "Failed") {
		return State{Verdict: Failed, Cause: cause + " (" + resize + ")"}
	}
	return State{Verdict: InProgress, Cause: cause}
}
