package health

import (
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/skeg-operator/skeg/internal/jsonvalue"
)

func ofJob(job *batchv1.Job) State {
	for _, condition := range job.Status.Conditions {
		switch {
		case condition.Status != corev1.ConditionTrue:
		case condition.Type == batchv1.JobFailed, condition.Type == batchv1.JobFailureTarget:
			return State{Verdict: Failed, Cause: condition.Message}
		case condition.Type == batchv1.JobComplete:
			return State{}
		}
	}
	return State{Running: !ptr.Deref(job.Spec.Suspend, false)}
}

// ofPod takes the cause from the containers, since a pod's conditions only say that it is not ready.
func ofPod(live *unstructured.Unstructured) State {
	state := byKStatus(live)
	return typed(func(pod *corev1.Pod) State {
		if pod.Status.Phase == corev1.PodFailed {
			return State{Verdict: Failed, Cause: pod.Status.Message}
		}
		if state.Verdict.hasCause() {
			state.Cause = podCause(&pod.Status)
		}
		return state
	})(live)
}

func isPaused(o *unstructured.Unstructured) bool {
	return jsonvalue.Map(o.Object, "spec")["paused"] == true
}

func isOnDelete(o *unstructured.Unstructured) bool {
	return jsonvalue.Map(o.Object, "spec", "updateStrategy")["type"] == "OnDelete"
}

func ofPausedDeployment(d *appsv1.Deployment) State {
	return byReadyPods(d.Generation, d.Status.ObservedGeneration, ptr.Deref(d.Spec.Replicas, 1), d.Status.ReadyReplicas)
}

func ofOnDeleteDaemonSet(d *appsv1.DaemonSet) State {
	return byReadyPods(d.Generation, d.Status.ObservedGeneration, d.Status.DesiredNumberScheduled, d.Status.NumberReady)
}

func ofOnDeleteStatefulSet(s *appsv1.StatefulSet) State {
	return byReadyPods(s.Generation, s.Status.ObservedGeneration, ptr.Deref(s.Spec.Replicas, 1), s.Status.ReadyReplicas)
}

// byReadyPods judges a workload whichever version its pods run.
func byReadyPods(generation, observed int64, wanted, ready int32) State {
	if observed < generation || ready < wanted {
		return State{Verdict: InProgress}
	}
	return State{}
}

// argoRollout is what health needs of an Argo Rollout.
type argoRollout struct {
	metav1.ObjectMeta `json:"metadata"`

	Spec struct {
		Replicas *int32 `json:"replicas"`
		Paused   bool   `json:"paused"`
		Strategy struct {
			Canary struct {
				Steps []struct {
					Pause struct {
						Duration *intstr.IntOrString `json:"duration"`
					} `json:"pause"`
				} `json:"steps"`
			} `json:"canary"`
		} `json:"strategy"`
	} `json:"spec"`
	Status struct {
		ObservedGeneration intstr.IntOrString `json:"observedGeneration"`
		Phase              string             `json:"phase"`
		Message            string             `json:"message"`
		Step               int                `json:"currentStepIndex"`
		ReadyReplicas      int32              `json:"readyReplicas"`
	} `json:"status"`
}

func ofArgoRollout(r *argoRollout) State {
	observed := int64(r.Status.ObservedGeneration.IntValue())
	switch {
	case observed < r.Generation:
		return notObserved
	case r.Status.Phase == "Healthy":
		return State{}
	case r.Status.Phase == "Degraded":
		return State{Verdict: Failed, Cause: r.Status.Message}
	case r.Status.Phase == "Paused" && !r.resumesByItself():
		return byReadyPods(r.Generation, observed, ptr.Deref(r.Spec.Replicas, 1), r.Status.ReadyReplicas)
	}
	return State{Verdict: InProgress, Cause: r.Status.Message}
}

// resumesByItself reports whether a paused Rollout is at a step with a duration. Its later steps may still fail.
func (r *argoRollout) resumesByItself() bool {
	steps, at := r.Spec.Strategy.Canary.Steps, r.Status.Step
	return !r.Spec.Paused && at >= 0 && at < len(steps) && steps[at].Pause.Duration != nil
}
