package kube

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/go-logr/logr"

	"github.com/skeg-operator/skeg/internal/health"
	"github.com/skeg-operator/skeg/internal/object"
)

// Cache is the watches that all releases share. They run as the operator, start when somebody
// subscribes to them, and end with their last subscriber. A nil Cache watches nothing, which
// suits a command that runs once: every read is then a request.
type Cache struct {
	client *Client
	// namespaces limits the watches. Empty means all namespaces.
	namespaces []string
	log        logr.Logger

	// lifetime ends the watches, which outlive the reconcile that needs them.
	lifetime context.Context
	stop     context.CancelFunc
	mu       sync.Mutex
	watches  map[Scope]*watchCache
}

// NewCache returns a cache that watches nothing yet.
func NewCache(client *Client, namespaces []string, log logr.Logger) *Cache {
	c := &Cache{client: client, namespaces: namespaces, log: log, watches: map[Scope]*watchCache{}}
	c.lifetime, c.stop = context.WithCancel(context.Background())
	return c
}

// Close ends all watches.
func (c *Cache) Close() {
	if c != nil {
		c.stop()
	}
}

// Namespaces returns the namespaces to watch; the empty one stands for all.
func (c *Cache) Namespaces() []string {
	if c == nil || len(c.namespaces) == 0 {
		return []string{""}
	}
	return c.namespaces
}

// Collection returns the address of the watch that covers a resource's objects in a namespace.
func (c *Cache) Collection(resource object.Resource, namespace string) object.Ref {
	if c == nil || len(c.namespaces) == 0 {
		namespace = ""
	}
	return object.Ref{Resource: resource, Namespace: namespace}
}

// View says how a watch files and trims what it sees. Its zero value keeps whole
// objects, each in a group of its own, and tells of changes to their content.
type View struct {
	// MetadataOnly neither fetches nor keeps content. Every new version is a change.
	MetadataOnly bool
	// Alike, if set, can tell two versions apart that have the same content, by their status.
	Alike func(before, after *Snapshot) bool
	// Group names the group of objects that subscribers ask for together.
	Group func(namespace, name string) string
	// Summarize makes the digest of an object's JSON, and nothing else of it is kept.
	Summarize func([]byte) uint64
	// Reason tells what an object says about a workload. It is filed under that workload, and nothing else of it is kept.
	Reason func([]byte) health.Reason
	// Optional is set if many roles do not allow the watch, and the operator does well without it.
	Optional bool
	// Keep says whether to keep an object of a group that has no subscriber yet.
	Keep func(*Snapshot) bool
	// Unheard, if set, is shown each version that is kept with no subscriber to tell of it. It must not block.
	Unheard func(*Snapshot)
	// Guarded is set if the objects decide what the operator writes. See [Client.Restored].
	Guarded bool
}

func (v *View) group(namespace, name string) string {
	if v.Group != nil {
		return v.Group(namespace, name)
	}
	return namespace + "/" + name
}

// WorkloadGroup names the group of the objects that tell of one workload. See [View.Reason].
func WorkloadGroup(kind, namespace, name string) string {
	return kind + "/" + namespace + "/" + name
}

// Scope is what one watch covers: the object or collection at Ref, narrowed by selectors.
type Scope struct {
	Ref            object.Ref
	Labels, Fields string
	View           *View
}

// Selection is one group of a watch.
type Selection struct {
	Scope *Scope
	Group string
}

// In returns the selection of the group that holds the named object.
func (s *Scope) In(namespace, name string) Selection {
	return Selection{Scope: s, Group: s.View.group(namespace, name)}
}

var anyVersion = &View{MetadataOnly: true, Group: func(string, string) string { return "" }}

// Versions returns the selection of every new version of an object or collection.
// It caches no content, and the server sends nothing about other objects.
func Versions(ref object.Ref) Selection {
	return Selection{Scope: &Scope{Ref: ref, View: anyVersion}}
}

var guardedView = &View{MetadataOnly: true, Guarded: true, Group: anyVersion.Group}

// GuardedVersions is [Versions] with a watch that is [View.Guarded].
func GuardedVersions(ref object.Ref) Selection {
	return Selection{Scope: &Scope{Ref: ref, View: guardedView}}
}

