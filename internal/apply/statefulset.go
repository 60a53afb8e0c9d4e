package apply

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/skeg-operator/skeg/internal/apply/resize"
	"github.com/skeg-operator/skeg/internal/apply/waiting"
	"github.com/skeg-operator/skeg/internal/inventory"
	"github.com/skeg-operator/skeg/internal/jsonvalue"
	"github.com/skeg-operator/skeg/internal/kube"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/statefulset"
)

// This file keeps a StatefulSet's pods running while the set is made anew, and replaces those that are stuck.

// DeletePodOf deletes one version of a pod, if its set is the release's own.
func (r *Release) DeletePodOf(ctx context.Context, set object.Ref, liveSet, pod *kube.Snapshot) error {
	if _, err := r.Own(ctx, set, liveSet, inventory.Unrelated); err != nil {
		return err
	}
	return r.deleteVersion(ctx, object.Ref{Resource: object.Pods, Namespace: pod.Namespace, Name: pod.Name}, pod, "")
}

// keepsPods reports whether a held object is a StatefulSet whose replacement can take over its pods.
func keepsPods(held *Held, replacement map[string]any) bool {
	if !statefulset.Is(held.ref) {
		return false
	}
	var live appsv1.StatefulSet
	wanted, err := statefulset.Decode(replacement)
	return err == nil && jsonvalue.DecodeInto(held.live.JSON, &live) == nil && statefulset.KeepsPods(&live, wanted)
}

// resizingOf returns nil unless a refused version of a StatefulSet has a change of sizes that Skeg makes by itself.
// That is any growth, and on the way back from a failed revision also the former size. The claims then stay as large as they are.
func (c *Change) resizingOf(pair *object.Pair, refused map[string]any) *resize.Resizing {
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
	r := c.Release
	return &resize.Resizing{Client: r.Client, Operator: r.Cluster.Operator, Owner: r.Owner, Set: live, Resizes: resizes}
}

// growLeftClaims is [resize.Resizing.CatchUp] for any object that is about to be created. A rollback grows nothing.
func (c *Change) growLeftClaims(ctx context.Context, o inventory.Object, effect kube.Effect) (grown []statefulset.Growth, refusals []error, _ error) {
	if !statefulset.Is(o.Ref) || c.Returning {
		return nil, nil, nil
	}
	set, err := statefulset.Decode(o.Body.Object)
	if err != nil || len(set.Spec.VolumeClaimTemplates) == 0 {
		return nil, nil, nil //nolint:nilerr // the server says what is wrong with it
	}
	r := c.Release
	resizing := resize.Resizing{Client: r.Client, Operator: r.Cluster.Operator, Owner: r.Owner, Set: set}
	return resizing.CatchUp(ctx, effect)
}

// planGrowths returns the claims that will grow when an object is made anew. Resizing is nil unless a template's size has changed.
func (c *Change) planGrowths(ctx context.Context, o inventory.Object, resizing *resize.Resizing) ([]statefulset.Growth, error) {
	if resizing != nil {
		return resizing.Plan(ctx)
	}
	growths, _, err := c.growLeftClaims(ctx, o, kube.DryRun)
	return growths, err
}

// prepareLeftClaims gets the claims that an earlier StatefulSet has left ready for a new one.
func (c *Change) prepareLeftClaims(ctx context.Context, o inventory.Object) error {
	_, refusals, err := c.growLeftClaims(ctx, o, kube.Store)
	if err != nil {
		return err
	}
	for _, refused := range refusals {
		c.Warn("ClaimNotGrown", fmt.Sprintf("%s starts on less storage than it asks for, because %s. Skeg does not try that again.", o.Ref, refused))
	}
	return c.Release.takeBackClaims(ctx, o.Body)
}

