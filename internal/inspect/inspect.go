// Package inspect is behind `skeg diff` and `skeg plan`. It looks at releases with the operator's own planner
// and drift checks, but with no operator, and stores nothing in the cluster: its only writes are dry runs.
package inspect

import (
	"context"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"

	"github.com/skeg-operator/skeg/internal/config"
	"github.com/skeg-operator/skeg/internal/drift"
	"github.com/skeg-operator/skeg/internal/engine"
	"github.com/skeg-operator/skeg/internal/fleet"
	"github.com/skeg-operator/skeg/internal/hashkey"
	"github.com/skeg-operator/skeg/internal/helm"
	"github.com/skeg-operator/skeg/internal/history"
	"github.com/skeg-operator/skeg/internal/inventory"
	"github.com/skeg-operator/skeg/internal/lookup"
	"github.com/skeg-operator/skeg/internal/mask"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/policy"
	"github.com/skeg-operator/skeg/internal/recipe"
	"github.com/skeg-operator/skeg/internal/recipestore"
	"github.com/skeg-operator/skeg/internal/release"
	"github.com/skeg-operator/skeg/internal/retained"
	"github.com/skeg-operator/skeg/internal/status"
)

// Inspector looks at releases. It is safe for concurrent use.
type Inspector struct {
	engine *engine.Engine
	kinds  map[schema.GroupVersionKind]*policy.KindConfig
	kept   map[schema.GroupVersionKind]*recipestore.Store
}

// New returns an inspector for some watches under a policy. It makes a request only if the
// options name the operator's namespace, to read the hash key and the list of kept recipes.
func New(ctx context.Context, access *rest.Config, watches []config.Watch, book recipe.Book, overlay *config.Overlay, options engine.Options) (*Inspector, error) {
	if options.Helm.Annotations == nil {
		options.Helm.Annotations = helm.StockAnnotations{}
	}
	e, err := engine.NewReadOnly(access, book, options)
	if err != nil {
		return nil, err
	}
	e.Keys = sync.OnceValue(hashkey.Unknown)
	i := &Inspector{engine: e, kinds: map[schema.GroupVersionKind]*policy.KindConfig{}, kept: map[schema.GroupVersionKind]*recipestore.Store{}}
	for _, watch := range watches {
		i.kinds[watch.GVK] = policy.Policy{Overlay: overlay}.Over(&policy.Config{Watch: &watch, Latest: book[watch.GVK]})
	}
	if options.OperatorNamespace != "" {
		if err := i.readKept(ctx); err != nil {
			e.Close()
			return nil, err
		}
	}
	return i, nil
}

func (i *Inspector) readKept(ctx context.Context) error {
	keys, err := i.engine.KeyStore().Read(ctx)
	if err != nil {
		return err
	}
	i.engine.Keys = func() hashkey.Keys { return keys }
	for gvk, kind := range i.kinds {
		secrets := i.engine.RecipeSecrets(kind.Own.Watch)
		secrets.Operator = recipestore.AnyOperator
		i.kept[gvk] = recipestore.New(secrets)
		if err := i.kept[gvk].Load(ctx); err != nil {
			return err
		}
	}
	return nil
}

// Close ends the strategy programs.
func (i *Inspector) Close() {
	i.engine.Close()
}

func (i *Inspector) refOf(resource *unstructured.Unstructured) (object.Ref, error) {
	served, err := i.engine.Cluster.Discovery.Resource(resource.GroupVersionKind())
	ref := object.Ref{Resource: served, Name: resource.GetName()}
	if served.Namespaced {
		ref.Namespace = resource.GetNamespace()
	}
	return ref, err
}

// view is one release as an inspector has found it.
type view struct {
	resource           *unstructured.Unstructured
	effective          policy.Effective
	way                fleet.Itinerary
	target             fleet.Target
	tools              *engine.Tools
	records            *helm.Records
	postRendererDigest string
}

