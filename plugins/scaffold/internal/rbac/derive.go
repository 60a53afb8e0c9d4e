// Package rbac works out, with no cluster, the permissions that installing a chart takes.
package rbac

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"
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

// Input is a chart and the ways in which it will be used.
type Input struct {
	Chart *chart.Chart
	// Values are tried one by one, and each on top of those before it.
	Values []Values
	// Samples are tried one by one. One that does not render is only a warning.
	Samples []Values
	// Settings are the watch's.
	Settings recipe.Settings
	// APIVersions are added to what .Capabilities reports.
	APIVersions []string
	// UpdatesCRDs is `upgrade.crds: update`.
	UpdatesCRDs bool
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

func (d *derivation) renderAll() (required *Values, err error) {
	defaultsErr := d.add(nil)
	d.reach.hasBaseline = true
	sampled := false
	for _, sample := range d.Samples {
		err := d.add(sample.Content)
		sampled = sampled || err == nil
		if err != nil {
			d.warn("the chart does not render with the sample %s, so the role may not cover that: %v", sample.Name, err)
		}
	}
	if defaultsErr != nil && len(d.Values) == 0 && !sampled {
		return nil, fmt.Errorf("the chart does not render with its defaults, so its permissions are unknown; "+
			"give what it requires with --values: %w", defaultsErr)
	}
	// A file may only work with later ones, so its failure stands until a render includes it.
	var failures []error
	var merged map[string]any
	var names []string
	for i, values := range d.Values {
		merged, names = overlay(merged, values.Content), append(names, values.Name)
		working := &values
		if err := d.add(values.Content); err != nil {
			working, failures = nil, append(failures, fmt.Errorf("the chart does not render with %s: %w", values.Name, err))
		}
		if i > 0 && d.add(merged) == nil {
			working, failures = cmp.Or(working, &Values{Name: strings.Join(names, " and "), Content: merged}), nil
		}
		if defaultsErr != nil && required == nil {
			required = working
		}
	}
	return required, errors.Join(failures...)
}

// overlay merges as Helm merges values files: a null stays, to remove a default later.
func overlay(weak, strong map[string]any) map[string]any {
	return chartutil.MergeTables(jsonvalue.Clone(strong), jsonvalue.Clone(weak))
}

// add records what one set of values needs. It renders for two releases, to tell the names that are
// fixed from those that depend on the custom resource.
func (d *derivation) add(values map[string]any) error {
	layers, err := d.recipe.Values()
	if err != nil {
		return err
	}
	for _, layer := range layers {
		values = overlay(values, layer)
	}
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

// The namespaces of the two releases that each set of values is rendered for.
const (
	firstNamespace  = "first"
	secondNamespace = "second"
)

func (d *derivation) preview(values map[string]any, name, namespace string) (render.Preview, error) {
	return render.NewPreview(context.Background(), d.recipe, jsonvalue.Clone(values), name, namespace, d.APIVersions...)
}

func objectsOf(preview render.Preview, namespace string) []object {
	var objects []object
	// The operator never runs `helm test`.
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
