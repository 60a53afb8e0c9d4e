package engine

import (
	"cmp"
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/skeg-operator/skeg/internal/action"
	"github.com/skeg-operator/skeg/internal/apply"
	"github.com/skeg-operator/skeg/internal/config"
	"github.com/skeg-operator/skeg/internal/drift"
	"github.com/skeg-operator/skeg/internal/helm"
	"github.com/skeg-operator/skeg/internal/history"
	"github.com/skeg-operator/skeg/internal/inventory"
	"github.com/skeg-operator/skeg/internal/lookup"
	"github.com/skeg-operator/skeg/internal/manifest"
	"github.com/skeg-operator/skeg/internal/mask"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/pool"
	"github.com/skeg-operator/skeg/internal/recipe"
	"github.com/skeg-operator/skeg/internal/status"
	"github.com/skeg-operator/skeg/internal/values"
)

// Tools are how one release reaches the cluster, each with the identity that is right for it.
// They never change, and are replaced when the recipe or the settings do.
type Tools struct {
	Watch  *config.Watch
	Recipe *recipe.Recipe
	Masks  *mask.Set

	// These are for a reconcile, which does not repeat a request that gets no answer.
	Store   *helm.Store
	Release *apply.Release
	Values  *values.Reader
	Lookups *lookup.Reader
	Checker *drift.Checker
	// Action is for actions, which do.
	Action *action.Tools
}

// Reporter hears what the checks and the actions of a release do.
type Reporter interface {
	drift.Reporter
	action.Reporter
	history.Recorder
}

// Subject is what a release's tools are for.
type Subject struct {
	Watch    *config.Watch
	Recipe   *recipe.Recipe
	Ref      object.Ref
	Resource *unstructured.Unstructured
	// Namespace is that of the release, if it has been found before.
	Namespace string

	Masks    *mask.Set
	Reporter Reporter
	// Yielder, if set, releases the worker of a reconcile that gets a slow answer.
	Yielder *pool.Yielder
}

// NewTools makes a request only for a cluster-scoped resource, whose release has to be found first.
func (e *Engine) NewTools(ctx context.Context, s Subject) (*Tools, error) {
	store, err := e.newStore(ctx, s)
	if err != nil {
		return nil, err
	}
	target := &apply.Release{
		Cluster:  e.Cluster,
		Client:   store.Client,
		Owner:    store.Owner,
		Resource: s.Ref,
		Chart:    s.Recipe.Name,
		Confine:  s.Watch.Confine,
		Adopt:    s.Watch.Adopt,
		History:  s.Reporter,
		Lists:    store.Lists,
	}
	if account := s.Watch.ServiceAccountName; account != "" && !e.isReadOnly {
		target.Client = target.Client.As(types.NamespacedName{Namespace: store.Owner.Release.Namespace, Name: account})
		target.Owner.Unblocking = true
	}
	t := &Tools{
		Watch:   s.Watch,
		Recipe:  s.Recipe,
		Masks:   s.Masks,
		Store:   store,
		Release: target,
		Values:  e.newValuesReader(s, target),
		Lookups: e.newLookupReader(s, target),
		Checker: e.newChecker(s, target),
	}
	t.Action = e.newActionTools(s, *store, *target)
	return t, nil
}

func (e *Engine) newStore(ctx context.Context, s Subject) (*helm.Store, error) {
	name := types.NamespacedName{Namespace: s.Ref.Namespace, Name: s.Ref.Name}
	store := &helm.Store{
		Client:         e.Cluster.Operator.Yielding(s.Yielder),
		Owner:          object.Owner{Release: name, Resource: name, Kind: s.Watch.GVK, UID: s.Resource.GetUID()},
		Recipe:         s.Recipe,
		Key:            e.Keys().Hash,
		FleetKey:       e.Keys().Fleet,
		MaxHistory:     s.Watch.MaxHistory,
		AcceptsAnySeal: e.Keys().Unknown,
	}
	namespace := cmp.Or(name.Namespace, s.Namespace)
	if namespace == "" {
		likely := []string{cmp.Or(s.Watch.ReleaseNamespace, metav1.NamespaceDefault), status.Of(s.Resource).Release().Namespace, metav1.NamespaceDefault}
		var err error
		namespace, err = store.Locate(ctx, e.Cache.Namespaces(), slices.DeleteFunc(likely, func(namespace string) bool { return namespace == "" }))
		if err != nil {
			return nil, err
		}
	}
	store.Owner.Release.Namespace = namespace
	return store, nil
}