// view leaves any rollout and any window aside: it asks where the release is going, and not when.
func (i *Inspector) view(ctx context.Context, watch *config.Watch, resource *unstructured.Unstructured, masks *mask.Set) (*view, error) {
	ref, err := i.refOf(resource)
	if err != nil {
		return nil, err
	}
	options := &i.engine.Options
	v := &view{
		resource:           resource,
		effective:          i.kinds[watch.GVK].Effective(resource, options, time.Now()),
		postRendererDigest: options.Kinds[watch.GVK].PostRendererDigest(resource),
	}
	readWith := func(r *recipe.Recipe) (err error) {
		v.tools, err = i.engine.NewTools(ctx, engine.Subject{Watch: v.effective.Watch, Recipe: r, Ref: ref, Resource: resource, Masks: masks, Reporter: silent{}})
		if err == nil {
			v.records, err = v.tools.Store.Read(ctx)
		}
		if err == nil {
			masks.Put("records", v.records.Masked())
		}
		return err
	}
	latest := v.effective.Latest
	if err := readWith(latest); err != nil {
		return nil, err
	}
	choice := fleet.Choice{
		Kept:      i.kept[watch.GVK],
		Effective: v.effective,
		Origin:    fleet.OriginOf(v.records.Deployed, latest),
		Stored:    status.Of(resource).KnownVersions(),
	}
	if choice.Origin != nil {
		// Whatever comes of the health gate, the next upgrade starts from what is running.
		choice.Origin.AtGate = false
	} else if v.effective.HasUpgradePaths() {
		if choice.RetainedAt, err = retained.ChartVersion(ctx, v.tools.Release.Client, v.tools.Release.Owner); err != nil {
			return nil, err
		}
	}
	if v.way, err = fleet.Plan(ctx, choice); err == nil {
		v.target, err = fleet.Choose(ctx, choice, v.way)
	}
	if err == nil && v.target.Recipe != latest {
		err = readWith(v.target.Recipe)
	}
	return v, err
}

// deployedObjects also masks the revision's secret values. Current is set if it has the values that the resource gives now.
func (v *view) deployedObjects(current bool) ([]inventory.Object, error) {
	documents, err := object.Documents(v.records.Deployed.Output.Manifest)
	if err != nil {
		return nil, err
	}
	rendered := object.ObjectsOf(documents)
	v.tools.MaskRecord(v.records.Deployed, rendered, v.resource, current)
	return v.tools.ObjectsOf(v.records.Deployed, rendered)
}

// lookupChange tells whether lookups and capabilities have changed since the deployed revision was rendered.
func (v *view) lookupChange(ctx context.Context) (release.LookupChange, error) {
	inputs := v.records.Deployed.Revision.Inputs
	follower := lookup.NewFollower(v.tools.Lookups, nil, v.target.Recipe.Mentions, func() {})
	_, err := follower.Refresh(ctx, time.Now(), nil, inputs)
	if follower.Changed(inputs) || inputs != nil && inputs.PostRendererDigest != v.postRendererDigest {
		return release.Changed, err
	}
	return release.Unchanged, err
}

// silent hears the checks and the dry runs of an inspection.
type silent struct{}

func (silent) Busy(int)                                          {}
func (silent) Checked(string, string)                            {}
func (silent) Corrected(drift.Finding)                           {}
func (silent) Found(drift.Finding)                               {}
func (silent) Tolerated(drift.Tolerance)                         {}
func (silent) Warned(object.Ref, string)                         {}
func (silent) Answered(drift.Answer)                             {}
func (silent) Undoing(history.Edit)                              {}
func (silent) Undone(history.Edit)                               {}
func (silent) Rendered([]string)                                 {}
func (silent) Finished(release.Step, int, *recipe.Recipe, error) {}
func (silent) Note(string, string)                               {}
func (silent) Warn(string, string)                               {}
func (silent) Log(string, error)                                 {}
