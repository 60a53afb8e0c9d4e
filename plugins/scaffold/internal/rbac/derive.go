// Package rbac works out, with no cluster, the permissions that installing a chart takes.
package rbac

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/release"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/skeg-operator/skeg/internal/jsonvalue"
	kubeobject "github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/recipe"
	"github.com/skeg-operator/skeg/internal/render"
)

// Values is a values file.
type Values struct {
	Name    string
	Content map[string]any
}

// Sample is a resource, with its CRD's defaults.
type Sample struct {
	Name     string
	Resource *unstructured.Unstructured
}

// Input is a chart and the ways in which it will be used.
type Input struct {
	Chart *chart.Chart
	// Values are tried one by one, and each on top of those before it.
	Values []Values
	// Samples are tried one by one. One that does not render is only a warning.
	Samples []Sample
	// Older are the recipes of the watch's olderCharts. They are rendered in the same ways.
	Older []*recipe.Recipe
	// Settings are the watch's.
	Settings recipe.Settings
	// APIVersions are added to what .Capabilities reports.
	APIVersions []string
	// UpdatesCRDs is `upgrade.crds: update`.
	UpdatesCRDs bool
	// RunsTests is `upgrade.test`.
	RunsTests bool
}

// Result is what a chart needs.
type Result struct {
	Sections []Section
	// Images are all that the renders name, sorted.
	Images []string
	// Watched is what the operator itself needs if a service account has the Sections.
	Watched Section
	// Storage is what the operator itself needs for the chart's claims, in the whole cluster.
	Storage Section
	// Warnings name what is broad, guessed or left out.
	Warnings []string
	// Required is nil if the chart renders with its defaults, else the first values that do.
	Required *Values

	// Reach is how far the renders go beyond the release's namespace.
	Reach Reach

	wide permissions
}

// derivation gathers permissions over several renders.
type derivation struct {
	Input
	// recipe is the one that is being rendered.
	recipe                          *recipe.Recipe
	resources                       resources
	managed, hooks, lookups, grants permissions
	// wide holds those of all these that reach beyond the release's namespace.
	wide          permissions
	clusterScoped map[schema.GroupKind]bool
	images        map[string]bool
	// covered holds the kinds that the operator may create. Secrets are among Skeg's own needs.
	covered   map[string]bool
	warnings  map[string]bool
	reach     reachFinder
	hasClaims bool
}

// Derive returns the rules that cover the chart's defaults and every one of the values files. It
// fails if any of the files cannot be rendered, or if nothing can.
func Derive(input Input) (Result, error) {
	d := &derivation{
		Input: input, recipe: recipe.New(input.Chart, input.Chart.Name(), input.Settings), resources: resources{},
		managed: permissions{}, hooks: permissions{}, lookups: permissions{}, grants: permissions{},
		wide: permissions{}, clusterScoped: map[schema.GroupKind]bool{}, images: map[string]bool{},
		covered: map[string]bool{"Secret": true}, warnings: map[string]bool{},
	}
	required, err := d.renderAll()
	if err != nil {
		return Result{}, err
	}
	for _, older := range input.Older {
		d.recipe = older
		if _, err := d.renderAll(); err != nil {
			d.warn("the role may not cover version %s: %v", older.Version, err)
		}
	}
	d.scanTemplates()
	granted := permissions{}
	return Result{
		Sections: []Section{
			{"The chart's objects.", d.managed.beyond(granted).rules()},
			{"Its hooks and crds/.", d.hooks.beyond(granted).rules()},
			{"What its templates look up.", d.lookups.beyond(granted).rules()},
			{"What its roles and bindings grant: Kubernetes lets nobody hand out what they do not hold.", d.grants.beyond(granted).rules()},
		},
		Watched:  Section{"Watches of the chart's objects, and of what it looks up.", watchesOf(d.managed, d.lookups).rules()},
		Storage:  d.storage(),
		Warnings: slices.Sorted(maps.Keys(d.warnings)),
		Images:   slices.Sorted(maps.Keys(d.images)),
		Required: required,
		Reach:    d.reach.Reach,
		wide:     d.wide,
	}, nil
}

func (d *derivation) storage() Section {
	section := Section{Reason: "Storage classes: whether a claim can grow, or waits for its first consumer."}
	if d.hasClaims {
		section.Rules = []rbacv1.PolicyRule{rule(kubeobject.StorageClasses.Group, kubeobject.StorageClasses.Plural, readVerbs...)}
	}
	return section
}

