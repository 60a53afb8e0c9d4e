// Package node stands in for a kubelet, on a control plane that has none.
//
// A pod whose image the node holds really runs: under bubblewrap, as the image's user and as
// process 1, on a read-only root with no writable /tmp, with its service account's token. It is
// marked Ready when its probes pass, and gets SIGTERM when it is deleted. Any other pod is only
// marked Ready. Resource limits are not enforced, and a container that exits fails the test.
//
// Pods share the machine's network, so each gets a loopback address of its own, which is filled
// into flags such as --metrics-bind-address=:8443.
package node

import (
	"context"
	"fmt"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/skeg-operator/skeg/test/harness"
)

// Node runs every pod of a cluster.
type Node struct {
	t       *testing.T
	cluster *harness.Cluster
	core    *corev1client.CoreV1Client
	bwrap   string
	images  map[string]*Image

	mu         sync.Mutex
	containers map[types.UID]*Container
}

// Start runs a node until t ends. If t fails, the end of each container's log is shown.
func Start(t *testing.T, cluster *harness.Cluster, images ...*Image) *Node {
	t.Helper()
	core, err := corev1client.NewForConfig(cluster.Admin.Config)
	harness.Must(t, err)
	n := &Node{
		t: t, cluster: cluster, core: core, bwrap: harness.Tool(t, "bwrap"),
		images: map[string]*Image{}, containers: map[types.UID]*Container{},
	}
	for _, image := range images {
		n.images[image.Reference] = image
	}

	var loop sync.WaitGroup
	loop.Go(func() {
		for ctx := t.Context(); ctx.Err() == nil; time.Sleep(200 * time.Millisecond) {
			if err := n.sync(ctx); err != nil && ctx.Err() == nil {
				t.Errorf("the node has stopped: %v", err)
				return
			}
		}
	})
	t.Cleanup(func() {
		loop.Wait()
		for _, c := range n.containers {
			c.Kill()
			if t.Failed() {
				t.Logf("the end of the log of %s:\n%s", c.Pod.Name, c.Tail())
			}
		}
	})
	return n
}

// Running waits until exactly one container runs, is ready and is of the image, and returns it.
func (n *Node) Running(t harness.T, image *Image) (running *Container) {
	t.Helper()
	harness.Eventually(t, func() error {
		alive := n.alive()
		if len(alive) != 1 || alive[0].image != image || !alive[0].ready.Load() {
			return fmt.Errorf("%d containers run, want only one, ready and of %s", len(alive), image.Reference)
		}
		running = alive[0]
		return nil
	})
	return running
}

// ExpectIdle waits until no container runs.
func (n *Node) ExpectIdle(t harness.T) {
	t.Helper()
	harness.Eventually(t, func() error {
		if alive := n.alive(); len(alive) > 0 {
			return fmt.Errorf("%s still runs", alive[0].Pod.Name)
		}
		return nil
	})
}

func (n *Node) alive() (alive []*Container) {
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, c := range n.containers {
		if !c.Exited() {
			alive = append(alive, c)
		}
	}
	return alive
}

func (n *Node) sync(ctx context.Context) error {
	pods, err := n.core.Pods("").List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	present := map[types.UID]bool{}
	for _, pod := range pods.Items {
		present[pod.UID] = true
		if err := n.syncPod(ctx, &pod); err != nil {
			return fmt.Errorf("pod %s/%s: %w", pod.Namespace, pod.Name, err)
		}
	}
	// A pod that is bound to no node goes at once when it is deleted.
	for uid, c := range n.containers {
		if !present[uid] && !c.Exited() {
			if err := c.stop(); err != nil {
				return fmt.Errorf("pod %s: %w", c.Pod.Name, err)
			}
		}
	}
	return nil
}

func (n *Node) syncPod(ctx context.Context, pod *corev1.Pod) (err error) {
	if image := n.images[pod.Spec.Containers[0].Image]; image != nil {
		c := n.containers[pod.UID]
		if c == nil {
			c, err = n.run(ctx, pod, image)
			if err != nil {
				return err
			}
			n.containers[pod.UID] = c
		}
		if c.Exited() {
			return fmt.Errorf("exited with status %d:\n%s", c.ExitCode(), c.Tail())
		}
		if !c.ready.Load() && !c.probe(ctx) {
			return nil
		}
		c.ready.Store(true)
	}
	if pod.Status.Phase == corev1.PodRunning {
		return nil
	}
	pod.Status.Phase = corev1.PodRunning
	pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue, LastTransitionTime: metav1.Now()}}
	_, err = n.core.Pods(pod.Namespace).UpdateStatus(ctx, pod, metav1.UpdateOptions{})
	if apierrors.IsConflict(err) || apierrors.IsNotFound(err) {
		return nil
	}
	return err
}