func (e *Engine) newValuesReader(s Subject, target *apply.Release) *values.Reader {
	translator := e.Options.Translator
	if own := e.Options.Kinds[s.Watch.GVK].Translator; own != nil {
		translator = own
	}
	return &values.Reader{
		Client:     target.Client,
		Namespace:  target.Owner.Release.Namespace,
		Recipe:     s.Recipe,
		Sources:    s.Watch.ValuesFrom,
		Translator: translator,
		Masks:      s.Masks,
	}
}

func (e *Engine) newLookupReader(s Subject, target *apply.Release) *lookup.Reader {
	return &lookup.Reader{
		Client:    target.Client,
		Discovery: e.Cluster.Discovery,
		Owner:     target.Owner,
		Confine:   s.Watch.Confine,
		Key:       e.Keys().Hash,
		Masks:     s.Masks,
	}
}

func (e *Engine) newChecker(s Subject, target *apply.Release) *drift.Checker {
	return &drift.Checker{
		Release:    target,
		Strategies: e.Strategies,
		Keys:       e.Keys(),
		Masks:      s.Masks,
		Reporter:   s.Reporter,
		Pool:       e.Checks,
		Watch:      s.Watch.WatchDependentResources,
	}
}

// newActionTools takes copies of a reconcile's store and target.
func (e *Engine) newActionTools(s Subject, store helm.Store, target apply.Release) *action.Tools {
	yielder := &pool.Yielder{}
	store.Client = store.Client.Retrying().Yielding(yielder)
	target.Client = target.Client.Retrying().Yielding(yielder)
	// The cache is the operator's, and holds what an account may not read.
	target.Uncached = s.Watch.ServiceAccountName != ""
	extensions := e.Options.Helm
	extensions.Timeout = cmp.Or(s.Watch.Upgrade.HookTimeout, extensions.Timeout)
	return &action.Tools{
		Watch:        s.Watch,
		Recipe:       s.Recipe,
		Store:        &store,
		Helm:         &extensions,
		Release:      &target,
		Lookups:      e.newLookupReader(s, &target),
		CRDs:         &e.CRDs,
		Renderer:     e.Renderer,
		Strategies:   e.Strategies.Yielding(yielder),
		Masks:        s.Masks,
		Reporter:     s.Reporter,
		Yielder:      yielder,
		PostRenderer: e.Options.Kinds[s.Watch.GVK].PostRenderer,
	}
}

// MaskRecord masks the secret values of a record. Rendered are the objects of its manifest.
// Current is set if the record has the values that the resource gives now.
func (t *Tools) MaskRecord(record *helm.Record, rendered []*unstructured.Unstructured, resource *unstructured.Unstructured, current bool) {
	withHookSecrets := slices.Clone(rendered)
	for _, hook := range record.Output.Hooks {
		if hook.Kind == object.Secrets.Kind {
			secrets, _ := object.Parse(hook.Manifest)
			withHookSecrets = append(withHookSecrets, secrets...)
		}
	}
	name := t.Store.Owner.Release
	t.Masks.PutRendered("deployed", withHookSecrets)
	t.Values.MaskStored(record.Values, resource, current)
	t.Masks.ExemptNames(rendered, name.Name, name.Namespace)
}

// ObjectsOf returns the objects that are to stay as a record has them. Rendered are those of its manifest.
func (t *Tools) ObjectsOf(record *helm.Record, rendered []*unstructured.Unstructured) ([]inventory.Object, error) {
	objects, err := t.Release.Placer().PlaceStored(rendered, record.Data(rendered))
	return manifest.WithoutOverwritten(objects, record, t.Store.Owner.Release.Namespace), err
}
