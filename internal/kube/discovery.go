package kube

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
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
	"github.com/skeg-operator/skeg/internal/object"
)

const (
	// recheckAfter is the age at which discovery and schemas are read again even
	// though no watch asked for it: an upgrade of the server sends no event.
	recheckAfter = 30 * time.Minute
	// publishLag is how long the server may take to publish a CRD that it has stored.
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

	resources map[schema.GroupVersionKind]object.Resource
	// scalable holds the resources that have a `scale` subresource.
	scalable map[schema.GroupVersionResource]bool
	read     time.Time
}

// Has reports whether a group/version or a group/version/Kind is served.
func (a *APIs) Has(name string) bool {
	_, found := slices.BinarySearch(a.Names, name)
	return found
}

// IsUnknown reports whether a name is that of a kind whose server does not answer. The group and its versions count as served.
func (a *APIs) IsUnknown(name string) bool {
	parts := strings.Split(name, "/")
	return len(parts) == 3 && slices.Contains(a.Unreachable, parts[0]) && !a.Has(name)
}

// Resources returns what is served in one version of a group.
func (a *APIs) Resources(version schema.GroupVersion) []object.Resource {
	var found []object.Resource
	for kind, resource := range a.resources {
		if kind.GroupVersion() == version {
			found = append(found, resource)
		}
	}
	return found
}

// Namespaced returns every kind that lives in namespaces, under one of its versions.
func (a *APIs) Namespaced() []object.Resource {
	kinds := map[schema.GroupKind]object.Resource{}
	for _, resource := range a.resources {
		if resource.Namespaced {
			kinds[resource.GroupKind()] = resource
		}
	}
	return slices.SortedFunc(maps.Values(kinds), func(a, b object.Resource) int { return strings.Compare(a.Plural, b.Plural) })
}

// Discovery knows which kinds the server serves, and their schemas. All releases share it.
type Discovery struct {
	client    *Client
	discovery *discovery.DiscoveryClient
	cache     *Cache
	schemas   schemaCache
	// scaleFields holds a [scaleField] for each [object.Resource] that has been asked about.
	scaleFields sync.Map

	// stale is set when a CRD or an APIService has changed since current was read.
	stale   atomic.Bool
	mu      sync.Mutex
	current *APIs
}

// NewDiscovery returns a Discovery that knows nothing yet.
func NewDiscovery(client *Client, cache *Cache) (*Discovery, error) {
	d := &Discovery{client: client, cache: cache}
	d.schemas.documents, d.schemas.epochs = map[schema.GroupVersion]*schemaDocument{}, map[string]int{}
	var err error
	d.discovery, err = discovery.NewDiscoveryClientForConfigAndClient(client.config, &http.Client{Transport: client.rest.Client.Transport, Timeout: requestTimeout})
	return d, err
}

// The resources that add to what the server serves.
var (
	crds        = &Scope{View: &View{MetadataOnly: true}, Ref: object.Ref{Resource: object.CRDs}}
	apiServices = &Scope{View: &View{MetadataOnly: true}, Ref: object.Ref{Resource: object.Resource{Plural: "apiservices",
		GroupVersionKind: schema.GroupVersionKind{Group: "apiregistration.k8s.io", Version: "v1", Kind: "APIService"}}}}
)

// Follow watches the CRDs and APIServices, so that discovery and schemas are read
// only after one changes. It calls changed once after each burst of changes.
func (d *Discovery) Follow(ctx context.Context, changed func()) {
	var mu sync.Mutex
	groups := map[string]bool{}
	published := time.AfterFunc(recheckAfter, func() {
		mu.Lock()
		d.forget(slices.Collect(maps.Keys(groups))...)
		clear(groups)
		mu.Unlock()
		changed()
	})
	published.Stop()
	for _, scope := range []*Scope{crds, apiServices} {
		d.cache.follow(scope, func(name string) {
			_, group, _ := strings.Cut(name, ".")
			d.forget(group)
			mu.Lock()
			groups[group] = true
			mu.Unlock()
			published.Reset(publishLag)
		})
	}
	d.cache.Cached(ctx, crds.In("", ""))
	d.cache.Cached(ctx, apiServices.In("", ""))
}

