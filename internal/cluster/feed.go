package cluster

import (
	"context"
	"hash/maphash"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/util/resourceversion"
)

// feed is the cache of one watch, and the store of its reflector.
type feed struct {
	scope   Scope
	cluster *Cluster
	changed func(before, after *Snapshot)
	stop    context.CancelFunc
	// tried is closed once the first list has succeeded or failed.
	tried     chan struct{}
	triedOnce sync.Once

	mu          sync.Mutex
	working     bool
	groups      map[string][]*Snapshot
	subscribers map[string][]*Subscription
	// deleted holds the version at which a subscribed object went, so that a late
	// response cannot bring it back.
	deleted map[string]string
}

func startFeed(c *Cluster, scope Scope, changed func(before, after *Snapshot)) *feed {
	ctx, stop := context.WithCancel(c.lifetime)
	f := &feed{
		scope: scope, cluster: c, changed: changed, stop: stop, tried: make(chan struct{}),
		groups: map[string][]*Snapshot{}, subscribers: map[string][]*Subscription{}, deleted: map[string]string{},
	}
	go f.run(ctx)
	return f
}

func (f *feed) subscribe(group string, s *Subscription) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.subscribers[group] = append(slices.Clip(f.subscribers[group]), s)
}

func (f *feed) unsubscribe(group string, s *Subscription) (unused bool) {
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

func (f *feed) get(group string) ([]*Snapshot, bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if !f.working {
		return nil, false
	}
	return f.groups[group], true
}

// setWorking tells the subscribers when the watch breaks or recovers, since they
// have to poll in between.
func (f *feed) setWorking(working bool) {
	f.mu.Lock()
	flipped := f.working != working
	f.working = working
	var subscribers []*Subscription
	for _, group := range f.subscribers {
		subscribers = append(subscribers, group...)
	}
	f.mu.Unlock()
	f.triedOnce.Do(func() {
		flipped = false
		close(f.tried)
	})
	for _, s := range subscribers {
		if flipped {
			s.notify()
		}
	}
}

// older reports whether version a is known to come before b.
func older(a, b string) bool {
	order, err := resourceversion.CompareResourceVersion(a, b)
	return err == nil && order < 0
}

// swap replaces an object with what change returns for it, nil being none. Groups
// are copied on write, as readers keep them.
func (f *feed) swap(namespace, name string, change func(group string, before *Snapshot) *Snapshot) (before, after *Snapshot, subscribers []*Subscription) {
	group := f.scope.View.group(namespace, name)
	f.mu.Lock()
	defer f.mu.Unlock()
	members := f.groups[group]
	at := slices.IndexFunc(members, func(s *Snapshot) bool { return s.Name == name && s.Namespace == namespace })
	if at >= 0 {
		before = members[at]
	}
	if after = change(group, before); after == before {
		return before, after, nil
	}
	members = slices.Clone(members)
	if at >= 0 {
		members = slices.Delete(members, at, at+1)
	}
	if after != nil {
		members = append(members, after)
	}
	if f.groups[group] = members; len(members) == 0 {
		delete(f.groups, group)
	}
	return before, after, f.subscribers[group]
}

func (f *feed) store(s *Snapshot) (before, after *Snapshot, subscribers []*Subscription) {
	wanted := f.scope.View.Keep == nil || f.scope.View.Keep(s)
	return f.swap(s.Namespace, s.Name, func(group string, before *Snapshot) *Snapshot {
		switch {
		case before != nil && (before.ResourceVersion == s.ResourceVersion || older(s.ResourceVersion, before.ResourceVersion)):
			return before
		case before == nil && f.scope.View.Group == nil && older(s.ResourceVersion, f.deleted[group]):
			return nil
		case !wanted && f.subscribers[group] == nil:
			return nil
		}
		return s
	})
}

func (f *feed) announce(before, after *Snapshot, subscribers []*Subscription) {
	if before == after || before != nil && after != nil && before.Digest == after.Digest &&
		(!f.scope.View.Health || before.Health() == after.Health()) {
		return
	}
	for _, s := range subscribers {
		s.notify()
	}
	if f.changed != nil {
		f.changed(before, after)
	}
}

// parse makes the snapshot to cache of an object that the watch or its list sent.
func (f *feed) parse(text []byte) (*Snapshot, error) {
	s, err := parseSnapshot(f.scope.Resource, text)
	switch {
	case err != nil:
		return nil, err
	case f.scope.View.MetadataOnly:
		s.JSON, s.labels, s.Digest = nil, nil, maphash.String(digestSeed, s.ResourceVersion)
	case f.scope.View.Summarize != nil:
		s.JSON, s.labels, s.Digest = nil, nil, f.scope.View.Summarize(text)
	}
	return s, nil
}

// Add implements the reflector's store.
func (f *feed) Add(object any) error {
	if s, ok := object.(*Snapshot); ok {
		f.announce(f.store(s))
	}
	return nil
}

// Update implements the reflector's store.
func (f *feed) Update(object any) error { return f.Add(object) }

// Delete implements the reflector's store.
func (f *feed) Delete(object any) error {
	if s, ok := object.(*Snapshot); ok {
		f.announce(f.remove(s, s.ResourceVersion))
	}
	return nil
}

// remove drops an object, unless the cache has a version from after resourceVersion.
// An object that is absent already is announced all the same: its subscribers may
// have read it from the server.
func (f *feed) remove(s *Snapshot, resourceVersion string) (before, after *Snapshot, subscribers []*Subscription) {
	_, after, _ = f.swap(s.Namespace, s.Name, func(group string, before *Snapshot) *Snapshot {
		if before != nil && older(resourceVersion, before.ResourceVersion) {
			return before
		}
		if subscribers = f.subscribers[group]; subscribers != nil {
			f.deleted[group] = resourceVersion
		}
		return nil
	})
	if after != nil {
		return after, after, nil
	}
	return s, nil, subscribers
}

// Replace implements the reflector's store.
func (f *feed) Replace(objects []any, resourceVersion string) error {
	type identity struct{ namespace, name string }
	listed := make(map[identity]bool, len(objects))
	f.mu.Lock()
	first := len(f.groups) == 0 && !f.working
	var cached []*Snapshot
	for _, group := range f.groups {
		cached = append(cached, group...)
	}
	f.mu.Unlock()
	var changes []func()
	for _, object := range objects {
		if s, ok := object.(*Snapshot); ok {
			listed[identity{s.Namespace, s.Name}] = true
			before, after, subscribers := f.store(s)
			if first {
				// Subscribers are waiting for this list, or are told that the watch works again.
				subscribers = nil
			}
			changes = append(changes, func() { f.announce(before, after, subscribers) })
		}
	}
	for _, s := range cached {
		if !listed[identity{s.Namespace, s.Name}] {
			before, after, subscribers := f.remove(s, resourceVersion)
			changes = append(changes, func() { f.announce(before, after, subscribers) })
		}
	}
	f.setWorking(true)
	for _, announce := range changes {
		announce()
	}
	return nil
}

// Resync implements the reflector's store.
func (f *feed) Resync() error { return nil }
