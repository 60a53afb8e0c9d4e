package harness

import (
	"context"
	"fmt"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
)

// Unpullable at the start of an image's name keeps a pod from running.
const Unpullable = "unpullable.invalid/"

// RunPods does what the missing kubelets would: it reports each Pending pod in the namespace as running
// and ready or, if its first image is [Unpullable], as waiting for that.
func (n *Namespace) RunPods() {
	n.t.Helper()
	Must(n.t, n.advancePods(n.t.Context(), started))
}

// KeepRunningPods is [Namespace.RunPods] in the background, until the test ends.
func (n *Namespace) KeepRunningPods() {
	go wait.UntilWithContext(n.t.Context(), func(ctx context.Context) {
		// What fails is done on the next round.
		_ = n.advancePods(ctx, started)
	}, 200*time.Millisecond)
}

func started(pod *unstructured.Unstructured) string {
	name, image := Field(pod, "/spec/containers/0/name"), fmt.Sprint(Field(pod, "/spec/containers/0/image"))
	if strings.HasPrefix(image, Unpullable) {
		return fmt.Sprintf(`{"status": {"containerStatuses": [{"name": %q, "image": %q, "state": {"waiting": {"reason": "ImagePullBackOff"}}}]}}`, name, image)
	}
	return `{"status": {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}}`
}

// FinishPods reports each Pending pod in the namespace as having succeeded, which completes its Job.
func (n *Namespace) FinishPods() {
	n.t.Helper()
	Must(n.t, n.advancePods(n.t.Context(), func(*unstructured.Unstructured) string { return `{"status": {"phase": "Succeeded"}}` }))
}

// advancePods passes over a pod whose containers have a status already.
func (n *Namespace) advancePods(ctx context.Context, patch func(pod *unstructured.Unstructured) string) error {
	pods, err := n.Resource("pod").List(ctx, metav1.ListOptions{FieldSelector: "status.phase=Pending"})
	if err != nil {
		return err
	}
	for _, pod := range pods.Items {
		if Field(&pod, "/status/containerStatuses") != nil {
			continue
		}
		_, err := n.cluster.In(n.t, pod.GetNamespace()).Resource("pod").Patch(ctx, pod.GetName(),
			types.MergePatchType, []byte(patch(&pod)), metav1.PatchOptions{FieldManager: "kubelet"}, "status")
		if err != nil && !apierrors.IsNotFound(err) {
			return err
		}
	}
	return nil
}
