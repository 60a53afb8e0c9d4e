package kube

import (
	"context"

	corev1 "k8s.io/api/core/v1"

	"github.com/skeg-operator/skeg/internal/health"
	"github.com/skeg-operator/skeg/internal/jsonvalue"
	"github.com/skeg-operator/skeg/internal/object"
)

var (
	podView   = troubleView(health.PodTrouble)
	eventView = troubleView(health.EventTrouble)
)

func troubleView[T corev1.Pod | corev1.Event](read func(*T) health.Trouble) *View {
	return &View{Trouble: func(text []byte) health.Trouble {
		var decoded T
		// What cannot be read tells of no trouble.
		_ = jsonvalue.DecodeInto(text, &decoded)
		return read(&decoded)
	}}
}

func workloadGroup(kind, name string) string {
	return kind + "/" + name
}

// Troubles returns the interests in what may explain an unhealthy workload: its pods, and the events
// that say why it has none. Each watch covers one namespace, since a cluster's pods may be very many.
func (o *Objects) Troubles(workload object.Ref) []Interest {
	group := workloadGroup(workload.Kind, workload.Name)
	pods := &Scope{Ref: object.Ref{Resource: object.Pods, Namespace: workload.Namespace}, View: podView}
	if workload.Kind == "Deployment" {
		// Its own status says why it cannot create a pod.
		return []Interest{{pods, group}}
	}
	events := &Scope{Ref: object.Ref{Resource: object.Events, Namespace: workload.Namespace}, Fields: "reason=" + health.FailedCreate, View: eventView}
	return []Interest{{pods, group}, {events, group}}
}

// Trouble returns what is wrong with a workload's pods, as far as the subscribed [Objects.Troubles] tell.
func (o *Objects) Trouble(ctx context.Context, workload object.Ref) string {
	for _, interest := range o.Troubles(workload) {
		cached, _ := o.cache.Cached(ctx, interest)
		// The cache's order changes with each event, and the answer must not.
		cause := ""
		for _, snapshot := range cached {
			cause = max(cause, snapshot.trouble.Cause)
		}
		if cause != "" {
			return cause
		}
	}
	return ""
}