var optionalView = &View{MetadataOnly: true, Optional: true, Group: anyVersion.Group}

// Labelled returns the selection of the metadata of the objects of a collection that have some labels. It is [View.Optional].
func Labelled(collection object.Ref, labels string) Selection {
	return Selection{Scope: &Scope{Ref: collection, Labels: labels, View: optionalView}}
}

// Subscription keeps the watches for a set of selections running, and tells of
// their changes. Watches are shared between subscriptions, and end with the last.
type Subscription struct {
	cache  *Cache
	notify func()
	held   []holding
	// everyVersion is set if changes to the status alone are notified too.
	everyVersion bool
}

type holding struct {
	watchCache *watchCache
	group      string
}

// Subscribe returns a subscription with no selections. It calls notify, which must not block.
func (c *Cache) Subscribe(notify func()) *Subscription {
	return &Subscription{cache: c, notify: notify}
}

// ToEveryVersion makes the subscription also notify of changes that its watch's [View] ignores. Call it before [Subscription.Set].
func (s *Subscription) ToEveryVersion() *Subscription {
	s.everyVersion = true
	return s
}

// Set replaces the selections. With none, the subscription holds nothing.
func (s *Subscription) Set(selections ...Selection) {
	c := s.cache
	if c == nil {
		return
	}
	if slices.EqualFunc(selections, s.held, func(a Selection, b holding) bool { return a.Group == b.group && *a.Scope == b.watchCache.scope }) {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	held := make([]holding, len(selections))
	for i, selection := range selections {
		held[i] = holding{c.watchCache(*selection.Scope), selection.Group}
		held[i].watchCache.subscribe(selection.Group, s)
	}
	for _, old := range s.held {
		if unused := old.watchCache.unsubscribe(old.group, s); unused {
			old.watchCache.stop()
			delete(c.watches, old.watchCache.scope)
		}
	}
	s.held = held
}

// watchCache returns a scope's watch, which it starts if need be. The caller holds c.mu.
func (c *Cache) watchCache(scope Scope) *watchCache {
	if c.watches[scope] == nil {
		c.watches[scope] = c.start(scope, nil)
	}
	return c.watches[scope]
}

func (c *Cache) running(scope *Scope) *watchCache {
	if c == nil {
		return nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.watches[*scope]
}

// Cached returns the objects of a subscribed selection. It reports false if they are
// not being watched, as when RBAC forbids it; the caller then has to ask the server.
func (c *Cache) Cached(ctx context.Context, selection Selection) ([]*Snapshot, bool) {
	w := c.running(selection.Scope)
	if w == nil {
		return nil, false
	}
	return w.await(ctx, selection.Group)
}

// ResourceVersions returns text that changes whenever an object of a subscribed selection does.
// It reports false like [Cache.Cached].
func (c *Cache) ResourceVersions(ctx context.Context, selection Selection) (string, bool) {
	snapshots, watched := c.Cached(ctx, selection)
	versions := make([]string, len(snapshots))
	for i, snapshot := range snapshots {
		versions[i] = snapshot.ResourceVersion
	}
	if !watched {
		// What is read now must not count as current once the watch is back.
		return "unwatched", false
	}
	return JoinVersions(versions), true
}

// JoinVersions returns the [Cache.ResourceVersions] of objects with these resource versions.
func JoinVersions(resourceVersions []string) string {
	slices.Sort(resourceVersions)
	return strings.Join(resourceVersions, ",")
}

// Remember adds a response of the server to a watch's cache, ahead of its event,
// so that no later reconcile acts on an older version. The object must be in the scope.
func (c *Cache) Remember(scope *Scope, snapshot *Snapshot) {
	if w := c.running(scope); w != nil {
		w.store(snapshot)
	}
}

// follow watches a whole scope until the cache is closed. After the first list it calls changed
// for every object that appears, changes or goes. The scope must be used for nothing else.
func (c *Cache) follow(scope *Scope, changed func(name string)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.watches[*scope] = c.start(*scope, changed)
}

// WatchLag is far more than a watch is behind the server.
const WatchLag = 5 * time.Second
