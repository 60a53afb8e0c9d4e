package statefulset

import (
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/skeg-operator/skeg/internal/health"
	"github.com/skeg-operator/skeg/internal/object"
)

// IsStuck reports whether a pod has to be deleted for its set to go on. A rolling update
// waits until every pod is ready, even one whose version has been given up for that very reason.
// Unready has all such pods of the set, by their names.
func IsStuck(set *appsv1.StatefulSet, name string, unready map[string]health.UnreadyPod) bool {
	pod := unready[name]
	strategy, status := set.Spec.UpdateStrategy, set.Status
	isKnown := status.ObservedGeneration == set.Generation && status.UpdateRevision != "" && pod.Revision != ""
	switch {
	case !isKnown, pod.Owner != set.UID, set.DeletionTimestamp != nil, !IsInUse(set, name):
		return false
	case strategy.Type == appsv1.OnDeleteStatefulSetStrategyType, pod.Revision == status.UpdateRevision:
		return false
	case pod.Revision != status.CurrentRevision && pod.Created > set.CreationTimestamp.Unix():
		// A set that has been made anew takes its newest revision for the current one, so that says nothing of an older pod.
		return true
	}
	// The set is leaving this revision. A pod that has gone down only since then may have lost
	// its quorum to the update, and must keep the version that is known to work.
	partition := ptr.Deref(ptr.Deref(strategy.RollingUpdate, appsv1.RollingUpdateStatefulSetStrategy{}).Partition, 0)
	return positionOf(set, name) >= int(partition) && pod.LastReady < updateBegan(set, pod, unready)
}

// updateBegan returns the second, in Unix time, from which the set's update may have brought a pod down.
// That is when the operator last changed the set, unless a pod with the new revision has been failing for longer.
func updateBegan(set *appsv1.StatefulSet, pod health.UnreadyPod, unready map[string]health.UnreadyPod) int64 {
	var last int64
	for _, manager := range set.ManagedFields {
		if manager.Manager == object.FieldManager && manager.Time != nil {
			last = max(last, manager.Time.Unix())
		}
	}
	for _, other := range unready {
		if other.Revision == set.Status.UpdateRevision && other.Created > pod.Created {
			last = min(last, other.Created)
		}
	}
	return last
}

// KeepsPods reports whether a set can take over the pods of the one that it replaces.
func KeepsPods(live, replacement *appsv1.StatefulSet) bool {
	return equality.Semantic.DeepEqual(live.Spec.Selector, replacement.Spec.Selector)
}

// ReplicasFor returns the count that a new set needs so that it deletes none of the pods which an earlier set has left to it.
func ReplicasFor(set *appsv1.StatefulSet, pods []metav1.PartialObjectMetadata) int32 {
	replicas := ptr.Deref(set.Spec.Replicas, 1)
	for _, pod := range pods {
		prefix, _ := SplitOrdinal(pod.Name)
		if prefix == set.Name && pod.DeletionTimestamp == nil && metav1.GetControllerOfNoCopy(&pod) == nil {
			replicas = max(replicas, int32(positionOf(set, pod.Name))+1) //nolint:gosec // an ordinal has 31 bits
		}
	}
	return replicas
}
