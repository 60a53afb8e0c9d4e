package kube

import (
	"context"

	"github.com/go-json-experiment/json"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/skeg-operator/skeg/internal/health"
	"github.com/skeg-operator/skeg/internal/jsonvalue"
	"github.com/skeg-operator/skeg/internal/object"
)

var (
	podView   = &View{Reason: podReason, Optional: true}
	eventView = &View{Reason: eventReason, Optional: true}
)

// podReason passes over a pod's spec and managers, which are most of it. A pod that cannot be read gives no reason.
func podReason(text []byte) health.Reason {
	var pod struct {
		Metadata struct {
			Labels  map[string]string       `json:"labels"`
			Owners  []metav1.OwnerReference `json:"ownerReferences"`
			Deleted *metav1.Time            `json:"deletionTimestamp"`
		} `json:"metadata"`
		Status corev1.PodStatus `json:"status"`
	}
	_ = json.Unmarshal(text, &pod, jsonvalue.Lenient)
	marks := metav1.ObjectMeta{Labels: pod.Metadata.Labels, OwnerReferences: pod.Metadata.Owners, DeletionTimestamp: pod.Metadata.Deleted}
	return health.PodReason(&corev1.Pod{ObjectMeta: marks, Status: pod.Status})
}

func eventReason(text []byte) health.Reason {
	var event corev1.Event
	_ = jsonvalue.DecodeInto(text, &event)
	return health.EventReason(&event)
}

func workloadGroup(kind, name string) string {
	return kind + "/" + name
}

// ReasonSelections returns the selections of what may explain an unhealthy workload: its pods, and the events
// that say why it has none. Each watch covers one namespace, since a cluster's pods may be very many.
func (o *Objects) ReasonSelections(workload object.Ref) []Selection {
	group := workloadGroup(workload.Kind, workload.Name)
	pods := &Scope{Ref: object.Ref{Resource: object.Pods, Namespace: workload.Namespace}, View: podView}
	if workload.Kind == "Deployment" {
		// Its own status says why it cannot create a pod.
		return []Selection{{pods, group}}
	}
	events := &Scope{Ref: object.Ref{Resource: object.Events, Namespace: workload.Namespace}, Fields: "reason=" + health.FailedCreate, View: eventView}
	return []Selection{{pods, group}, {events, group}}
}

// Reason returns what is wrong with a workload's pods, as far as the subscribed [Objects.ReasonSelections] tell.
func (o *Objects) Reason(ctx context.Context, workload object.Ref) string {
	for _, selection := range o.ReasonSelections(workload) {
		cached, _ := o.cache.Cached(ctx, selection)
		// The cache's order changes with each event, and the answer must not.
		cause := ""
		for _, snapshot := range cached {
			cause = max(cause, snapshot.reason.Cause)
		}
		if cause != "" {
			return cause
		}
	}
	return ""
}
