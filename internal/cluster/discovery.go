package cluster

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/version"
	"k8s.io/client-go/discovery"

	"github.com/skeg-operator/skeg/internal/jsonvalue"
)

const (
	// recheckAfter is the age at which discovery and schemas are read again even
	// though no watch asked for it: an upgrade of the server sends no event.
	recheckAfter = 30 * time.Minute
	// publishLag is how long the server may take to publish a definition that it has stored.
	publishLag = 2 * time.Second
)

// ErrUnreachable means that it is not known whether a kind is served.
var ErrUnreachable = errors.New("the server of the API group does not answer")

// APIs is what the server serves.
type APIs struct {
	Version version.Info
	// Names are the served group/version and group/version/Kind, sorted.
	Names []string
	// Unreachable are the groups whose aggregated server did not answer. Their kinds
	// are missing from Names.
	Unreachable []string
	// Digest changes when Version or Names do.
	Digest string

	resources map[schema.GroupVersionKind]Resource
	read      time.Time
}

type apiCache struct {
	client *discovery.DiscoveryClient
	// stale is set when a definition has changed since current was read.
	stale   atomic.Bool
	mu      sync.Mutex
	current *APIs
}

// definitions are the resources that add to what the server serves.
var definitions = []*Scope{
	{View: &View{MetadataOnly: true}, Ref: Ref{Resource: Resource{Plural: "customresourcedefinitions",
		GroupVersionKind: schema.GroupVersionKind{Group: "apiextensions.k8s.io", Version: "v1", Kind: "CustomResourceDefinition"}}}},
	{View: &View{MetadataOnly: true}, Ref: Ref{Resource: Resource{Plural: "apiservices",
		GroupVersionKind: schema.GroupVersionKind{Group: "apiregistration.k8s.io", Version: "v1", Kind: "APIService"}}}},
}

// FollowAPIs watches the definitions that extend the API, so that discovery and
// schemas are read only after one changes. It then calls changed.
func (c *Cluster) FollowAPIs(ctx context.Context, changed func()) {
	var (
		following atomic.Bool
		mu        sync.Mutex
		groups    = map[string]bool{}
	)
	published := time.AfterFunc(recheckAfter, func() {
		mu.Lock()
		c.forget(slices.Collect(maps.Keys(groups))...)
		clear(groups)
		mu.Unlock()
		changed()
	})
	published.Stop()
	for _, scope := range definitions {
		c.Follow(scope, func(before, after *Snapshot) {
			if !following.Load() {
				return
			}
			if after == nil {
				after = before
			}
			_, group, _ := strings.Cut(after.Name, ".")
			c.forget(group)
			mu.Lock()
			groups[group] = true
			mu.Unlock()
			published.Reset(publishLag)
		})
	}
	for _, scope := range definitions {
		c.Cached(ctx, scope.In("", ""))
	}
	following.Store(true)
}

func (c *Cluster) forget(groups ...string) {
	c.apis.stale.Store(true)
	c.schemas.forget(groups)
}

// APIs returns what the server serves. Where definitions cannot be watched, the
// answer is at most maxAge old.
func (c *Cluster) APIs(maxAge time.Duration) (*APIs, error) {
	if _, watched := c.Peek(definitions[0].In("", "")); watched {
		maxAge = recheckAfter
	}
	return c.apis.get(maxAge)
}

// FreshAPIs reads discovery now, for a caller that has just added to the API.
func (c *Cluster) FreshAPIs() (*APIs, error) {
	return c.apis.get(0)
}

// Resource finds how a kind is served. If it is not, the error is a [meta.NoKindMatchError].
func (c *Cluster) Resource(kind schema.GroupVersionKind) (Resource, error) {
	var apis *APIs
	for _, maxAge := range []time.Duration{recheckAfter, time.Second / 10} {
		var err error
		if apis, err = c.apis.get(maxAge); err != nil {
			return Resource{GroupVersionKind: kind}, err
		}
		if resource, ok := apis.resources[kind]; ok {
			return resource, nil
		}
	}
	if slices.Contains(apis.Unreachable, kind.Group) {
		return Resource{GroupVersionKind: kind}, fmt.Errorf("%s: %w", kind.Group, ErrUnreachable)
	}
	return Resource{GroupVersionKind: kind}, &meta.NoKindMatchError{GroupKind: kind.GroupKind(), SearchedVersions: []string{kind.Version}}
}

func (a *apiCache) get(maxAge time.Duration) (*APIs, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.stale.Swap(false) || a.current == nil || time.Since(a.current.read) >= maxAge {
		apis, err := discover(a.client)
		if err != nil {
			a.stale.Store(true)
			return nil, fmt.Errorf("discovering the cluster's APIs: %w", err)
		}
		a.current = apis
	}
	return a.current, nil
}

func discover(client *discovery.DiscoveryClient) (*APIs, error) {
	serverVersion, err := client.ServerVersion()
	if err != nil {
		return nil, err
	}
	apis := &APIs{Version: *serverVersion, resources: map[schema.GroupVersionKind]Resource{}}
	_, lists, err := client.ServerGroupsAndResources()
	if partial := new(discovery.ErrGroupDiscoveryFailed); errors.As(err, &partial) {
		for failed := range partial.Groups {
			apis.Names = append(apis.Names, failed.String())
			apis.Unreachable = append(apis.Unreachable, failed.Group)
		}
	} else if err != nil {
		return nil, err
	}
	for _, list := range lists {
		apis.Names = append(apis.Names, list.GroupVersion)
		for _, served := range list.APIResources {
			apis.Names = append(apis.Names, list.GroupVersion+"/"+served.Kind)
			if kind := schema.FromAPIVersionAndKind(list.GroupVersion, served.Kind); !strings.Contains(served.Name, "/") {
				apis.resources[kind] = Resource{GroupVersionKind: kind, Plural: served.Name, Namespaced: served.Namespaced}
			}
		}
	}
	slices.Sort(apis.Names)
	apis.Names = slices.Compact(apis.Names)
	apis.Digest, err = jsonvalue.Digest([]any{serverVersion.GitVersion, apis.Names})
	apis.read = time.Now()
	return apis, err
}
