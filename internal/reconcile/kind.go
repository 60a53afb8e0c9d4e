package reconcile

import (
	"context"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/skeg-operator/skeg/internal/customresource"
	"github.com/skeg-operator/skeg/internal/engine"
	"github.com/skeg-operator/skeg/internal/fleet"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/retained"
	"github.com/skeg-operator/skeg/internal/status"
	"github.com/skeg-operator/skeg/internal/telemetry"
)

// Priority orders a kind's queue.
type Priority int

// The priorities, lowest first.
const (
	PriorityTimer Priority = -100
	PriorityInput Priority = 0
	// PriorityEdited is for the first reconcile of a resource whose objects others have written.
	PriorityEdited Priority = 50
	// PriorityObject is for a changed object or a finished action. That reconcile is quick, and somebody is waiting for it.
	PriorityObject Priority = 100
)

// Kind is what the resources of one watched kind share.
type Kind struct {
	Engine *engine.Engine
	Hybrid engine.Hybrid
	// Resource is how the kind is served. It is set before the first reconcile.
	Resource object.Resource
	// Selector is that of the watch.
	Selector labels.Selector
	// Operator is where the operator describes itself for this kind.
	Operator  status.Operator
	Fleet     *fleet.Fleet
	Retained  *retained.Index
	Telemetry *telemetry.Kind
	// Enqueue asks for a reconcile. Any goroutine may call it, and it does not block.
	Enqueue func(types.NamespacedName, Priority)
}

func (k *Kind) ref(name types.NamespacedName) object.Ref {
	return object.Ref{Resource: k.Resource, Namespace: name.Namespace, Name: name.Name}
}

// Fetch reads a resource from the server. It returns nil if that is gone, or no longer selected.
func (k *Kind) Fetch(ctx context.Context, name types.NamespacedName) (*unstructured.Unstructured, error) {
	return customresource.Fetch(ctx, k.Engine.Cluster.Operator, k.ref(name), k.Selector)
}
