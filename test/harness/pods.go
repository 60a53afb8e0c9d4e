package harness

import (
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// RunPods does what the missing kubelets would: it reports each Pending pod in the namespace as running and ready.
func (n *Namespace) RunPods() {
	n.t.Helper()
	n.advancePods(`{"status": {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}}`)
}

// FinishPods reports each Pending pod in the namespace as having succeeded, which completes its Job.
func (n *Namespace) FinishPods() {
	n.t.Helper()
	n.advancePods(`{"status": {"phase": "Succeeded"}}`)
}

func (n *Namespace) advancePods(patch string) {
	n.t.Helper()
	for _, pod := range n.List("pod", "") {
		if Field(&pod, "/status/phase") != "Pending" {
			continue
		}
		_, err := n.cluster.In(n.t, pod.GetNamespace()).Resource("pod").Patch(n.t.Context(), pod.GetName(),
			types.MergePatchType, []byte(patch), metav1.PatchOptions{FieldManager: "kubelet"}, "status")
		if !apierrors.IsNotFound(err) {
			Must(n.t, err)
		}
	}
}
