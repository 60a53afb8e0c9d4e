package project

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/skeg-operator/skeg/internal/cli/connect"
	"github.com/skeg-operator/skeg/internal/cli/show"
	"github.com/skeg-operator/skeg/internal/config"
	"github.com/skeg-operator/skeg/internal/spelling"
)

// finder finds watched custom resources in a cluster.
type finder struct {
	client *dynamic.DynamicClient
	all    []config.Watch
	kinds  []servedKind
	// namespace is empty for all namespaces.
	namespace string
}

// servedKind is a watch whose kind the cluster has.
type servedKind struct {
	watch *config.Watch
	api   metav1.APIResource
}

func newFinder(access *rest.Config, all []config.Watch, namespace string) (*finder, error) {
	client, err := dynamic.NewForConfig(access)
	if err != nil {
		return nil, err
	}
	apis, err := discovery.NewDiscoveryClientForConfig(access)
	if err != nil {
		return nil, err
	}
	f := &finder{client: client, all: all, namespace: namespace}
	for i := range all {
		served, err := apis.ServerResourcesForGroupVersion(all[i].GVK.GroupVersion().String())
		if apierrors.IsNotFound(err) {
			continue
		}
		if err != nil {
			return nil, fmt.Errorf("asking the cluster for its kinds: %w", err)
		}
		for _, api := range served.APIResources {
			if api.Kind == all[i].GVK.Kind && !strings.Contains(api.Name, "/") {
				f.kinds = append(f.kinds, servedKind{&all[i], api})
			}
		}
	}
	return f, nil
}

// names returns what kubectl would take for the kind, in lower case.
func (k servedKind) names() []string {
	var names []string
	gvk := k.watch.GVK
	for _, name := range append([]string{strings.ToLower(gvk.Kind), k.api.SingularName, k.api.Name}, k.api.ShortNames...) {
		names = append(names, name, name+"."+gvk.Group, name+"."+gvk.Version+"."+gvk.Group)
	}
	return names
}

func (f *finder) kind(typed string) (servedKind, error) {
	var found []servedKind
	var names, full []string
	for _, kind := range f.kinds {
		names = append(names, kind.names()...)
		if gvk := kind.watch.GVK; slices.Contains(kind.names(), strings.ToLower(typed)) {
			found, full = append(found, kind), append(full, kind.api.Name+"."+gvk.Version+"."+gvk.Group)
		}
	}
	if len(found) == 1 {
		return found[0], nil
	}
	if len(found) > 1 {
		return servedKind{}, fmt.Errorf("the kind %q is ambiguous; use %s", typed, strings.Join(full, " or "))
	}
	for _, watch := range f.all {
		if strings.EqualFold(watch.GVK.Kind, typed) {
			return servedKind{}, notServed(watch)
		}
	}
	if nearest := spelling.Nearest(typed, names); nearest != "" {
		return servedKind{}, fmt.Errorf("the kind %q is not watched; did you mean %q?", typed, nearest)
	}
	return servedKind{}, fmt.Errorf("the kind %q is not watched; %s", typed, WatchedKinds(f.all))
}

func notServed(watch config.Watch) error {
	return fmt.Errorf("the cluster does not serve %s of %s; is its CRD installed, and is this the right context?", watch.GVK.Kind, watch.GVK.GroupVersion())
}

// find returns what it could find beside any error. With no target, it lists every watched kind.
func (f *finder) find(ctx context.Context, targets []connect.Target, selector labels.Selector) ([]Sample, error) {
	var found []Sample
	var faults []error
	add := func(kind servedKind, name string) {
		resources, err := f.fetch(ctx, kind, name, selector)
		faults = append(faults, err)
		for i := range resources {
			found = append(found, Sample{kind.watch, &resources[i]})
		}
	}
	for _, target := range targets {
		if kind, err := f.kind(target.Kind); err != nil {
			faults = append(faults, err)
		} else {
			add(kind, target.Name)
		}
	}
	if len(targets) == 0 {
		for i, watch := range f.all {
			if at := slices.IndexFunc(f.kinds, func(kind servedKind) bool { return kind.watch == &f.all[i] }); at >= 0 {
				add(f.kinds[at], "")
			} else {
				faults = append(faults, notServed(watch))
			}
		}
	}
	return found, errors.Join(faults...)
}

func (f *finder) fetch(ctx context.Context, kind servedKind, name string, selector labels.Selector) ([]unstructured.Unstructured, error) {
	namespace := f.namespace
	if !kind.api.Namespaced {
		namespace = ""
	}
	client := f.client.Resource(kind.watch.GVK.GroupVersion().WithResource(kind.api.Name)).Namespace(namespace)
	if name == "" {
		watched, _ := kind.watch.Selector.Requirements()
		list, err := client.List(ctx, metav1.ListOptions{LabelSelector: selector.Add(watched...).String()})
		if err != nil {
			return nil, err
		}
		return list.Items, nil
	}
	object, err := client.Get(ctx, name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) && namespace != "" {
		return nil, fmt.Errorf("%w in the namespace %s", err, namespace)
	}
	if err != nil {
		return nil, err
	}
	if !kind.watch.Selector.Matches(labels.Set(object.GetLabels())) {
		return nil, fmt.Errorf("the operator does not manage %s: the watch selects %s", show.Identify(object), kind.watch.Selector)
	}
	return []unstructured.Unstructured{*object}, nil
}
