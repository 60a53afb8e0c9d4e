package controller

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/skeg-operator/skeg/internal/jsonvalue"
	"github.com/skeg-operator/skeg/internal/object"
)

// errOutdated means that the server has another version of the resource than the pass.
var errOutdated = errors.New("the resource has changed")

func isOutdated(err error) bool {
	return errors.Is(err, errOutdated) || apierrors.IsConflict(err)
}

func (k *kind) ref(name types.NamespacedName) object.Ref {
	return object.Ref{Resource: k.resource, Namespace: name.Namespace, Name: name.Name}
}

// read returns a resource, or nil if it is gone or no longer selected. It must not be changed.
func (k *kind) read(ctx context.Context, name types.NamespacedName) (*unstructured.Unstructured, error) {
	informer := k.informer(name.Namespace)
	if cached := informer.Get(name); cached == nil || informer.Failure() == nil {
		return cached, nil
	}
	// What the informer has may be old: the resource could be paused by now.
	return k.fetch(ctx, name)
}

// fetch is [kind.read] from the server.
func (k *kind) fetch(ctx context.Context, name types.NamespacedName) (*unstructured.Unstructured, error) {
	live, err := k.operator.cluster.Operator.Get(ctx, k.ref(name))
	if err != nil {
		return nil, fmt.Errorf("reading the resource: %w", err)
	}
	if live == nil {
		return nil, nil
	}
	resource, err := live.Unstructured()
	if err != nil || !k.own.watch.Selector.Matches(labels.Set(resource.GetLabels())) {
		return nil, err
	}
	return resource, nil
}

// confirm returns [errOutdated] unless the server has this version of the resource.
func (in *instance) confirm(ctx context.Context, resource *unstructured.Unstructured) error {
	live, err := in.kind.fetch(ctx, in.name)
	if err == nil && (live == nil || live.GetUID() != in.uid || needsPass(resource, live)) {
		return errOutdated
	}
	return err
}

// catchUp gets ahead of an informer that has given an outdated version.
func (in *instance) catchUp(ctx context.Context, cached *unstructured.Unstructured, now time.Time) error {
	live, err := in.kind.fetch(ctx, in.name)
	if err == nil && (live == nil || live.GetUID() != in.uid) {
		// The informer's event will end the instance. Until then the passes back off.
		return errOutdated
	}
	if err == nil {
		in.newest.set(live, cached, now)
	}
	return err
}

// newest is a version of a resource that the informer may not have yet, such as the one that the
// operator has just written. It only ever stands in for what the informer has: a resource that
// the informer has dropped is gone.
type newest struct {
	resource *unstructured.Unstructured
	// superseded are the resource versions that it is known to come after.
	superseded []string
	until      time.Time
}

// informerLag is far more than an informer is behind. After that, a superseded version is a restored one.
const informerLag = 5 * time.Second

func (n *newest) set(resource, supersedes *unstructured.Unstructured, now time.Time) {
	n.resource, n.superseded, n.until = resource, append(n.superseded, supersedes.GetResourceVersion()), now.Add(informerLag)
}

// over returns the newer of this version and the informer's.
func (n *newest) over(cached *unstructured.Unstructured, now time.Time) *unstructured.Unstructured {
	if now.Before(n.until) && slices.Contains(n.superseded, cached.GetResourceVersion()) {
		return n.resource
	}
	*n = newest{}
	return cached
}

// withVersion returns a shallow copy of a resource with another version and status.
func withVersion(resource *unstructured.Unstructured, version string, status map[string]any) *unstructured.Unstructured {
	changed := &unstructured.Unstructured{Object: maps.Clone(resource.Object)}
	changed.Object["metadata"], changed.Object["status"] = maps.Clone(jsonvalue.Map(resource.Object, "metadata")), status
	changed.SetResourceVersion(version)
	return changed
}
