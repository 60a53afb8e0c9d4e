package controller

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/skeg-operator/skeg/internal/cluster"
	"github.com/skeg-operator/skeg/internal/drift"
	"github.com/skeg-operator/skeg/internal/mask"
	"github.com/skeg-operator/skeg/internal/release"
)

// instance is what is remembered about one custom resource between passes.
type instance struct {
	kind *kind
	name types.NamespacedName
	// current is release, for use without the lock.
	current atomic.Pointer[release.Release]
	// busy is held for a pass, and guards all that follows.
	busy                sync.Mutex
	forgotten, deleting bool

	uid        types.UID
	release    *release.Release
	monitor    *drift.Monitor
	masks      *mask.Set
	reporter   *reporter
	unregister func()
	// reconcileNow is the last value seen of that annotation.
	reconcileNow string
	// written is the digest of the last status patch, and the resource version that it led to.
	written [2]string
}

var errNotWatching = errors.New("the custom resources cannot be watched at the moment")

// read returns the resource from the cache, or nil if it is gone, and makes the
// instance ready for it.
func (in *instance) read(ctx context.Context) (*unstructured.Unstructured, error) {
	k := in.kind
	scope := k.scope(in.name.Namespace)
	cached, watched := k.cluster.Cached(ctx, scope.In(in.name.Namespace, in.name.Name))
	if !watched {
		if exists, err := k.cluster.Get(ctx, in.ref()); exists != nil || err != nil {
			return nil, errNotWatching
		}
	}
	if len(cached) == 0 {
		k.forget(in)
		return nil, nil
	}
	resource, err := cached[0].Unstructured()
	if err != nil {
		return nil, err
	}
	if resource.GetUID() != in.uid {
		in.close()
		in.open(resource)
	}
	if now := resource.GetAnnotations()[reconcileNowAnnotation]; now != in.reconcileNow {
		in.reconcileNow = now
		in.release.Forget()
		in.monitor.Forget()
	}
	return resource, nil
}

// abortIfDeleted needs no lock.
func (in *instance) abortIfDeleted() {
	cached, _ := in.kind.cluster.Peek(in.kind.scope(in.name.Namespace).In(in.name.Namespace, in.name.Name))
	if current := in.current.Load(); current != nil && len(cached) > 0 && cached[0].Terminating {
		current.Abort()
	}
}

func (in *instance) ref() cluster.Ref {
	return cluster.Ref{Resource: in.kind.scope(in.name.Namespace).Resource, Namespace: in.name.Namespace, Name: in.name.Name}
}

// remember takes the response to a write as the resource's current version.
func (in *instance) remember(resource *unstructured.Unstructured, written *cluster.Snapshot) {
	resource.SetResourceVersion(written.ResourceVersion)
	in.kind.cluster.Remember(in.kind.scope(in.name.Namespace), written)
}

func (in *instance) open(resource *unstructured.Unstructured) {
	k := in.kind
	in.uid, in.masks, in.written = resource.GetUID(), &mask.Set{}, [2]string{}
	in.unregister = k.masks.Add(in.masks)
	in.reporter = newReporter(k, resource, in.masks)
	in.monitor = k.engine.NewMonitor(k.watch, in.masks, in.reporter, func() { k.passes.add(in.name, priorityObject, 0) })
	in.release = k.releases.New(resource, in.masks, in.monitor, in.reporter, func() { k.passes.add(in.name, priorityInput, 0) })
	in.current.Store(in.release)
}

func (in *instance) close() {
	if in.uid == "" {
		return
	}
	in.monitor.Close()
	in.release.Close()
	in.reporter.close()
	in.unregister()
	in.uid = ""
}
