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
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/skeg-operator/skeg/internal/jsonvalue"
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
	// Overrides beat every other value.
	Overrides map[string]any
	// APIVersions are added to what .Capabilities reports.
	APIVersions []string
	// UpdatesDefinitions is `upgrade.crds: update`.
	UpdatesDefinitions bool
}

// Result is what a chart needs.
type Result struct {
	Sections []Section
	// Watched is what the operator itself needs if a service account has the Sections.
	Watched Section
	// Warnings name what is broad, guessed or left out.
	Warnings []string
	// Required is nil if the chart renders with its defaults, else the first values that do.
	Required *Values
}

// derivation gathers permissions over several renders.
type derivation struct {
	Input
	recipe                          *recipe.Recipe
	resources                       resources
	managed, hooks, lookups, grants permissions
	// covered holds the kinds that the operator may create. Secrets are among Skeg's own needs.
	covered  map[string]bool
	warnings map[string]bool
}

// Derive returns the rules that cover the chart's defaults and every one of the values files. It
// fails if any of the files cannot be rendered, or if nothing can.
func Derive(input Input) (Result, error) {
	d := &derivation{
		Input: input, recipe: recipe.New(input.Chart, input.Chart.Name(), recipe.Settings{}), resources: resources{},
		managed: permissions{}, hooks: permissions{}, lookups: permissions{}, grants: permissions{},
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
		Warnings: slices.Sorted(maps.Keys(d.warnings)),
		Required: required,
	}, nil
}

func (d *derivation) renderAll() (required *Values, err error) {
	defaultsErr := d.add(nil)
	if defaultsErr != nil && len(d.Values) == 0 {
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
	values = overlay(values, d.Overrides)
	first, err := d.render(values, "sample", "first")
	if err != nil {
		return err
	}
	second, err := d.render(values, "other", "second")
	if err != nil {
		return err
	}
	for _, o := range first {
		d.resources.learn(o.Unstructured)
	}
	for _, o := range first {
		d.covered[o.GetKind()] = true
		gvk := o.GroupVersionKind()
		switch resource := d.resource(gvk); o.origin {
		case manifest:
			d.managed.add(rule(gvk.Group, resource, manageVerbs...))
		case crdsDir:
			d.hooks.add(rule(gvk.Group, resource, installOnceVerbs...))
			if d.UpdatesDefinitions {
				d.hooks.add(rule(gvk.Group, resource, "patch", "update"))
			}
		case hook:
			d.hooks.add(rule(gvk.Group, resource, hookVerbs...))
			if o.GetAnnotations()[release.HookOutputLogAnnotation] != "" {
				d.hooks.add(rule("", "pods", "list"))
				d.hooks.add(rule("", "pods/log", "get"))
			}
		}
	}
	return d.addGrants(first, second)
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
}

func (d *derivation) render(values map[string]any, name, namespace string) ([]object, error) {
	preview, err := render.NewPreview(context.Background(), d.recipe, jsonvalue.Clone(values), name, namespace, d.APIVersions...)
	if err != nil {
		return nil, err
	}
	var objects []object
	// The operator never runs `helm test`.
	for from, rendered := range [][]*unstructured.Unstructured{manifest: preview.Objects, hook: preview.Hooks, crdsDir: preview.Definitions} {
		for _, o := range rendered {
			objects = append(objects, object{o, origin(from)})
		}
	}
	return objects, nil
}

func (d *derivation) resource(gvk schema.GroupVersionKind) string {
	resource, certain := d.resources.of(gvk)
	if !certain {
		d.warn("%s is not built into Kubernetes or defined by the chart, so its resource name is a guess: %s", gvk.GroupKind(), resource)
	}
	return resource
}

func (d *derivation) warn(format string, args ...any) {
	d.warnings[fmt.Sprintf(format, args...)] = true
}
