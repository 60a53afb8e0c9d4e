package controller

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/skeg-operator/skeg/internal/config"
	"github.com/skeg-operator/skeg/internal/jsonvalue"
	"github.com/skeg-operator/skeg/internal/kube"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/pool"
	"github.com/skeg-operator/skeg/internal/recipe"
)

// The priorities of passes. A changed object or a finished job goes first: the
// pass is quick, and somebody is waiting for it.
const (
	priorityTimer = -100
	priorityInput = 0
	// priorityEdited is for the first pass of a resource whose objects others have written.
	priorityEdited = 50
	priorityObject = 100
)

// A pass that fails is tried again after a wait that doubles between these.
const (
	firstErrorWait = 250 * time.Millisecond
	maxErrorWait   = time.Minute
)

// kind is the controller of one watch.
type kind struct {
	operator *operator
	// own is the watch and its recipe, before any policy.
	own     *offer
	hybrid  Hybrid
	pacer   *pacer
	keeper  *keeper
	log     logr.Logger
	metrics jobMetrics

	// queue is set before anything is added to it.
	queue priorityqueue.PriorityQueue[reconcile.Request]
	// resource and informers, which are by namespace, are set once watching is closed.
	resource  object.Resource
	informers map[string]*kube.Informer
	watching  chan struct{}

	// mu guards the maps. An instance belongs to the one pass that has its name from the queue.
	mu        sync.Mutex
	instances map[types.NamespacedName]*instance
	// slow holds the resources whose pass has left its worker, and whether another has been asked for since.
	slow map[types.NamespacedName]bool
	// inherited holds the resources of the first lists, until each has had an instance.
	inherited map[types.NamespacedName]bool
}

func (o *operator) addKind(mgr manager.Manager, watch *config.Watch, r *recipe.Recipe) error {
	name, workers := strings.ToLower(watch.GVK.Kind), o.options.MaxConcurrentReconciles
	k := &kind{
		operator: o, own: &offer{watch, r}, hybrid: o.options.Kinds[watch.GVK], log: o.log.WithValues("apiVersion", watch.GVK.GroupVersion().String(), "kind", watch.GVK.Kind),
		metrics: newJobMetrics(name, workers), watching: make(chan struct{}),
		instances: map[types.NamespacedName]*instance{}, slow: map[types.NamespacedName]bool{}, inherited: map[types.NamespacedName]bool{},
	}
	k.pacer, k.keeper = newPacer(k), newKeeper(k)
	k.pacer.setTerms(newTerms(k.own, policy{overlay: &config.Overlay{}}))
	o.kinds = append(o.kinds, k)
	initMetrics(watch.GVK.Kind)
	if err := mgr.AddReadyzCheck("watch-"+strings.ToLower(watch.GVK.GroupKind().String()), k.isReadable); err != nil {
		k.log.Info("The watch has no readiness check", "cause", err.Error())
	}
	c, err := controller.New(name+"-controller", mgr, controller.Options{
		Reconciler: k, MaxConcurrentReconciles: workers, UsePriorityQueue: new(true),
		RateLimiter: workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](firstErrorWait, maxErrorWait),
		// Two groups may each have a kind of one name.
		SkipNameValidation: new(true),
		LogConstructor: func(request *reconcile.Request) logr.Logger {
			if request == nil {
				return k.log
			}
			return k.log.WithValues("namespace", request.Namespace, "name", request.Name)
		},
	})
	if err != nil {
		return fmt.Errorf("adding the controller of %s: %w", watch.GVK.Kind, err)
	}
	for _, extra := range k.hybrid.Watches {
		if err := c.Watch(extra); err != nil {
			return fmt.Errorf("adding a watch to the controller of %s: %w", watch.GVK.Kind, err)
		}
	}
	return c.Watch(source.Func(func(ctx context.Context, queue workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
		k.queue, _ = queue.(priorityqueue.PriorityQueue[reconcile.Request])
		go k.follow(ctx)
		return nil
	}))
}

