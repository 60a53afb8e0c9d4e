// Package retained finds the objects that Skeg has retained, by their label. They outlive
// the resources that they came from, so the cluster is the only complete list of them.
package retained

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/skeg-operator/skeg/internal/kube"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/pool"
	"github.com/skeg-operator/skeg/internal/recipe"
)

// Index holds the retained objects by the resource that they came from. It is safe for concurrent use.
type Index struct {
	cache  *kube.Cache
	client *kube.Client
	// woken is signalled when a watch has seen a change, or another kind is to be watched.
	woken chan struct{}

	mu sync.Mutex
	// kinds are those to watch. A role seldom allows all, so each is added only when there is cause.
	kinds []object.Resource
	// byOrigin is keyed by the value of [object.RetainedFromAnnotation].
	byOrigin map[string][]object.Ref
	// watched are the collections that byOrigin covers.
	watched map[object.Ref]bool
}

// NewIndex returns an index that watches nothing until [Index.Follow] is called.
func NewIndex(cache *kube.Cache, client *kube.Client) *Index {
	return &Index{cache: cache, client: client, woken: make(chan struct{}, 1)}
}

// Watch has the index cover a kind from now on.
func (x *Index) Watch(kind object.Resource) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if !slices.Contains(x.kinds, kind) {
		x.kinds = append(x.kinds, kind)
		x.wake()
	}
}

// signs gives, for each kind that is retained as a matter of course, the texts by which a chart shows that it may make one.
var signs = map[object.Resource][]string{
	object.Claims:     {"PersistentVolumeClaim", "volumeClaimTemplates"},
	object.Volumes:    {"kind: PersistentVolume\n"},
	object.Namespaces: {"kind: Namespace"},
	object.CRDs:       {"kind: CustomResourceDefinition"},
	object.Secrets:    {"kind: Secret"},
}

// WatchKindsOf has the index cover the kinds that a chart may have left behind.
func (x *Index) WatchKindsOf(chart *recipe.Recipe) {
	for kind, texts := range signs {
		if slices.ContainsFunc(texts, chart.Mentions) {
			x.Watch(kind)
		}
	}
}

func (x *Index) wake() {
	pool.Wake(x.woken)
}

// Change is a change to the objects that are retained from one resource.
type Change struct {
	// Origin is the resource's [object.Key], as text.
	Origin        string
	Before, After []object.Ref
}

// Follow keeps the index up to date until ctx ends, and reports each change to it.
func (x *Index) Follow(ctx context.Context, changed func(Change)) {
	subscription := x.cache.Subscribe(x.wake)
	defer subscription.Set()
	for {
		selections := x.selections()
		subscription.Set(selections...)
		for _, change := range x.refresh(ctx, selections) {
			changed(change)
		}
		select {
		case <-ctx.Done():
			return
		case <-x.woken:
		}
	}
}

func (x *Index) selections() []kube.Selection {
	x.mu.Lock()
	defer x.mu.Unlock()
	var selections []kube.Selection
	for _, kind := range x.kinds {
		namespaces := []string{""}
		if kind.Namespaced {
			namespaces = x.cache.Namespaces()
		}
		for _, namespace := range namespaces {
			selections = append(selections, kube.Labelled(object.Ref{Resource: kind, Namespace: namespace}, object.RetainedSelector))
		}
	}
	return selections
}

// refresh builds the index anew from the watches. It makes no request.
func (x *Index) refresh(ctx context.Context, selections []kube.Selection) []Change {
	byOrigin := map[string][]object.Ref{}
	watched := map[object.Ref]bool{}
	for _, selection := range selections {
		collection := selection.Scope.Ref
		var snapshots []*kube.Snapshot
		snapshots, watched[collection] = x.cache.Cached(ctx, selection)
		for _, live := range snapshots {
			ref := object.Ref{Resource: collection.Resource, Namespace: live.Namespace, Name: live.Name}
			byOrigin[live.RetainedFrom] = append(byOrigin[live.RetainedFrom], ref)
		}
	}
	for _, refs := range byOrigin {
		slices.SortFunc(refs, byName)
	}

	x.mu.Lock()
	defer x.mu.Unlock()
	changes := changesBetween(x.byOrigin, byOrigin)
	x.byOrigin = byOrigin
	x.watched = watched
	return changes
}

func changesBetween(before, after map[string][]object.Ref) []Change {
	var changes []Change
	for origin, refs := range after {
		if !slices.Equal(before[origin], refs) {
			changes = append(changes, Change{origin, before[origin], refs})
		}
	}
	for origin, refs := range before {
		if after[origin] == nil {
			changes = append(changes, Change{Origin: origin, Before: refs})
		}
	}
	return changes
}

// Of returns the objects that are retained from a resource, sorted. Reported are those that its status or
// an action has named. Any of those that no watch covers is read, and counts unless that shows otherwise.
func (x *Index) Of(ctx context.Context, resource object.Key, reported []object.Ref) []object.Ref {
	origin := resource.String()
	x.mu.Lock()
	refs := slices.Clone(x.byOrigin[origin])
	watched := x.watched
	x.mu.Unlock()

	for _, ref := range reported {
		isWatched := watched[object.Ref{Resource: ref.Resource}] || watched[object.Ref{Resource: ref.Resource, Namespace: ref.Namespace}]
		if isWatched || slices.Contains(refs, ref) {
			continue
		}
		x.Watch(ref.Resource)
		live, err := x.client.Get(ctx, ref)
		if err != nil || live != nil && live.RetainedFrom == origin {
			refs = append(refs, ref)
		}
	}
	slices.SortFunc(refs, byName)
	return refs
}

func byName(a, b object.Ref) int {
	return strings.Compare(a.String(), b.String())
}
