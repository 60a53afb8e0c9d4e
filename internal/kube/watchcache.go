package kube

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/util/resourceversion"

	"github.com/skeg-operator/skeg/internal/pool"
)

// watchCache is the cache of one watch, and the store of its reflector.
type watchCache struct {
	scope   Scope
	changed func(name string)
	stop    context.CancelFunc

	mu sync.Mutex
	// listed is closed unless a list is under way. Readers wait for it, because what was cached
	// before a watch broke may be from before a restore of etcd.
	listed      chan struct{}
	state       watchState
	groups      map[string][]*Snapshot
	subscribers map[string][]*Subscription
	// deleted holds the last version of a subscribed object that has gone. It keeps a
	// late response from bringing the object back, and may tell why the object went.
	deleted map[string]*Snapshot
}

type watchState int

const (
	starting watchState = iota
	working
	failing
)

func newWatchCache(scope Scope, changed func(name string)) *watchCache {
	return &watchCache{
		scope: scope, changed: changed, listed: make(chan struct{}),
		groups: map[string][]*Snapshot{}, subscribers: map[string][]*Subscription{}, deleted: map[string]*Snapshot{},
	}
}

func (w *watchCache) subscribe(group string, s *Subscription) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.subscribers[group] = append(slices.Clip(w.subscribers[group]), s)
}

func (w *watchCache) unsubscribe(group string, s *Subscription) (unused bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	at := slices.Index(w.subscribers[group], s)
	w.subscribers[group] = slices.Delete(slices.Clone(w.subscribers[group]), at, at+1)
	if len(w.subscribers[group]) == 0 {
		delete(w.subscribers, group)
		delete(w.deleted, group)
		if w.scope.View.Keep != nil {
			delete(w.groups, group)
		}
	}
	return len(w.subscribers) == 0
}

// get returns a group as it is cached, and whether the watch works.
func (w *watchCache) get(group string) ([]*Snapshot, bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.state != working {
		return nil, false
	}
	return w.groups[group], true
}

// lastDeleted returns the last version of a group's object that the watch has seen go, or nil.
func (w *watchCache) lastDeleted(group string) *Snapshot {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.deleted[group]
}

// await is [watchCache.get] once no list is under way.
func (w *watchCache) await(ctx context.Context, group string) ([]*Snapshot, bool) {
	w.mu.Lock()
	listed := w.listed
	w.mu.Unlock()
	select {
	case <-listed:
		return w.get(group)
	case <-ctx.Done():
		return nil, false
	}
}

// invalidate makes readers wait for the next list.
func (w *watchCache) invalidate() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.state == working && pool.IsClosed(w.listed) {
		w.listed = make(chan struct{})
	}
}

// settle ends the wait for a list. It tells the subscribers when the watch has broken or
// recovered, since they have to ask the server in between.
func (w *watchCache) settle(state watchState) {
	w.mu.Lock()
	var subscribers []*Subscription
	if w.state != starting && w.state != state {
		subscribers = slices.Concat(slices.Collect(maps.Values(w.subscribers))...)
	}
	w.state = state
	if !pool.IsClosed(w.listed) {
		close(w.listed)
	}
	w.mu.Unlock()
	for _, s := range subscribers {
		s.notify()
	}
}

// older reports whether version a is known to come before b.
func older(a, b string) bool {
	order, err := resourceversion.CompareResourceVersion(a, b)
	return err == nil && order < 0
}

// change is one object's step from a version to the next, nil being none.
type change struct {
	before, after *Snapshot
	subscribers   []*Subscription
}

// find returns the cached version of an object, or nil. The caller holds w.mu.
func (w *watchCache) find(s *Snapshot) *Snapshot {
	for _, member := range w.groups[w.groupOf(s)] {
		if member.Name == s.Name && member.Namespace == s.Namespace {
			return member
		}
	}
	return nil
}

func (w *watchCache) groupOf(s *Snapshot) string {
	if w.scope.View.Reason != nil {
		return WorkloadGroup(s.Reason.Kind, s.Namespace, s.Reason.Name)
	}
	return w.scope.View.group(s.Namespace, s.Name)
}

