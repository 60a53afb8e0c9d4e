package cluster

import (
	"context"
	"slices"
	"strings"
)

// View says how a watch files and trims what it sees. Its zero value keeps whole
// objects, each in a group of its own, and tells of changes to their content.
type View struct {
	// MetadataOnly neither fetches nor keeps content. Every new version is a change.
	MetadataOnly bool
	// Health makes a change of [Snapshot.Health] a change too.
	Health bool
	// Group names the group of objects that subscribers ask for together.
	Group func(namespace, name string) string
	// Summarize makes the digest of an object's JSON, and nothing else of it is kept.
	Summarize func([]byte) uint64
	// Keep says whether to keep an object of a group that has no subscriber yet.
	Keep func(*Snapshot) bool
}

func (v *View) group(namespace, name string) string {
	if v.Group != nil {
		return v.Group(namespace, name)
	}
	return namespace + "/" + name
}

// Scope is what one watch covers: the object or collection at Ref, narrowed by a label selector.
type Scope struct {
	Ref
	Labels string
	View   *View
}

// Interest is one group of a watch.
type Interest struct {
	Scope *Scope
	Group string
}

// In returns the interest in the group that holds the named object.
func (s *Scope) In(namespace, name string) Interest {
	return Interest{Scope: s, Group: s.View.group(namespace, name)}
}

var anyVersion = &View{MetadataOnly: true, Group: func(string, string) string { return "" }}

// Versions returns the interest in every new version of an object or collection.
// It caches no content, and the server sends nothing about other objects.
func Versions(ref Ref) Interest {
	return Interest{Scope: &Scope{Ref: ref, View: anyVersion}}
}

// Subscription keeps the watches for a set of interests running, and tells of
// their changes. Watches are shared between subscriptions, and end with the last.
type Subscription struct {
	cluster *Cluster
	notify  func()
	held    []holding
}

type holding struct {
	feed  *feed
	group string
}

// Subscribe returns a subscription with no interests. It calls notify, which must not block.
func (c *Cluster) Subscribe(notify func()) *Subscription {
	return &Subscription{cluster: c, notify: notify}
}

// Set replaces the interests. With none, the subscription holds nothing.
func (s *Subscription) Set(interests ...Interest) {
	c := s.cluster
	if c.options.NoWatches {
		return
	}
	if slices.EqualFunc(interests, s.held, func(a Interest, b holding) bool { return a.Group == b.group && *a.Scope == b.feed.scope }) {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	held := make([]holding, len(interests))
	for i, interest := range interests {
		held[i] = holding{c.feed(*interest.Scope), interest.Group}
		held[i].feed.subscribe(interest.Group, s)
	}
	for _, old := range s.held {
		if unused := old.feed.unsubscribe(old.group, s); unused {
			old.feed.stop()
			delete(c.feeds, old.feed.scope)
		}
	}
	s.held = held
}

// feed returns a scope's watch, which it starts if need be. The caller holds c.mu.
func (c *Cluster) feed(scope Scope) *feed {
	if c.feeds[scope] == nil {
		c.feeds[scope] = startFeed(c, scope, nil)
	}
	return c.feeds[scope]
}

func (c *Cluster) running(scope *Scope) *feed {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.feeds[*scope]
}

// Cached returns the objects of a subscribed interest. It reports false if they are
// not being watched, as when RBAC forbids it; the caller then has to ask the server.
func (c *Cluster) Cached(ctx context.Context, interest Interest) ([]*Snapshot, bool) {
	f := c.running(interest.Scope)
	if f == nil {
		return nil, false
	}
	select {
	case <-f.tried:
		return f.get(interest.Group)
	case <-ctx.Done():
		return nil, false
	}
}

// Stamp returns text that changes whenever an object of a subscribed interest does.
// It reports false like [Cluster.Cached].
func (c *Cluster) Stamp(ctx context.Context, interest Interest) (string, bool) {
	snapshots, watched := c.Cached(ctx, interest)
	versions := make([]string, len(snapshots))
	for i, snapshot := range snapshots {
		versions[i] = snapshot.ResourceVersion
	}
	if !watched {
		// What is read now must not pass for current once the watch is back.
		return "unwatched", false
	}
	return StampOf(versions), true
}

// StampOf returns the [Cluster.Stamp] of objects with these resource versions.
func StampOf(resourceVersions []string) string {
	slices.Sort(resourceVersions)
	return strings.Join(resourceVersions, ",")
}

// Remember adds a response of the server to a watch's cache, ahead of its event,
// so that no later pass acts on an older version. The object must be in the scope.
func (c *Cluster) Remember(scope *Scope, snapshot *Snapshot) {
	if f := c.running(scope); f != nil {
		f.store(snapshot)
	}
}

// Follow watches a whole scope until the cluster is closed, and calls changed for
// every object that appears, changes or goes; before or after is then nil. The
// scope must be used for nothing else.
func (c *Cluster) Follow(scope *Scope, changed func(before, after *Snapshot)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.feeds[*scope] = startFeed(c, *scope, changed)
}

// Peek is [Cluster.Cached] without the wait for a watch that is starting.
func (c *Cluster) Peek(interest Interest) ([]*Snapshot, bool) {
	if f := c.running(interest.Scope); f != nil {
		return f.get(interest.Group)
	}
	return nil, false
}
