package controller

import (
	"cmp"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	ctrlreconcile "sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/skeg-operator/skeg/internal/customresource"
	"github.com/skeg-operator/skeg/internal/kube"
	"github.com/skeg-operator/skeg/internal/policy"
	"github.com/skeg-operator/skeg/internal/reconcile"
	"github.com/skeg-operator/skeg/internal/retained"
)

// This file has all that puts a resource into the queue from outside its own reconcile.

func (c *Controller) enqueue(name types.NamespacedName, priority reconcile.Priority, after time.Duration) {
	c.queue.AddWithOpts(priorityqueue.AddOpts{Priority: new(int(priority)), After: after}, ctrlreconcile.Request{NamespacedName: name})
}

// enqueueAll leaves out the resources whose first reconcile is still to come.
func (c *Controller) enqueueAll(priority reconcile.Priority) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for name := range c.resources {
		c.enqueue(name, priority, 0)
	}
}

// changed takes an informer's event. One of the versions is nil if there is none.
func (c *Controller) changed(before, after *unstructured.Unstructured) {
	name := kube.NameOf(cmp.Or(after, before))
	if before == nil {
		c.kind.Fleet.Enter(after)
	}
	if r := c.resource(name); r != nil && after != nil {
		r.NoteVersion(after)
	}
	if before == nil || after == nil || customresource.Differs(before, after) {
		c.enqueue(name, reconcile.PriorityInput, 0)
	}
}

// SetPolicy puts a policy into force.
func (c *Controller) SetPolicy(p policy.Policy) {
	c.kind.Fleet.Coordinator.SetConfig(p.Over(c.own))
	c.enqueueAll(reconcile.PriorityInput)
}

// APIsChanged takes a change to what the server serves.
func (c *Controller) APIsChanged() {
	c.enqueueAll(reconcile.PriorityTimer)
}

// RetainedChanged takes a change to the objects that are retained from a resource of any kind.
func (c *Controller) RetainedChanged(change retained.Change) {
	resource, isOfKind := strings.CutPrefix(change.Origin, c.own.Watch.GVK.GroupKind().String()+"/")
	if !isOfKind {
		return
	}
	c.kind.Telemetry.CountRetained(change.Before, change.After)
	var name types.NamespacedName
	name.Namespace, name.Name, _ = strings.Cut(resource, "/")
	if c.resource(name) != nil {
		c.enqueue(name, reconcile.PriorityInput, 0)
	}
}

// MayOwn reports whether a release may be that of a watched resource.
func (c *Controller) MayOwn(release types.NamespacedName) bool {
	_, may := c.informers.ownerOf(release)
	return may
}

// ReleaseEdited brings forward the first reconcile for a release. After a restart, thousands of others may be ahead of it.
func (c *Controller) ReleaseEdited(release types.NamespacedName) {
	if name, may := c.informers.ownerOf(release); may && c.resource(name) == nil {
		c.enqueue(name, reconcile.PriorityEdited, 0)
	}
}

// Resources implements [fleet.Members].
func (c *Controller) Resources() []*unstructured.Unstructured {
	return c.informers.all()
}

// Wake implements [fleet.Members]. After a restart it queues behind the first reconciles, which repairs are waiting for.
func (c *Controller) Wake(name types.NamespacedName) {
	c.enqueue(name, reconcile.PriorityInput, 0)
}

// WakeAll implements [fleet.Members].
func (c *Controller) WakeAll() {
	c.enqueueAll(reconcile.PriorityInput)
}
