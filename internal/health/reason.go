package health

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// Reason is what a pod, an event or a claim tells of a workload, and the workload's own status does not.
type Reason struct {
	// Kind and Name are the workload's.
	Kind, Name string
	// Cause is empty if nothing is wrong.
	Cause string
	// Failed is set if waiting is of no use.
	Failed bool
	// Unready is set for a pod that is not ready, and is not being deleted.
	Unready UnreadyPod
}

// UnreadyPod is what decides whether a StatefulSet's pod is stuck. The zero value is a pod that is not.
type UnreadyPod struct {
	// Owner is the pod's controller, and Revision the version of its template that the pod has.
	Owner    types.UID
	Revision string
	// Created is the second, in Unix time, in which the pod was made.
	Created int64
	// LastReady is the second in which it was last ready. For one that has not started, it is the one before it was made.
	LastReady int64
}

func unreadyPod(pod *corev1.Pod, owner types.UID) UnreadyPod {
	unready := UnreadyPod{Owner: owner, Revision: pod.Labels[appsv1.StatefulSetRevisionLabel], Created: pod.CreationTimestamp.Unix()}
	unready.LastReady = unready.Created - 1
	for _, condition := range pod.Status.Conditions {
		switch {
		case condition.Type != corev1.PodReady:
		case condition.Status == corev1.ConditionTrue:
			return UnreadyPod{}
		case pod.Status.Phase != corev1.PodPending:
			unready.LastReady = max(unready.LastReady, condition.LastTransitionTime.Unix())
		}
	}
	return unready
}

// deployers are the kinds that run their pods through ReplicaSets, by the label that ends a ReplicaSet's name.
var deployers = map[string]string{"pod-template-hash": "Deployment", "rollouts-pod-template-hash": "Rollout"}

// PodReason says whose a pod is, and what keeps it from running.
func PodReason(pod *corev1.Pod) Reason {
	reason := Reason{Cause: podCause(&pod.Status)}
	if pod.DeletionTimestamp != nil {
		reason.Cause = ""
	}
	owner := metav1.GetControllerOfNoCopy(pod)
	if owner == nil {
		return reason
	}
	reason.Kind, reason.Name = owner.Kind, owner.Name
	if pod.DeletionTimestamp == nil {
		reason.Unready = unreadyPod(pod, owner.UID)
	}
	for label, kind := range deployers {
		name, hasHash := strings.CutSuffix(owner.Name, "-"+pod.Labels[label])
		if hasHash && owner.Kind == "ReplicaSet" {
			reason.Kind, reason.Name = kind, name
		}
	}
	return reason
}

// FailedCreate is the reason of the event with which a controller says that it cannot create a pod.
const FailedCreate = "FailedCreate"

// EventReason reads a [FailedCreate] event.
func EventReason(event *corev1.Event) Reason {
	return Reason{Kind: event.InvolvedObject.Kind, Name: event.InvolvedObject.Name, Cause: event.Message}
}

// podCause names no pod and no count, so that a message does not change with each restart.
func podCause(status *corev1.PodStatus) string {
	for _, container := range slices.Concat(status.InitContainerStatuses, status.ContainerStatuses) {
		if cause := containerCause(container); cause != "" {
			return "the container " + container.Name + " " + cause
		}
	}
	for _, condition := range status.Conditions {
		if condition.Type == corev1.PodScheduled && condition.Status == corev1.ConditionFalse {
			return "a pod cannot be scheduled: " + cmp.Or(condition.Message, condition.Reason)
		}
	}
	return ""
}

func containerCause(container corev1.ContainerStatus) string {
	var waiting corev1.ContainerStateWaiting
	if container.State.Waiting != nil {
		waiting = *container.State.Waiting
	}
	ended := cmp.Or(container.State.Terminated, container.LastTerminationState.Terminated)
	crashed := ended != nil && ended.ExitCode != 0 && container.RestartCount > 0 && !container.Ready
	switch {
	case strings.Contains(waiting.Reason, "Image"):
		return fmt.Sprintf("cannot pull the image %s (%s)", container.Image, waiting.Reason)
	case crashed:
		return fmt.Sprintf("is in a crash loop (CrashLoopBackOff), and last ended with %s, exit code %d", cmp.Or(ended.Reason, "Error"), ended.ExitCode)
	case waiting.Reason == "CrashLoopBackOff":
		return "is in a crash loop (CrashLoopBackOff)"
	case waiting.Reason == "", waiting.Reason == "ContainerCreating", waiting.Reason == "PodInitializing":
		return ""
	}
	return fmt.Sprintf("cannot start (%s): %s", waiting.Reason, waiting.Message)
}
