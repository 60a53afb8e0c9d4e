package readiness

import (
	"context"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/utils/ptr"

	"github.com/skeg-operator/skeg/internal/health"
	"github.com/skeg-operator/skeg/internal/jsonvalue"
	"github.com/skeg-operator/skeg/internal/kube"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/statefulset"
)

// This file has the verdicts that depend on storage objects which are not the release's own.

var (
	classView = &kube.View{Optional: true}
	claimView = &kube.View{Reason: claimReason, Optional: true}
)

func classNamed(name string) kube.Selection {
	return (&kube.Scope{Ref: object.Ref{Resource: object.StorageClasses}, View: classView}).In("", name)
}

// ofIdleClaim judges an unbound claim for which no volume is being made, by the subscribed selection of its class.
func ofIdleClaim(ctx context.Context, cache *kube.Cache, state health.State) health.State {
	cached, isWatched := cache.Cached(ctx, classNamed(state.IdleClass))
	var class storagev1.StorageClass
	switch {
	case !isWatched:
		// With any other binding mode, the volume controller would have asked for a volume by now.
		return health.State{}
	case len(cached) == 0:
		state.Cause = "it is not bound, and the storage class " + state.IdleClass + " does not exist"
	case jsonvalue.DecodeInto(cached[0].JSON, &class) != nil:
	case ptr.Deref(class.VolumeBindingMode, "") == storagev1.VolumeBindingWaitForFirstConsumer:
		return health.State{}
	}
	return state
}

// claimReason files a claim under its name without the ordinal, since nothing else says which set it belongs to.
func claimReason(text []byte) health.Reason {
	var claim corev1.PersistentVolumeClaim
	// One that cannot be read gives no reason.
	_ = jsonvalue.DecodeInto(text, &claim)
	prefix, _ := statefulset.SplitOrdinal(claim.Name)
	state := health.OfBoundClaim(&claim)
	return health.Reason{Kind: object.Claims.Kind, Name: prefix, Cause: state.Cause, Failed: state.Verdict == health.Failed}
}

// claimsOf returns the selections of a set's claims. All sets share one watch.
func claimsOf(cache *kube.Cache, set *appsv1.StatefulSet) []kube.Selection {
	scope := &kube.Scope{Ref: cache.Collection(object.Claims, set.Namespace), View: claimView}
	var selections []kube.Selection
	for _, template := range set.Spec.VolumeClaimTemplates {
		group := kube.WorkloadGroup(object.Claims.Kind, set.Namespace, statefulset.ClaimPrefix(set, template.Name))
		selections = append(selections, kube.Selection{Scope: scope, Group: group})
	}
	return selections
}

// ofClaims judges a set by the subscribed selections of its claims. It names the first that is still growing.
func ofClaims(ctx context.Context, cache *kube.Cache, set *appsv1.StatefulSet) health.State {
	var growing []*kube.Snapshot
	for _, selection := range claimsOf(cache, set) {
		cached, _ := cache.Cached(ctx, selection)
		for _, claim := range cached {
			// A file system grows only while a pod has it mounted.
			if claim.Reason.Cause != "" && statefulset.IsInUse(set, claim.Name) {
				growing = append(growing, claim)
			}
		}
	}
	if len(growing) == 0 {
		return health.State{}
	}
	slices.SortFunc(growing, func(a, b *kube.Snapshot) int { return strings.Compare(a.Name, b.Name) })
	if at := slices.IndexFunc(growing, func(claim *kube.Snapshot) bool { return claim.Reason.Failed }); at >= 0 {
		return health.State{Verdict: health.Failed, Cause: "its claim " + growing[at].Name + " cannot grow: " + growing[at].Reason.Cause}
	}
	return health.State{Verdict: health.InProgress, Cause: "its claim " + growing[0].Name + " is growing: " + growing[0].Reason.Cause}
}
