package kube

import (
	"maps"
	"slices"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"github.com/skeg-operator/skeg/internal/jsonvalue"
	"github.com/skeg-operator/skeg/internal/object"
)

// Informer holds the custom resources of one kind, in one namespace or in all. Its watch is [View.Guarded].
//
// It is the store of a reflector, and not client-go's informer, which may wait a minute before it lists again. Writes wait for that list.
type Informer struct {
	changed func(before, after *unstructured.Unstructured)
	// synced is closed once changed has been called for every resource of the first list.
	synced chan struct{}

	mu sync.Mutex
	// resources is nil until the first list.
	resources map[types.NamespacedName]*unstructured.Unstructured
	failure   error
}

// NewInformer returns an informer that holds nothing until it is given to [Cache.Run]. It calls changed with the
// two versions of each resource that appears, changes or goes. One of them is nil if there is none.
func NewInformer(changed func(before, after *unstructured.Unstructured)) *Informer {
	return &Informer{changed: changed, synced: make(chan struct{})}
}

var resourceView = &View{Guarded: true}

// Run keeps an informer filled with the resources of a collection that have some labels, until the cache is closed.
func (c *Cache) Run(i *Informer, collection object.Ref, labels string) {
	from := &source{
		client:   c.client,
		scope:    Scope{Ref: collection, Labels: labels, View: resourceView},
		parse:    parseResource,
		watching: func() { i.setFailure(nil) },
	}
	go from.reflect(c.lifetime, &unstructured.Unstructured{}, i, func(err error, isFirst bool) {
		i.setFailure(err)
		if isFirst {
			c.log.Error(err, "Cannot read a watched kind", "kind", collection.Kind, "namespace", collection.Namespace)
		}
	})
}

func parseResource(text []byte) (runtime.Object, error) {
	content, err := jsonvalue.Decode(text)
	delete(jsonvalue.Map(content, "metadata"), "managedFields")
	return &unstructured.Unstructured{Object: content}, err
}

// NameOf returns a resource's namespace and name.
func NameOf(resource metav1.Object) types.NamespacedName {
	return types.NamespacedName{Namespace: resource.GetNamespace(), Name: resource.GetName()}
}

// Get returns a resource, or nil if there is none. It is shared, and must not be changed.
func (i *Informer) Get(name types.NamespacedName) *unstructured.Unstructured {
	i.mu.Lock()
	defer i.mu.Unlock()
	return i.resources[name]
}

// All returns every resource. They are shared, and must not be changed.
func (i *Informer) All() []*unstructured.Unstructured {
	i.mu.Lock()
	defer i.mu.Unlock()
	return slices.Collect(maps.Values(i.resources))
}

// Synced is closed once the first list has arrived, and all of it has been reported.
func (i *Informer) Synced() <-chan struct{} {
	return i.synced
}

// Failure returns why the resources cannot be read at the moment, or nil. A kind whose CRD is
// gone has no resources, which is no failure.
func (i *Informer) Failure() error {
	i.mu.Lock()
	defer i.mu.Unlock()
	if apierrors.IsNotFound(i.failure) {
		return nil
	}
	return i.failure
}

func (i *Informer) setFailure(err error) {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.failure = err
}

// set stores a resource or, given nil, forgets it.
func (i *Informer) set(name types.NamespacedName, after *unstructured.Unstructured) {
	i.mu.Lock()
	before := i.resources[name]
	if after == nil {
		delete(i.resources, name)
	} else {
		i.resources[name] = after
	}
	i.mu.Unlock()
	if before != nil || after != nil {
		i.changed(before, after)
	}
}

// Add implements the reflector's store.
func (i *Informer) Add(item any) error {
	if resource, ok := item.(*unstructured.Unstructured); ok {
		i.set(NameOf(resource), resource)
	}
	return nil
}

// Update implements the reflector's store.
func (i *Informer) Update(item any) error { return i.Add(item) }

// Delete implements the reflector's store.
func (i *Informer) Delete(item any) error {
	if resource, ok := item.(*unstructured.Unstructured); ok {
		i.set(NameOf(resource), nil)
	}
	return nil
}

// Replace implements the reflector's store.
func (i *Informer) Replace(items []any, _ string) error {
	listed := map[types.NamespacedName]*unstructured.Unstructured{}
	var inOrder []*unstructured.Unstructured
	for _, item := range items {
		if resource, ok := item.(*unstructured.Unstructured); ok {
			listed[NameOf(resource)] = resource
			inOrder = append(inOrder, resource)
		}
	}
	i.mu.Lock()
	before := i.resources
	i.resources = listed
	i.mu.Unlock()

	for _, resource := range inOrder {
		i.changed(before[NameOf(resource)], resource)
	}
	for name, resource := range before {
		if listed[name] == nil {
			i.changed(resource, nil)
		}
	}
	if before == nil {
		close(i.synced)
	}
	return nil
}

// Resync implements the reflector's store.
func (i *Informer) Resync() error { return nil }
