package readiness

import (
	"context"

	"github.com/go-json-experiment/json"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/skeg-operator/skeg/internal/health"
	"github.com/skeg-operator/skeg/internal/inventory"
	"github.com/skeg-operator/skeg/internal/jsonvalue"
	"github.com/skeg-operator/skeg/internal/kube"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/statefulset"
)

// This file finds out why a workload is unhealthy, from its pods and from the events that say why it has none.

var (
	podView   = &kube.View{Reason: podReason, Optional: true}
	eventView = &kube.View{Reason: eventReason, Optional: true}
)

// podReason passes over a pod's spec and managers, which are most of it. A pod that cannot be read gives no reason.
func podReason(text []byte) health.Reason {
	var pod struct {
		Metadata struct {
			Labels  map[string]string       `json:"labels"`
			Owners  []metav1.OwnerReference `json:"ownerReferences"`
			Created metav1.Time             `json:"creationTimestamp"`
			Deleted *metav1.Time            `json:"deletionTimestamp"`
		} `json:"metadata"`
		Status corev1.PodStatus `json:"status"`
	}
	_ = json.Unmarshal(text, &pod, jsonvalue.Lenient)
	m := pod.Metadata
	marks := metav1.ObjectMeta{Labels: m.Labels, OwnerReferences: m.Owners, CreationTimestamp: m.Created, DeletionTimestamp: m.Deleted}
	return health.PodReason(&corev1.Pod{ObjectMeta: marks, Status: pod.Status})
}

func eventReason(text []byte) health.Reason {
	var event corev1.Event
	_ = jsonvalue.DecodeInto(text, &event)
	return health.EventReason(&event)
}

// podSelector returns the label selector of a rendered workload's pods, or "" for any other object.
func podSelector(o inventory.Object) string {
	spec := jsonvalue.Map(o.Body.Object, "spec")
	if !o.Ref.Namespaced || jsonvalue.Map(spec, "template", "spec")["containers"] == nil {
		return ""
	}
	if object.IsJob(o.Ref.GroupKind()) && spec["selector"] == nil {
		return "job-name=" + o.Ref.Name
	}
	var selector metav1.LabelSelector
	// A custom kind may mean something else by its selector. Its template's labels then have to do.
	_ = runtime.DefaultUnstructuredConverter.FromUnstructured(jsonvalue.Map(spec, "selector"), &selector)
	if parsed, err := metav1.LabelSelectorAsSelector(&selector); err == nil && !parsed.Empty() {
		return parsed.String()
	}
	given, _, _ := unstructured.NestedStringMap(spec, "template", "metadata", "labels")
	return labels.Set(given).String()
}

// podsOf returns the selection of a workload's pods. Each workload has a watch of its own, since a namespace's pods may be very many.
func podsOf(workload object.Ref, selector string) kube.Selection {
	scope := &kube.Scope{Ref: object.Ref{Resource: object.Pods, Namespace: workload.Namespace}, Labels: selector, View: podView}
	return kube.Selection{Scope: scope, Group: kube.WorkloadGroup(workload.Kind, workload.Namespace, workload.Name)}
}

// explainersOf returns the selections of all that may explain an unhealthy workload, most telling first.
func explainersOf(workload object.Ref, selector string) []kube.Selection {
	pods := podsOf(workload, selector)
	if workload.Kind == "Deployment" {
		// Its own status says why it cannot create a pod.
		return []kube.Selection{pods}
	}
	events := &kube.Scope{Ref: object.Ref{Resource: object.Events, Namespace: workload.Namespace}, Fields: "reason=" + health.FailedCreate, View: eventView}
	return []kube.Selection{pods, {Scope: events, Group: pods.Group}}
}

// causeIn returns what is wrong according to some subscribed selections, or "".
func causeIn(ctx context.Context, cache *kube.Cache, explainers []kube.Selection) string {
	for _, selection := range explainers {
		cached, _ := cache.Cached(ctx, selection)
		// The cache's order changes with each event, and the answer must not.
		cause := ""
		for _, snapshot := range cached {
			cause = max(cause, snapshot.Reason.Cause)
		}
		if cause != "" {
			return cause
		}
	}
	return ""
}

// StuckPod is a pod that its StatefulSet would wait for without end. See [statefulset.IsStuck].
type StuckPod struct {
	Set          object.Ref
	LiveSet, Pod *kube.Snapshot
}

// stuckPods goes by a subscribed selection of the set's pods.
func stuckPods(ctx context.Context, cache *kube.Cache, pods kube.Selection, ref object.Ref, e evaluation) []StuckPod {
	cached, _ := cache.Cached(ctx, pods)
	unready := map[string]health.UnreadyPod{}
	for _, pod := range cached {
		unready[pod.Name] = pod.Reason.Unready
	}
	var stuck []StuckPod
	for _, pod := range cached {
		if statefulset.IsStuck(e.set, pod.Name, unready) {
			stuck = append(stuck, StuckPod{Set: ref, LiveSet: e.of, Pod: pod})
		}
	}
	return stuck
}
