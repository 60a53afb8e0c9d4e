package telemetry

import (
	"cmp"
	"context"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/record/util"

	"github.com/skeg-operator/skeg/internal/kube"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/status"
)

const (
	maxEventMessage = 1024
	maxQueuedEvents = 4096
	// eventDrain is how long a stopping operator goes on writing the events it has queued.
	eventDrain = 2 * time.Second
)

// Events creates events in the background. client-go's recorder does not fit:
// it patches a repeated event, which the stock role forbids, and drops all but one
// event in five minutes after a resource's first 25.
type Events struct {
	client *kube.Client
	log    logr.Logger
	queue  chan *corev1.Event
}

// NewEvents returns a queue that nothing writes until [Events.Run] is called.
func NewEvents(client *kube.Client, log logr.Logger) *Events {
	return &Events{client: client, log: log, queue: make(chan *corev1.Event, maxQueuedEvents)}
}

// Add queues an event. It drops the event if the queue is full.
func (w *Events) Add(subject corev1.ObjectReference, eventType, reason, message string) {
	now := metav1.Now()
	select {
	case w.queue <- &corev1.Event{
		TypeMeta:       metav1.TypeMeta{APIVersion: "v1", Kind: object.Events.Kind},
		ObjectMeta:     metav1.ObjectMeta{Namespace: cmp.Or(subject.Namespace, metav1.NamespaceDefault), Name: util.GenerateEventName(subject.Name, now.UnixNano())},
		InvolvedObject: subject, Type: eventType, Reason: reason, Message: status.Clip(message, maxEventMessage),
		Source: corev1.EventSource{Component: "skeg"}, FirstTimestamp: now, LastTimestamp: now, Count: 1,
	}:
	default:
	}
}

// Run writes events until ctx ends, and for a moment longer.
func (w *Events) Run(ctx context.Context) {
	writing, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	context.AfterFunc(ctx, func() { time.AfterFunc(eventDrain, cancel) })
	for writing.Err() == nil && (ctx.Err() == nil || len(w.queue) > 0) {
		select {
		case event := <-w.queue:
			ref := object.Ref{Resource: object.Events, Namespace: event.Namespace}
			if _, err := w.client.Create(writing, ref, event, kube.Store); err != nil {
				w.log.V(1).Info("Cannot write an event", "reason", event.Reason, "cause", err.Error())
			}
		case <-ctx.Done():
		}
	}
}
