package kube

import (
	"sync"

	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/cache"

	"github.com/skeg-operator/skeg/internal/jsonvalue"
	"github.com/skeg-operator/skeg/internal/object"
)

// Informer is client-go's informer for the custom resources of one kind, in one namespace or in all.
type Informer struct {
	informer cache.SharedIndexInformer
	handler  cache.ResourceEventHandlerRegistration

	mu      sync.Mutex
	failure error
}

// News is what an informer has to tell.
type News struct {
	// Changed gets the two versions of each resource that appears, changes or goes; one of them is nil if there is none.
	Changed func(before, after *unstructured.Unstructured)
	// Broke is called when the watch ends before its time. Until the next list, the informer may be far from the truth.
	Broke func()
	// Listed gets each list, before the informer has it.
	Listed func([]*unstructured.Unstructured)
}

// Inform watches a collection until the cache is closed.
func (c *Cache) Inform(collection object.Ref, labels string, news News) *Informer {
	i, changed := &Informer{}, news.Changed
	from := &source{client: c.client, scope: Scope{Ref: collection, Labels: labels}, parse: parseResource, tried: func(err error) {
		i.mu.Lock()
		defer i.mu.Unlock()
		if c.lifetime.Err() != nil || apierrors.IsResourceExpired(err) {
			return
		}
		i.failure = err
		if err != nil {
			c.log.Error(err, "Cannot read a watched kind", "kind", collection.Kind, "namespace", collection.Namespace)
		}
	}}
	from.broke, from.listed = news.Broke, func(items []runtime.RawExtension) {
		resources := make([]*unstructured.Unstructured, len(items))
		for at, item := range items {
			resources[at] = asResource(item.Object)
		}
		news.Listed(resources)
	}
	i.informer = cache.NewSharedIndexInformer(from, &unstructured.Unstructured{}, 0, nil)
	// Only an informer that has stopped refuses a handler.
	i.handler, _ = i.informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc:    func(after any) { changed(nil, asResource(after)) },
		UpdateFunc: func(before, after any) { changed(asResource(before), asResource(after)) },
		DeleteFunc: func(before any) { changed(asResource(before), nil) },
	})
	// Failures are logged above, once each.
	go i.informer.RunWithContext(logr.NewContext(c.lifetime, logr.Discard()))
	return i
}

func parseResource(text []byte) (runtime.Object, error) {
	content, err := jsonvalue.Decode(text)
	delete(jsonvalue.Map(content, "metadata"), "managedFields")
	return &unstructured.Unstructured{Object: content}, err
}

func asResource(item any) *unstructured.Unstructured {
	if tombstone, ok := item.(cache.DeletedFinalStateUnknown); ok {
		item = tombstone.Obj
	}
	resource, _ := item.(*unstructured.Unstructured)
	return resource
}

// Get returns a resource, or nil if there is none. It is shared, and must not be changed.
func (i *Informer) Get(name types.NamespacedName) *unstructured.Unstructured {
	// An informer's own store gives no error.
	item, _, _ := i.informer.GetStore().GetByKey(cache.NamespacedNameAsObjectName(name).String())
	return asResource(item)
}

// Listed reports whether the first list has arrived.
func (i *Informer) Listed() bool {
	return i.informer.HasSynced()
}

// Announced is closed once [News.Changed] has been called for every resource of the first list.
func (i *Informer) Announced() <-chan struct{} {
	return i.handler.HasSyncedChecker().Done()
}

// All returns every resource. They are shared, and must not be changed.
func (i *Informer) All() []*unstructured.Unstructured {
	var resources []*unstructured.Unstructured
	for _, item := range i.informer.GetStore().List() {
		resources = append(resources, asResource(item))
	}
	return resources
}

// Failure returns why the resources cannot be read at the moment, or nil. A kind whose definition is
// gone has no resources, which is no failure.
func (i *Informer) Failure() error {
	i.mu.Lock()
	defer i.mu.Unlock()
	if apierrors.IsNotFound(i.failure) {
		return nil
	}
	return i.failure
}