// overRunningPods returns an object as it is to be created. A StatefulSet gets enough replicas for the pods that an earlier one has
// left. That set's count may have been an autoscaler's, and is lost if the operator was stopped between the deletion and the creation.
func (r *Release) overRunningPods(ctx context.Context, o inventory.Object) (map[string]any, error) {
	content := o.Body.Object
	if !statefulset.Is(o.Ref) {
		return content, nil
	}
	set, err := statefulset.Decode(content)
	if err != nil || set.Spec.Selector == nil {
		return content, nil //nolint:nilerr // the server says what is wrong with it
	}
	pods, err := r.Client.ListMetadata(ctx, object.Ref{Resource: object.Pods, Namespace: set.Namespace}, metav1.FormatLabelSelector(set.Spec.Selector))
	if kube.Transient(err) {
		return nil, fmt.Errorf("looking for its pods: %w", err)
	}
	if replicas := statefulset.ReplicasFor(set, pods); replicas > statefulset.ReplicasFor(set, nil) {
		content = jsonvalue.Clone(content)
		jsonvalue.Map(content, "spec")["replicas"] = int64(replicas)
	}
	return content, nil
}

// releaseClaims makes sure that no claim is deleted with a set whose retention policy says so, and returns the set as it is then.
// An orphaning deletion alone would not do: the set's controller can put its owner reference back after the garbage collector has passed.
func (r *Release) releaseClaims(ctx context.Context, held *Held) (*Held, error) {
	set, err := held.live.Unstructured()
	if err != nil {
		return nil, err
	}
	live := held.live
	if object.ClaimsOf(set).DeletedWithSet {
		if live, err = r.retainClaimsWhenDeleted(ctx, held.ref, live); err != nil {
			return nil, err
		}
	}
	// An earlier attempt may have changed the policy, and got no further.
	claims, err := r.claimsOf(ctx, set)
	isOwned := func(claim metav1.PartialObjectMetadata) bool {
		return slices.ContainsFunc(claim.OwnerReferences, func(owner metav1.OwnerReference) bool { return owner.UID == live.UID })
	}
	if err != nil || live == held.live && !slices.ContainsFunc(claims, isOwned) {
		return held, err
	}
	if live, err = r.awaitObserved(ctx, held.ref, live); err != nil {
		return nil, err
	}
	claims, err = r.claimsOf(ctx, set)
	for i := range claims {
		err = errors.Join(err, r.detach(ctx, &claims[i], live.UID))
	}
	return &Held{held.ref, live, held.marks}, err
}

// retainClaimsWhenDeleted changes a set's retention policy.
func (r *Release) retainClaimsWhenDeleted(ctx context.Context, ref object.Ref, live *kube.Snapshot) (*kube.Snapshot, error) {
	written, err := r.Client.PatchJSON(ctx, ref, []kube.Operation{
		{Op: "test", Path: "/metadata/uid", Value: live.UID},
		{Op: "replace", Path: "/spec/persistentVolumeClaimRetentionPolicy/whenDeleted", Value: "Retain"},
	})
	return r.remember(ref, written, err)
}

// awaitObserved returns a set once its controller has seen its present spec.
func (r *Release) awaitObserved(ctx context.Context, ref object.Ref, live *kube.Snapshot) (*kube.Snapshot, error) {
	err := r.Client.Await(ctx, ref, live, time.Now().Add(settling), func(version *kube.Snapshot) (bool, error) {
		var set appsv1.StatefulSet
		if version == nil {
			return true, nil
		}
		live = version
		err := jsonvalue.DecodeInto(version.JSON, &set)
		return set.Status.ObservedGeneration >= set.Generation, err
	})
	if err != nil {
		return nil, fmt.Errorf("waiting for its controller to let go of its claims: %w", err)
	}
	return live, nil
}

// whyTerminating returns the error for a wanted object that is being deleted.
func whyTerminating(live *kube.Snapshot) error {
	content, err := live.Unstructured()
	if err == nil && slices.Contains(content.GetFinalizers(), metav1.FinalizerOrphanDependents) {
		return waiting.ErrOrphaning
	}
	return waiting.ErrTerminating
}
