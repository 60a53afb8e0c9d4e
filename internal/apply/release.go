// Package apply is the only code that creates, changes or deletes a release's objects. So it is also
// the one place that checks whose they are: a live object can be written only as a [Held], and
// [Release.Own] alone makes those.
//
// A [Change] takes the objects from one revision to another, and a [Pruner] deals with those that are no
// longer wanted. The other functions each deal with one object: a repair or a hook.
// Nothing is deleted, or given an owner reference, unless package fate allows it.
// Package inventory says which objects the revisions have, and package refusal what a refused write means.
package apply

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/types"

	"github.com/skeg-operator/skeg/internal/apply/place"
	"github.com/skeg-operator/skeg/internal/history"
	"github.com/skeg-operator/skeg/internal/inventory"
	"github.com/skeg-operator/skeg/internal/kube"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/pool"
)

// Cluster is what all releases share.
type Cluster struct {
	// Operator is the operator's own client.
	Operator  *kube.Client
	Discovery *kube.Discovery
	Objects   *kube.Objects

	// versionings holds the versioning of each resource, once there is cause for one.
	versionings sync.Map
}

// Release writes the objects of one release. It remembers nothing, and is safe for concurrent use.
type Release struct {
	Cluster *Cluster
	// Client has the release's permissions: the operator's, or its service account's.
	Client *kube.Client
	Owner  object.Owner
	// Resource is the address of the custom resource.
	Resource object.Ref
	// Chart is the chart's name.
	Chart string
	// Confine and Adopt are the watch's settings of those names.
	Confine, Adopt bool
	// Uncached makes every read a request with Client.
	Uncached bool
	// History hears of the edits that writes undo.
	History history.Recorder
	// Lists reports whether a release in another namespace has an object in its manifest.
	Lists func(ctx context.Context, release types.NamespacedName, key object.Key) (bool, error)
}

// Placer returns the release's placer.
func (r *Release) Placer() place.Placer {
	return place.Placer{Discovery: r.Cluster.Discovery, Owner: r.Owner, Chart: r.Chart, Confine: r.Confine}
}

// Read returns a live object, or nil if there is none. A miss in the cache is confirmed with the server.
func (r *Release) Read(ctx context.Context, ref object.Ref) (*kube.Snapshot, error) {
	if !r.Uncached {
		if cached, _ := r.Cluster.Objects.Cached(ctx, ref); cached != nil {
			return cached, nil
		}
	}
	return r.Fetch(ctx, ref)
}

// readsAtOnce bounds the requests of [Release.readAll].
const readsAtOnce = 8

// readAll is [Release.Read] for each of some objects. It starts no more reads once one has failed.
func (r *Release) readAll(ctx context.Context, objects []inventory.Object) ([]*kube.Snapshot, error) {
	lives := make([]*kube.Snapshot, len(objects))
	failures := make([]error, len(objects))
	var failed atomic.Bool
	pool.Each(len(objects), readsAtOnce, func(i int) {
		if failed.Load() {
			return
		}
		err := pool.Safely(ctx, func() (err error) {
			lives[i], err = r.Read(ctx, r.inServedVersion(objects[i].Ref))
			return err
		})
		if err != nil {
			failures[i] = fmt.Errorf("reading %s: %w", objects[i].Ref, err)
			failed.Store(true)
		}
	})
	return lives, cmp.Or(failures...)
}

// inServedVersion returns where an object is to be found for now, if it is wanted in a version that its CRD has yet to gain.
func (r *Release) inServedVersion(ref object.Ref) object.Ref {
	if ref.Served() {
		return ref
	}
	resource, err := r.Cluster.Discovery.AnyVersion(ref.GroupVersionKind)
	if err != nil {
		return ref
	}
	ref.Resource = resource
	if !resource.Namespaced {
		ref.Namespace = ""
	}
	return ref
}

// Fetch is [Release.Read] from the server.
func (r *Release) Fetch(ctx context.Context, ref object.Ref) (*kube.Snapshot, error) {
	if !ref.Served() {
		// A kind that is gone has no objects left. One whose server is down may have.
		resource, err := r.Cluster.Discovery.AnyVersion(ref.GroupVersionKind)
		if meta.IsNoMatchError(err) {
			return nil, nil
		}
		if err != nil {
			return nil, err
		}
		return nil, fmt.Errorf("%s has only just come to be served: %w", resource.Kind, kube.ErrUnreachable)
	}
	live, err := r.Client.Get(ctx, ref)
	return r.remember(ref, live, err)
}

// remember returns the outcome of a request, and caches its response.
func (r *Release) remember(ref object.Ref, response *kube.Snapshot, err error) (*kube.Snapshot, error) {
	r.Cluster.Objects.Remember(ref, response)
	return response, err
}