// add records what one set of values needs. It renders for two releases, to tell the names that are
// fixed from those that depend on the custom resource.
func (d *derivation) add(values source) error {
	preview, err := d.preview(values, "sample", firstNamespace)
	if err != nil {
		return err
	}
	other, err := d.preview(values, "other", secondNamespace)
	if err != nil {
		return err
	}
	for _, namespace := range d.reach.add(preview, other) {
		d.warn("the values put objects into a namespace that depends on the release, such as %s: list a pattern for it under allowNamespaces in watches.yaml", namespace)
	}
	first, second := objectsOf(preview, firstNamespace), objectsOf(other, secondNamespace)
	for _, o := range first {
		d.resources.learn(o.Unstructured)
		if kind, defines := kubeobject.Defines(o.Unstructured); defines {
			d.clusterScoped[kind] = jsonvalue.Map(o.Object, "spec")["scope"] == "Cluster"
		}
	}
	for _, o := range first {
		d.addObject(o)
	}
	isLocal := func(o object) bool { return !d.isWide(o) }
	return errors.Join(
		d.addGrants(d.grants, first, second),
		d.addGrants(d.wide, slices.DeleteFunc(slices.Clone(first), isLocal), slices.DeleteFunc(slices.Clone(second), isLocal)),
	)
}

func (d *derivation) addObject(o object) {
	d.covered[o.GetKind()] = true
	if o.origin != crdsDir {
		kubeobject.ReplaceImages(o.Object, func(image string) string {
			d.images[image] = true
			return image
		})
	}
	need := func(section permissions, r rbacv1.PolicyRule) {
		section.add(r)
		if d.isWide(o) {
			d.wide.add(r)
		}
	}
	d.reach.LeavesNamespace = d.reach.LeavesNamespace || d.isWide(o) || o.origin == crdsDir
	gvk := o.GroupVersionKind()
	if len(kubeobject.ClaimsOf(o.Unstructured).Templates) > 0 {
		need(d.managed, rule("", kubeobject.Claims.Plural, setClaimVerbs...))
	}
	if gvk.GroupKind() == kubeobject.StatefulSets.GroupKind() && o.origin == manifest {
		need(d.managed, rule("", kubeobject.Pods.Plural, setPodVerbs...))
	}
	d.hasClaims = d.hasClaims || kubeobject.HasClaims(o.Unstructured)
	switch resource := d.resource(gvk); o.origin {
	case manifest:
		need(d.managed, rule(gvk.Group, resource, manageVerbs...))
	case crdsDir:
		need(d.hooks, rule(gvk.Group, resource, installOnceVerbs...))
		if d.UpdatesCRDs {
			need(d.hooks, rule(gvk.Group, resource, "patch", "update"))
		}
	case hook:
		need(d.hooks, rule(gvk.Group, resource, hookVerbs...))
		if kubeobject.IsData(gvk.GroupKind()) || kubeobject.IsSecret(o.Object) || kubeobject.IsKept(o.Unstructured) {
			need(d.hooks, rule(gvk.Group, resource, reuseVerbs...))
		}
		if o.GetAnnotations()[release.HookOutputLogAnnotation] != "" {
			need(d.hooks, rule("", "pods", "list"))
			need(d.hooks, rule("", "pods/log", "get"))
		}
	}
}

type origin int

const (
	manifest origin = iota
	hook
	crdsDir
)

type object struct {
	*unstructured.Unstructured
	origin origin
	// elsewhere is set if it names another namespace than its release's.
	elsewhere bool
}

func objectsOf(preview render.Preview, namespace string) []object {
	var objects []object
	for from, rendered := range [][]*unstructured.Unstructured{manifest: preview.Objects, hook: preview.Hooks, crdsDir: preview.CRDs} {
		for _, o := range rendered {
			objects = append(objects, object{o, origin(from), cmp.Or(o.GetNamespace(), namespace) != namespace})
		}
	}
	return objects
}

func (d *derivation) resource(gvk schema.GroupVersionKind) string {
	resource, certain := d.resources.of(gvk)
	if !certain {
		d.warn("%s is not built into Kubernetes or defined by the chart, so its resource name is a guess: %s, and so is whether it has namespaces", gvk.GroupKind(), resource)
	}
	return resource
}

func (d *derivation) warn(format string, args ...any) {
	d.warnings[fmt.Sprintf(format, args...)] = true
}