func (d *Discovery) forget(groups ...string) {
	d.stale.Store(true)
	d.schemas.forget(groups)
}

// CRDVersion returns text that changes whenever the named CustomResourceDefinition does.
// It reports false if CRDs cannot be watched.
func (d *Discovery) CRDVersion(ctx context.Context, name string) (string, bool) {
	return d.cache.ResourceVersions(ctx, crds.In("", name))
}

// APIs returns what the server serves. Where CRDs cannot be watched, the
// answer is at most maxAge old.
func (d *Discovery) APIs(ctx context.Context, maxAge time.Duration) (*APIs, error) {
	if _, watched := d.cache.Cached(ctx, crds.In("", "")); watched {
		maxAge = recheckAfter
	}
	return d.get(maxAge)
}

// freshEnough is how old an answer may be that says that a kind is not served.
const freshEnough = time.Second / 10

// Resource finds how a kind is served. If it is not, the error is a [meta.NoKindMatchError].
func (d *Discovery) Resource(kind schema.GroupVersionKind) (object.Resource, error) {
	unserved := object.Resource{GroupVersionKind: kind}
	var apis *APIs
	for _, maxAge := range []time.Duration{recheckAfter, freshEnough} {
		var err error
		apis, err = d.get(maxAge)
		if err != nil {
			return unserved, err
		}
		if resource, ok := apis.resources[kind]; ok {
			return resource, nil
		}
	}
	if slices.Contains(apis.Unreachable, kind.Group) {
		return unserved, fmt.Errorf("%s: %w", kind.Group, ErrUnreachable)
	}
	return unserved, &meta.NoKindMatchError{GroupKind: kind.GroupKind(), SearchedVersions: []string{kind.Version}}
}

// AnyVersion is [Discovery.Resource] for an object that may have been stored long ago. If its
// version is no longer served, the kind is found under the most stable one that is.
func (d *Discovery) AnyVersion(kind schema.GroupVersionKind) (object.Resource, error) {
	found, err := d.Resource(kind)
	if !meta.IsNoMatchError(err) {
		return found, err
	}
	apis, failure := d.get(recheckAfter)
	if failure != nil {
		return found, failure
	}
	for _, other := range apis.resources {
		if other.GroupKind() == kind.GroupKind() && (err != nil || version.CompareKubeAwareVersionStrings(other.Version, found.Version) > 0) {
			found, err = other, nil
		}
	}
	return found, err
}

// Recheck has the next call read discovery again, for a caller whose request has shown it to be out of date.
func (d *Discovery) Recheck() {
	d.stale.Store(true)
}

func (d *Discovery) get(maxAge time.Duration) (*APIs, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.stale.Swap(false) || d.current == nil || time.Since(d.current.read) >= maxAge {
		apis, err := discover(d.discovery)
		if err != nil {
			d.stale.Store(true)
			return nil, fmt.Errorf("discovering the cluster's APIs: %w", err)
		}
		d.current = apis
	}
	return d.current, nil
}

func discover(client *discovery.DiscoveryClient) (*APIs, error) {
	serverVersion, err := client.ServerVersion()
	if err != nil {
		return nil, err
	}
	apis := &APIs{Version: *serverVersion, resources: map[schema.GroupVersionKind]object.Resource{}, scalable: map[schema.GroupVersionResource]bool{}}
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
			kind := schema.FromAPIVersionAndKind(list.GroupVersion, served.Kind)
			switch plural, subresource, _ := strings.Cut(served.Name, "/"); subresource {
			case "":
				apis.resources[kind] = object.Resource{GroupVersionKind: kind, Plural: plural, Namespaced: served.Namespaced}
			case "scale":
				apis.scalable[kind.GroupVersion().WithResource(plural)] = true
			}
		}
	}
	slices.Sort(apis.Names)
	apis.Names = slices.Compact(apis.Names)
	apis.Digest, err = jsonvalue.Digest([]any{serverVersion.GitVersion, apis.Names})
	apis.read = time.Now()
	return apis, err
}