// swap replaces one version of an object with another. Groups are copied on write, as
// readers keep them. The caller holds w.mu.
func (w *watchCache) swap(before, after *Snapshot) change {
	group := w.groupOf(cmp.Or(after, before))
	members := slices.DeleteFunc(slices.Clone(w.groups[group]), func(member *Snapshot) bool { return member == before })
	if after != nil {
		members = append(members, after)
	}
	w.groups[group] = members
	if len(members) == 0 {
		delete(w.groups, group)
	}
	return change{before, after, w.subscribers[group]}
}

func (w *watchCache) wants(s *Snapshot) bool {
	return w.scope.View.Keep == nil || w.scope.View.Keep(s)
}

// store caches an event or a response, unless the cache knows of something later.
func (w *watchCache) store(s *Snapshot) change {
	wanted, group := w.wants(s), w.groupOf(s)
	w.mu.Lock()
	defer w.mu.Unlock()
	before, deleted := w.find(s), w.deleted[group]
	switch {
	case before != nil && (before.ResourceVersion == s.ResourceVersion || older(s.ResourceVersion, before.ResourceVersion)):
	case before == nil && w.scope.View.Group == nil && deleted != nil && older(s.ResourceVersion, deleted.ResourceVersion):
	case !wanted && w.subscribers[group] == nil:
	default:
		delete(w.deleted, group)
		return w.swap(before, s)
	}
	return change{}
}

// remove drops an object, unless the cache has a later version. One that is absent already
// is announced all the same: its subscribers may have read it from the server.
func (w *watchCache) remove(s *Snapshot) change {
	w.mu.Lock()
	defer w.mu.Unlock()
	before, group := w.find(s), w.groupOf(s)
	if before != nil && older(s.ResourceVersion, before.ResourceVersion) {
		return change{}
	}
	if w.subscribers[group] != nil && w.scope.View.Reason == nil {
		w.deleted[group] = s
	}
	return w.swap(cmp.Or(before, s), nil)
}

func (w *watchCache) announce(c change) {
	same := c.before != nil && c.after != nil && c.before.Digest == c.after.Digest &&
		(w.scope.View.Alike == nil || w.scope.View.Alike(c.before, c.after))
	if c.before == c.after {
		return
	}
	if !same {
		w.showUnheard(c)
	}
	for _, s := range c.subscribers {
		if !same || s.everyVersion {
			s.notify()
		}
	}
	if !same && w.changed != nil {
		w.changed(cmp.Or(c.after, c.before).Name)
	}
}

func (w *watchCache) showUnheard(c change) {
	if show := w.scope.View.Unheard; show != nil && c.after != nil && len(c.subscribers) == 0 {
		show(c.after)
	}
}

// Add implements the reflector's store.
func (w *watchCache) Add(item any) error {
	if s, ok := item.(*Snapshot); ok {
		w.announce(w.store(s))
	}
	return nil
}

// Update implements the reflector's store.
func (w *watchCache) Update(item any) error { return w.Add(item) }

// Delete implements the reflector's store.
func (w *watchCache) Delete(item any) error {
	if s, ok := item.(*Snapshot); ok {
		w.announce(w.remove(s))
	}
	return nil
}

// Replace implements the reflector's store. A list is the truth whatever its versions are:
// after a restore of etcd they may be lower than those in the cache.
func (w *watchCache) Replace(items []any, _ string) error {
	listed := make(map[*Snapshot]bool, len(items))
	for _, item := range items {
		if s, ok := item.(*Snapshot); ok {
			listed[s] = w.wants(s)
		}
	}
	w.mu.Lock()
	first := w.state == starting
	clear(w.deleted)
	var changes []change
	for s, wanted := range listed {
		if wanted || w.subscribers[w.groupOf(s)] != nil {
			changes = append(changes, w.swap(w.find(s), s))
		}
	}
	for _, cached := range slices.Concat(slices.Collect(maps.Values(w.groups))...) {
		if _, stays := listed[cached]; !stays {
			changes = append(changes, w.swap(cached, nil))
		}
	}
	w.mu.Unlock()
	w.settle(working)
	for _, c := range changes {
		if first {
			// Subscribers were waiting for the first list, and need no notification of it.
			w.showUnheard(c)
		} else {
			w.announce(c)
		}
	}
	return nil
}

// Resync implements the reflector's store.
func (w *watchCache) Resync() error { return nil }
