package kube

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"github.com/skeg-operator/skeg/internal/object"
)

// Objects is the part of the cache that holds releases' objects. Its watches select on the
// chart label, so unrelated objects are never sent.
type Objects struct {
	cache  *Cache
	charts []string
	labels string
	view   *View
}

// NewObjects returns the cache of the objects of some charts. Where several operators share
// a kind each sees the others' objects too, so only those of managed releases are kept. Edited is told of
// a release that has an object which others have written, and to which nobody has subscribed yet.
func NewObjects(cache *Cache, charts []string, managed func(release types.NamespacedName) bool, edited func(release types.NamespacedName)) *Objects {
	charts = slices.Compact(slices.Sorted(slices.Values(charts)))
	view := View{
		Keep:  func(s *Snapshot) bool { return managed(s.Release) },
		Alike: func(before, after *Snapshot) bool { return before.Health() == after.Health() },
		Unheard: func(s *Snapshot) {
			if s.HasOtherManagers {
				edited(s.Release)
			}
		},
	}
	return &Objects{
		cache: cache, charts: charts, labels: fmt.Sprintf("%s in (%s)", object.ChartLabel, strings.Join(charts, ",")), view: &view,
	}
}

// Cache returns the cache that this is a part of.
func (o *Objects) Cache() *Cache {
	return o.cache
}

// Subscribe is [Cache.Subscribe].
func (o *Objects) Subscribe(notify func()) *Subscription {
	return o.cache.Subscribe(notify)
}

// Selection returns the selection of one object.
func (o *Objects) Selection(ref object.Ref) Selection {
	scope := &Scope{Ref: o.cache.Collection(ref.Resource, ref.Namespace), Labels: o.labels, View: o.view}
	return scope.In(ref.Namespace, ref.Name)
}

// Cached returns an object if it is in the cache, and whether its kind is being watched. An
// object that has lost its label looks deleted to the watch, so a miss proves nothing.
func (o *Objects) Cached(ctx context.Context, ref object.Ref) (*Snapshot, bool) {
	cached, watched := o.cache.Cached(ctx, o.Selection(ref))
	if len(cached) == 0 {
		return nil, watched
	}
	return cached[0], watched
}

// Deleted returns the last version of a subscribed object, if its watch has seen it go. Otherwise it returns nil.
func (o *Objects) Deleted(ref object.Ref) *Snapshot {
	selection := o.Selection(ref)
	if w := o.cache.running(selection.Scope); w != nil {
		return w.lastDeleted(selection.Group)
	}
	return nil
}

// Remember caches a response of the server ahead of its event, so that nothing acts on a version
// from before its own write. An object without the label is left out: the watch would never update it.
func (o *Objects) Remember(ref object.Ref, response *Snapshot) {
	if response != nil && slices.Contains(o.charts, response.Chart) {
		o.cache.Remember(o.Selection(ref).Scope, response)
	}
}
