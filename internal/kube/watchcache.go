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
	// deleted holds the version at which a subscribed object went, so that a late
	// response cannot bring it back.
	deleted map[string]string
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
		groups: map[string][]*Snapshot{}, subscribers: map[string][]*Subscription{}, deleted: map[string]string{},
	}
}

func (f *watchCache) subscribe(group string, s *Subscription) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.subscribers[group] = append(slices.Clip(f.subscribers[group]), s)
}

func (f *watchCache) unsubscribe(group string, s *Subscription) (unused bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	at := slices.Index(f.subscribers[group], s)
	f.subscribers[group] = slices.Delete(slices.Clone(f.subscribers[group]), at, at+1)
	if len(f.subscribers[group]) == 0 {
		delete(f.subscribers, group)
		delete(f.deleted, group)
		if f.scope.View.Keep != nil {
			delete(f.groups, group)
		}
	}
	return len(f.subscribers) == 0
}

// get returns a group as it is cached, and whether the watch works.
func (f *watchCache) get(group string) ([]*Snapshot, bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.state != working {
		return nil, false
	}
	return f.groups[group], true
}

// await is [watchCache.get] once no list is under way.
func (f *watchCache) await(ctx context.Context, group string) ([]*Snapshot, bool) {
	f.mu.Lock()
	listed := f.listed
	f.mu.Unlock()
	select {
	case <-listed:
		return f.get(group)
	case <-ctx.Done():
		return nil, false
	}
}

// doubt makes readers wait for the next list.
func (f *watchCache) doubt() {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.state == working && pool.IsClosed(f.listed) {
		f.listed = make(chan struct{})
	}
}

// settle ends the wait for a list. It tells the subscribers when the watch has broken or
// recovered, since they have to ask the server in between.
func (f *watchCache) settle(state watchState) {
	f.mu.Lock()
	var subscribers []*Subscription
	if f.state != starting && f.state != state {
		subscribers = slices.Concat(slices.Collect(maps.Values(f.subscribers))...)
	}
	f.state = state
	if !pool.IsClosed(f.listed) {
		close(f.listed)
	}
	f.mu.Unlock()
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

// find returns the cached version of an object, or nil. The caller holds f.mu.
func (f *watchCache) find(s *Snapshot) *Snapshot {
	for _, member := range f.groups[f.groupOf(s)] {
		if member.Name == s.Name && member.Namespace == s.Namespace {
			return member
		}
	}
	return nil
}

func (f *watchCache) groupOf(s *Snapshot) string {
	if f.scope.View.Reason != nil {
		return workloadGroup(s.reason.Kind, s.reason.Name)
	}
	return f.scope.View.group(s.Namespace, s.Name)
}

// swap replaces one version of an object with another. Groups are copied on write, as
// readers keep them. The caller holds f.mu.
func (f *watchCache) swap(before, after *Snapshot) change {
	group := f.groupOf(cmp.Or(after, before))
	members := slices.DeleteFunc(slices.Clone(f.groups[group]), func(member *Snapshot) bool { return member == before })
	if after != nil {
		members = append(members, after)
	}
	f.groups[group] = members
	if len(members) == 0 {
		delete(f.groups, group)
	}
	return change{before, after, f.subscribers[group]}
}

func (f *watchCache) wants(s *Snapshot) bool {
	return f.scope.View.Keep == nil || f.scope.View.Keep(s)
}

// store caches an event or a response, unless the cache knows of something later.
func (f *watchCache) store(s *Snapshot) change {
	wanted, group := f.wants(s), f.groupOf(s)
	f.mu.Lock()
	defer f.mu.Unlock()
	before := f.find(s)
	switch {
	case before != nil && (before.ResourceVersion == s.ResourceVersion || older(s.ResourceVersion, before.ResourceVersion)):
	case before == nil && f.scope.View.Group == nil && older(s.ResourceVersion, f.deleted[group]):
	case !wanted && f.subscribers[group] == nil:
	default:
		return f.swap(before, s)
	}
	return change{}
}

// remove drops an object, unless the cache has a later version. One that is absent already
// is announced all the same: its subscribers may have read it from the server.
func (f *watchCache) remove(s *Snapshot) change {
	f.mu.Lock()
	defer f.mu.Unlock()
	before, group := f.find(s), f.groupOf(s)
	if before != nil && older(s.ResourceVersion, before.ResourceVersion) {
		return change{}
	}
	if f.subscribers[group] != nil && f.scope.View.Reason == nil {
		f.deleted[group] = s.ResourceVersion
	}
	return f.swap(cmp.Or(before, s), nil)
}

func (f *watchCache) announce(c change) {
	same := c.before != nil && c.after != nil && c.before.Digest == c.after.Digest &&
		(f.scope.View.Alike == nil || f.scope.View.Alike(c.before, c.after))
	if c.before == c.after {
		return
	}
	if !same {
		f.showUnheard(c)
	}
	for _, s := range c.subscribers {
		if !same || s.everyVersion {
			s.notify()
		}
	}
	if !same && f.changed != nil {
		f.changed(cmp.Or(c.after, c.before).Name)
	}
}

func (f *watchCache) showUnheard(c change) {
	if show := f.scope.View.Unheard; show != nil && c.after != nil && len(c.subscribers) == 0 {
		show(c.after)
	}
}

// Add implements the reflector's store.
func (f *watchCache) Add(item any) error {
	if s, ok := item.(*Snapshot); ok {
		f.announce(f.store(s))
	}
	return nil
}

// Update implements the reflector's store.
func (f *watchCache) Update(item any) error { return f.Add(item) }

// Delete implements the reflector's store.
func (f *watchCache) Delete(item any) error {
	if s, ok := item.(*Snapshot); ok {
		f.announce(f.remove(s))
	}
	return nil
}

// Replace implements the reflector's store. A list is the truth whatever its versions are:
// after a restore of etcd they may be lower than those in the cache.
func (f *watchCache) Replace(items []any, _ string) error {
	listed := make(map[*Snapshot]bool, len(items))
	for _, item := range items {
		if s, ok := item.(*Snapshot); ok {
			listed[s] = f.wants(s)
		}
	}
	f.mu.Lock()
	first := f.state == starting
	clear(f.deleted)
	var changes []change
	for s, wanted := range listed {
		if wanted || f.subscribers[f.groupOf(s)] != nil {
			changes = append(changes, f.swap(f.find(s), s))
		}
	}
	for _, cached := range slices.Concat(slices.Collect(maps.Values(f.groups))...) {
		if _, stays := listed[cached]; !stays {
			changes = append(changes, f.swap(cached, nil))
		}
	}
	f.mu.Unlock()
	f.settle(working)
	for _, c := range changes {
		if first {
			// The first list is no news to those who were waiting for it.
			f.showUnheard(c)
		} else {
			f.announce(c)
		}
	}
	return nil
}

// Resync implements the reflector's store.
func (f *watchCache) Resync() error { return nil }