// follow starts the informers of the custom resources, as soon as their kind is served.
func (k *kind) follow(ctx context.Context) {
	select {
	case <-k.operator.prepared:
	case <-ctx.Done():
		return
	}
	var last string
	err := wait.PollUntilContextCancel(ctx, 2*time.Second, true, func(context.Context) (_ bool, err error) {
		k.resource, err = k.operator.cluster.Discovery.Resource(k.own.watch.GVK)
		if err != nil && err.Error() != last {
			last = err.Error()
			k.log.Error(err, "Waiting for the watched kind; is its CRD installed?")
		}
		return err == nil, nil
	})
	if err != nil {
		return
	}
	k.keeper.start(ctx)
	namespaces := []string{""}
	if k.resource.Namespaced {
		namespaces = k.operator.cache.Namespaces()
	}
	// The pacer is held, so that no resource is entered under terms that are replaced before it can be found again.
	k.pacer.mu.Lock()
	k.informers = map[string]*kube.Informer{}
	for _, namespace := range namespaces {
		var firstList sync.Once
		k.informers[namespace] = k.operator.cache.Inform(object.Ref{Resource: k.resource, Namespace: namespace}, k.own.watch.Selector.String(), kube.News{
			Changed: k.changed,
			Broke:   func() { k.pacer.loseSight(namespace) },
			Listed: func(resources []*unstructured.Unstructured) {
				firstList.Do(func() { k.inherit(resources) })
				k.pacer.recount(namespace, resources)
			},
		})
	}
	close(k.watching)
	k.pacer.mu.Unlock()
	for _, informer := range k.informers {
		select {
		case <-informer.Announced():
		case <-ctx.Done():
			return
		}
	}
	k.pacer.begin()
	k.keeper.begin()
}

func nameOf(resource *unstructured.Unstructured) types.NamespacedName {
	return types.NamespacedName{Namespace: resource.GetNamespace(), Name: resource.GetName()}
}

func (k *kind) changed(before, after *unstructured.Unstructured) {
	if before == nil {
		k.pacer.enter(after)
		k.keeper.enter(nameOf(after))
	}
	if after != nil {
		k.noteOrphaning(after)
	}
	if before == nil || after == nil || needsPass(before, after) {
		k.enqueue(nameOf(cmp.Or(after, before)), priorityInput, 0)
	}
}

// resources returns all that the informers have.
func (k *kind) resources() []*unstructured.Unstructured {
	var all []*unstructured.Unstructured
	if k.isWatching() {
		for _, informer := range k.informers {
			all = append(all, informer.All()...)
		}
	}
	return all
}

// needsPass leaves out changes to the status alone: most are the operator's own, and two writers
// must not chase each other. A version that goes back in time is etcd's restore from a snapshot.
func needsPass(before, after *unstructured.Unstructured) bool {
	if order, err := resourceversion.CompareResourceVersion(before.GetResourceVersion(), after.GetResourceVersion()); err != nil || order > 0 {
		return true
	}
	return !jsonvalue.Equal(withVersion(before, "", nil).Object, withVersion(after, "", nil).Object)
}

func (k *kind) enqueue(name types.NamespacedName, priority int, after time.Duration) {
	k.queue.AddWithOpts(priorityqueue.AddOpts{Priority: &priority, After: after}, reconcile.Request{NamespacedName: name})
}

func (k *kind) enqueueAll(priority int) {
	k.mu.Lock()
	defer k.mu.Unlock()
	for name := range k.instances {
		k.enqueue(name, priority, 0)
	}
}

func (k *kind) isWatching() bool {
	return pool.IsClosed(k.watching)
}

// informer returns the one that covers a namespace, or nil.
func (k *kind) informer(namespace string) *kube.Informer {
	return cmp.Or(k.informers[namespace], k.informers[""])
}

// isReadable is the readiness check. A standby is ready, and so is an operator whose CRD is still to be installed.
func (k *kind) isReadable(*http.Request) (err error) {
	if k.isWatching() {
		for _, informer := range k.informers {
			err = errors.Join(err, informer.Failure())
		}
	}
	return err
}

// mayOwn reports whether a release may be that of a watched resource.
func (k *kind) mayOwn(release types.NamespacedName) bool {
	if !k.isWatching() {
		return false
	}
	name := k.ownerOf(release)
	informer := k.informer(name.Namespace)
	return informer != nil && (informer.Get(name) != nil || !informer.Listed())
}

// ownerOf returns the name that a release's resource would have. The kind must be being watched.
func (k *kind) ownerOf(release types.NamespacedName) types.NamespacedName {
	if !k.resource.Namespaced {
		release.Namespace = ""
	}
	return release
}

// instance returns what is remembered of a resource, or nil.
func (k *kind) instance(name types.NamespacedName) *instance {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.instances[name]
}

// remember sets a resource's instance. Nil forgets it.
func (k *kind) remember(name types.NamespacedName, in *instance) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if in == nil {
		delete(k.instances, name)
		return
	}
	k.instances[name] = in
}

func (k *kind) inherit(resources []*unstructured.Unstructured) {
	k.mu.Lock()
	defer k.mu.Unlock()
	for _, resource := range resources {
		k.inherited[nameOf(resource)] = true
	}
}

// takeInherited reports, once, that a resource was in the first list.
func (k *kind) takeInherited(name types.NamespacedName) bool {
	k.mu.Lock()
	defer k.mu.Unlock()
	defer delete(k.inherited, name)
	return k.inherited[name]
}
