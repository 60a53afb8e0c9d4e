package controller

import (
	"context"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/skeg-operator/skeg/internal/config"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/release"
	"github.com/skeg-operator/skeg/internal/retained"
	"github.com/skeg-operator/skeg/internal/status"
)

// followRetained keeps the gauge and the statuses up with the retained objects, until ctx ends.
func (o *operator) followRetained(ctx context.Context) {
	for _, k := range o.kinds {
		o.retained.WatchKindsOf(k.own.latest)
	}
	o.retained.Follow(ctx, func(change retained.Change) {
		for _, k := range o.kinds {
			k.retainedChanged(change)
		}
	})
}

func (k *kind) retainedChanged(change retained.Change) {
	kind := k.own.watch.GVK.GroupKind()
	resource, isOfKind := strings.CutPrefix(change.Origin, kind.String()+"/")
	if !isOfKind {
		return
	}
	for _, ref := range change.Before {
		retainedObjects.WithLabelValues(kind.Kind, ref.Kind).Dec()
	}
	for _, ref := range change.After {
		retainedObjects.WithLabelValues(kind.Kind, ref.Kind).Inc()
	}
	namespace, name, _ := strings.Cut(resource, "/")
	if in := k.instance(types.NamespacedName{Namespace: namespace, Name: name}); in != nil {
		in.notifier(priorityInput)()
	}
}

// observeRetained returns the objects that are retained from the resource.
func (in *instance) observeRetained(ctx context.Context, resource *unstructured.Unstructured) []object.Ref {
	reported := slices.Concat(status.Retained(resource), in.learnt.retained)
	return in.kind.operator.retained.Of(ctx, in.kind.ref(in.name).Key(), reported)
}

// dataSettings returns the watch's `data`. With no policy to go by, nobody has asked for data to be deleted.
func (s *situation) dataSettings() config.Data {
	if s.terms.frozen != nil {
		return config.Data{}
	}
	return s.offer.watch.Data
}

// mayDeleteData reports whether the settings let a step delete data.
func (s *situation) mayDeleteData(step release.Step) bool {
	data := s.dataSettings()
	return step == release.Uninstall && data.DeleteWhenDeleted || step == release.Tidy && data.DeleteWhenDropped
}

// noteOrphaning remembers an orphaning deletion. The garbage collector removes its finalizer
// within moments, which may be long before a running step ends and the uninstall begins.
func (k *kind) noteOrphaning(resource *unstructured.Unstructured) {
	if resource.GetDeletionTimestamp() == nil || !slices.Contains(resource.GetFinalizers(), metav1.FinalizerOrphanDependents) {
		return
	}
	if in := k.instance(nameOf(resource)); in != nil && in.uid == resource.GetUID() {
		in.orphaned.Store(true)
	}
}
