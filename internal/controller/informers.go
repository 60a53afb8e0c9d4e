package controller

import (
	"cmp"
	"context"
	"errors"
	"net/http"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/skeg-operator/skeg/internal/kube"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/pool"
)

// informers are those of one kind: one for each watched namespace, or one for all. They are safe for concurrent use.
type informers struct {
	// started is closed once the other fields are set.
	started     chan struct{}
	namespaced  bool
	byNamespace map[string]*kube.Informer
}

func newInformers() *informers {
	return &informers{started: make(chan struct{})}
}

func (i *informers) start(cache *kube.Cache, resource object.Resource, selector string, changed func(before, after *unstructured.Unstructured)) {
	namespaces := []string{""}
	if resource.Namespaced {
		namespaces = cache.Namespaces()
	}
	i.namespaced = resource.Namespaced
	i.byNamespace = map[string]*kube.Informer{}
	for _, namespace := range namespaces {
		i.byNamespace[namespace] = kube.NewInformer(changed)
	}
	// Whoever is told of a resource has to be able to find it again.
	close(i.started)
	for namespace, informer := range i.byNamespace {
		cache.Run(informer, object.Ref{Resource: resource, Namespace: namespace}, selector)
	}
}

// running returns the informers, or none if they have not been started.
func (i *informers) running() map[string]*kube.Informer {
	if !pool.IsClosed(i.started) {
		return nil
	}
	return i.byNamespace
}

// awaitSynced reports false if ctx ends first.
func (i *informers) awaitSynced(ctx context.Context) bool {
	for _, informer := range i.running() {
		if !await(ctx, informer.Synced()) {
			return false
		}
	}
	return true
}

// of returns the informer that covers a namespace, or nil.
func (i *informers) of(namespace string) *kube.Informer {
	running := i.running()
	return cmp.Or(running[namespace], running[""])
}

func (i *informers) all() []*unstructured.Unstructured {
	var all []*unstructured.Unstructured
	for _, informer := range i.running() {
		all = append(all, informer.All()...)
	}
	return all
}

// ownerOf returns the name that a release's resource would have, and whether there may be such a resource.
func (i *informers) ownerOf(release types.NamespacedName) (types.NamespacedName, bool) {
	if i.running() == nil {
		return release, false
	}
	name := release
	if !i.namespaced {
		name.Namespace = ""
	}
	informer := i.of(name.Namespace)
	return name, informer != nil && (informer.Get(name) != nil || !pool.IsClosed(informer.Synced()))
}

// readyCheck fails while the resources cannot be read. A standby is ready, and so is an operator whose CRD is still to be installed.
func (i *informers) readyCheck(*http.Request) (err error) {
	for _, informer := range i.running() {
		err = errors.Join(err, informer.Failure())
	}
	return err
}
