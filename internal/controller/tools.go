package controller

import (
	"cmp"
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/skeg-operator/skeg/internal/apply"
	"github.com/skeg-operator/skeg/internal/config"
	"github.com/skeg-operator/skeg/internal/drift"
	"github.com/skeg-operator/skeg/internal/helm"
	"github.com/skeg-operator/skeg/internal/job"
	"github.com/skeg-operator/skeg/internal/kube"
	"github.com/skeg-operator/skeg/internal/lookup"
	"github.com/skeg-operator/skeg/internal/mask"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/recipe"
	"github.com/skeg-operator/skeg/internal/status"
	"github.com/skeg-operator/skeg/internal/values"
)

// tools are how one release reaches the cluster, each with the identity that is right for it. They
// never change, and are replaced when the recipe or the settings do. Those of jobs repeat a request that gets no answer; those of a pass do not wait.
type tools struct {
	store   *helm.Store
	release *apply.Release
	values  *values.Reader
	lookups *lookup.Reader
	checker *drift.Checker
	job     *job.Tools
}

// subject is a custom resource, and the watch that it falls under.
type subject struct {
	watch    *config.Watch
	recipe   *recipe.Recipe
	ref      object.Ref
	resource *unstructured.Unstructured
	// namespace is that of the release, if it has been found before.
	namespace string
}

// newTools makes a request only for a cluster-scoped resource, whose release has to be found first.
func (o *operator) newTools(ctx context.Context, s subject, masks *mask.Set, checks drift.Observer, jobs job.Observer) (*tools, error) {
	name := types.NamespacedName{Namespace: s.ref.Namespace, Name: s.ref.Name}
	store := &helm.Store{
		Client: o.cluster.Operator, Recipe: s.recipe, Key: o.key.secret, MaxHistory: s.watch.MaxHistory,
		Owner: object.Owner{Release: name, Resource: name, Kind: s.watch.GVK, UID: s.resource.GetUID()},
	}
	store.Credulous, store.Owner.Release.Namespace = o.key.unknown, cmp.Or(name.Namespace, s.namespace)
	if store.Owner.Release.Namespace == "" {
		likely := []string{cmp.Or(s.watch.ReleaseNamespace, metav1.NamespaceDefault), status.ReleaseNamespace(s.resource), metav1.NamespaceDefault}
		namespace, err := store.Locate(ctx, o.cache.Namespaces(), slices.DeleteFunc(likely, func(namespace string) bool { return namespace == "" }))
		if err != nil {
			return nil, err
		}
		store.Owner.Release.Namespace = namespace
	}
	client, owner := o.cluster.Operator, store.Owner
	if account := s.watch.ServiceAccountName; account != "" {
		client, owner.Unblocking = client.As(types.NamespacedName{Namespace: owner.Release.Namespace, Name: account}), true
	}
	release := func(client *kube.Client, uncached bool) *apply.Release {
		return &apply.Release{
			Cluster: o.cluster, Client: client, Owner: owner, Resource: s.ref, Chart: s.recipe.Name,
			Confine: s.watch.Confine, Adopt: s.watch.Adopt, Uncached: uncached, Lists: store.Lists,
		}
	}
	lookups := func(client *kube.Client) *lookup.Reader {
		return &lookup.Reader{Client: client, Discovery: o.cluster.Discovery, Owner: owner, Confine: s.watch.Confine, Key: o.key.secret, Masks: masks}
	}
	t := &tools{store: store, release: release(client, false), lookups: lookups(client)}
	t.values = &values.Reader{
		Client: client, Namespace: owner.Release.Namespace, Recipe: s.recipe, Sources: s.watch.ValuesFrom, Translator: o.options.Translator, Masks: masks,
	}
	hybrid := o.options.Kinds[s.watch.GVK]
	if hybrid.Translator != nil {
		t.values.Translator = hybrid.Translator
	}
	t.checker = &drift.Checker{
		Release: t.release, Strategies: o.strategies, Key: o.key.secret, KeyIsTemporary: o.key.temporary,
		Masks: masks, Observer: checks, Pool: o.checks, RoutinePool: o.routineChecks, Watch: s.watch.WatchDependentResources,
	}
	patientStore := *store
	patientStore.Client = store.Client.Patient()
	t.job = &job.Tools{
		Watch: s.watch, Recipe: s.recipe, Store: &patientStore, Helm: &o.options.Helm,
		// The cache is the operator's, and holds what an account may not read.
		Release: release(client.Patient(), s.watch.ServiceAccountName != ""), Lookups: lookups(client.Patient()),
		Renderer: o.renderer, Strategies: o.strategies, Masks: masks, Observer: jobs, PostRenderer: hybrid.PostRenderer,
	}
	return t, nil
}
