package authorcmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/skeg-operator/skeg/internal/cli/project"
	"github.com/skeg-operator/skeg/internal/cli/show"
	"github.com/skeg-operator/skeg/internal/config"
	"github.com/skeg-operator/skeg/internal/crdschema"
	"github.com/skeg-operator/skeg/internal/helm"
	"github.com/skeg-operator/skeg/internal/mapping"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/policy"
	"github.com/skeg-operator/skeg/internal/render"
	"github.com/skeg-operator/skeg/internal/spelling"
	"github.com/skeg-operator/skeg/internal/values"
	"github.com/skeg-operator/skeg/internal/yamlfile"
	"github.com/skeg-operator/skeg/plugins/host"
)

// validation gathers the problems that only a render shows.
type validation struct {
	project    *project.Project
	samples    *project.Samples
	strategies project.Strategies
	problems   yamlfile.Problems
}

func (v *validation) note(at yamlfile.Position, severity yamlfile.Severity, format string, args ...any) {
	v.problems = append(v.problems, yamlfile.Problem{Position: at, Severity: severity, Cause: fmt.Sprintf(format, args...)})
}

func (v *validation) checkChart(ctx context.Context, watch *config.Watch, given []project.Sample) {
	r, blank := v.project.Recipes[watch.GVK], v.samples.Blank(watch)
	if err := r.MissingDependencies(); err != nil {
		v.note(watch.ChartPosition, yamlfile.Advice, "the chart lacks dependencies (%v); run helm dependency build", err)
	}
	v.checkExpressions(watch)
	if _, err := r.Values(); err != nil {
		v.note(watch.Position, yamlfile.Fatal, "%v", err)
		return
	}
	var objects, patchable []*unstructured.Unstructured
	anyRendered := false
	for i, sample := range append([]project.Sample{blank}, given...) {
		g := v.project.Govern(sample)
		rendered, err := v.project.Render(ctx, g, v.samples.APIVersions)
		refusals := rendered.Refusals
		if i > 0 {
			refusals = append(refusals, v.checkResource(g)...)
		}
		for _, refusal := range refusals {
			v.note(watch.Position, yamlfile.Fatal, "the operator would refuse %s: %v", show.Identify(sample.Resource), refusal)
		}
		for _, object := range rendered.Objects {
			v.checkObject(ctx, g.Watch, object)
		}
		patchable = slices.Concat(patchable, rendered.Objects, rendered.Hooks, v.unpatched(ctx, g))
		if err == nil {
			others := v.checkOtherCharts(ctx, g)
			objects = slices.Concat(objects, others)
			patchable = slices.Concat(patchable, others)
		}
		switch {
		case err == nil:
			objects, anyRendered = append(objects, rendered.Objects...), true
		case strings.Contains(err.Error(), "parse error"), strings.Contains(err.Error(), render.PatchFailure):
			v.note(watch.ChartPosition, yamlfile.Fatal, "the chart does not render: %v", err)
		case i > 0 && values.IsUnusable(err):
			v.note(watch.Position, yamlfile.Fatal, "the operator would refuse %s: %v", show.Identify(sample.Resource), err)
		case len(watch.ValuesFrom) > 0 && (i > 0 || len(given) == 0):
			v.note(watch.ChartPosition, yamlfile.Advice, "the chart does not render for %s, perhaps because valuesFrom is unknown with no cluster: %v", show.Identify(sample.Resource), err)
		case i > 0:
			v.note(watch.ChartPosition, yamlfile.Fatal, "the chart does not render for %s: %v", show.Identify(sample.Resource), err)
		case len(given) == 0:
			v.note(watch.ChartPosition, yamlfile.Advice, "the chart does not render with its defaults alone, so give a custom resource with -f to check the rules: %v", err)
		}
	}
	if !anyRendered {
		return
	}
	where := "the chart's default render"
	if len(given) > 0 {
		where += " or that of the given resources"
	}
	v.checkMatches(v.project.Overlay.Apply(watch, v.project.Overlay.All(watch)), objects, patchable, where)
}

// checkOtherCharts renders a resource with each shipped chart but its own, and returns their objects. It may have to pass through any of them.
func (v *validation) checkOtherCharts(ctx context.Context, g project.Governed) []*unstructured.Unstructured {
	var objects []*unstructured.Unstructured
	own := g.Recipe
	for _, g.Recipe = range g.Shipped {
		if g.Recipe == own {
			continue
		}
		rendered, err := v.project.Render(ctx, g, v.samples.APIVersions)
		if err != nil {
			v.note(g.Watch.ChartPosition, yamlfile.Advice, "version %s of the chart does not render for %s: %v", g.Recipe.Version, show.Identify(g.Resource), err)
		}
		for _, object := range rendered.Objects {
			v.checkObject(ctx, g.Watch, object)
		}
		objects = append(objects, rendered.Objects...)
	}
	return objects
}

// checkExpressions holds `values` and `versionFrom` to the CRD's schema. The operator cannot: to it, a misspelt field is just absent.
func (v *validation) checkExpressions(watch *config.Watch) {
	spec := v.project.Schemas[watch.GVK]
	if spec == nil {
		if len(watch.Expressions) > 0 {
			v.note(watch.Position, yamlfile.Advice, "the fields that `values` reads are not checked, since the CRD of %s was not found; give it with --crd", watch.GVK.Kind)
		}
		spec = &crdschema.Schema{XPreserveUnknownFields: new(true)}
	}
	if from := watch.VersionFrom; len(from) > 0 && from[0] == "spec" && !crdschema.HasField(*spec, from[1:]) {
		v.note(watch.Position, yamlfile.Fatal, "versionFrom is %s, and the CRD has no such field", strings.Join(from, "."))
	}
	for _, shipped := range append([]config.Watch{*watch}, watch.OlderCharts...) {
		for _, e := range shipped.Expressions {
			misfits, err := e.Misfits(mapping.Schemas(*spec))
			if err != nil {
				misfits = append(misfits, err.Error())
			}
			for _, misfit := range misfits {
				v.note(e.Position, yamlfile.Fatal, "${%s} does not fit the CRD's schema: %s", e.Expression, misfit)
			}
		}
	}
}

// checkResource returns what the operator would refuse of a resource before any render. It warns of annotations that have no effect.
func (v *validation) checkResource(g project.Governed) []error {
	options := v.project.Options()
	effective := policy.None().Over(&policy.Config{Watch: g.Watch, Latest: g.Recipe}).Effective(g.Resource, &options, time.Now())
	for _, ignored := range effective.Ignored {
		v.note(g.Watch.Position, yamlfile.Advice, "%s: %s", show.Identify(g.Resource), ignored)
	}
	_, sourceErr := values.SourcesOf(g.Resource, g.Watch.ValuesFrom, g.Resource.GetNamespace())
	refusals := []error{helm.CheckName(g.Resource.GetName()), sourceErr, effective.Err, g.Fault}
	return slices.DeleteFunc(refusals, func(err error) bool { return err == nil })
}

// unpatched returns what is rendered before the patches, since one of those may delete or rename what it matches.
func (v *validation) unpatched(ctx context.Context, g project.Governed) []*unstructured.Unstructured {
	settings := g.Recipe.Settings()
	if len(settings.Patches) == 0 {
		return nil
	}
	settings.Patches = nil
	g.Recipe = g.Recipe.With(settings)
	// The render with the patches says what is wrong.
	rendered, _ := v.project.Render(ctx, g, v.samples.APIVersions)
	return slices.Concat(rendered.Objects, rendered.Hooks)
}

// checkMatches warns of whatever applies to none of the rendered objects.
func (v *validation) checkMatches(watch *config.Watch, objects, patchable []*unstructured.Unstructured, where string) {
	check := func(at yamlfile.Position, what string, match config.Match, among []*unstructured.Unstructured) {
		if !slices.ContainsFunc(among, match.Matches) && !match.IsEverything() {
			v.note(at, yamlfile.Advice, "this %s matches nothing in %s%s", what, where, matchAdvice(match, among))
		}
	}
	for _, rule := range watch.Drift.Rules {
		check(rule.Position, "rule", rule.Match, objects)
	}
	for _, rule := range watch.Health {
		check(rule.Position, "health rule", rule.Match, objects)
	}
	for _, output := range watch.Outputs {
		check(output.Position, "output", output.Match, objects)
	}
	for _, patch := range watch.Patches {
		// It has been read from a valid selector.
		match, _ := patch.Match()
		check(patch.Position, "patch", match, patchable)
	}
	v.checkIgnores(watch, objects)
}

// checkIgnores warns of a path that can match a field of none of the objects that it is for.
func (v *validation) checkIgnores(watch *config.Watch, objects []*unstructured.Unstructured) {
	type use struct {
		origin config.Origin
		path   string
	}
	matches, advice := map[use]bool{}, map[use]string{}
	for _, o := range objects {
		// A bad annotation has been reported.
		explained, _ := watch.Drift.Explain(o)
		for _, ignore := range slices.DeleteFunc(explained.Ignore, func(ignore config.Setting[object.Ignore]) bool { return ignore.Value.Path == nil }) {
			u := use{ignore.Origin, ignore.Value.Path.String()}
			can, nearest := canMatch(ignore.Value.Path, o)
			matches[u] = matches[u] || can
			if nearest != "" {
				advice[u] = fmt.Sprintf("; did you mean %q?", nearest)
			}
		}
	}
	for u, can := range matches {
		if !can {
			v.note(cmp.Or(u.origin.Position, watch.ChartPosition), yamlfile.Advice, "the ignored path %s can match no field of the objects that it is for%s", u.path, advice[u])
		}
	}
}

func (v *validation) checkObject(ctx context.Context, watch *config.Watch, object *unstructured.Unstructured) {
	name := object.GetKind() + "/" + object.GetName()
	for _, misspelt := range config.MisspeltAnnotations(object) {
		v.note(watch.ChartPosition, yamlfile.Unread, "%s: %s", name, misspelt)
	}
	explained, err := watch.Drift.Explain(object)
	if err != nil {
		for fault := range strings.SplitSeq(err.Error(), "\n") {
			v.note(watch.ChartPosition, yamlfile.Fatal, "%s: %s", name, fault)
		}
	}
	_, err = v.strategies.Describe(ctx, explained.Strategy.Value, nil)
	if errors.Is(err, host.ErrNotFound) {
		// A name that the file gives has been reported where it stands.
		if annotation := explained.Strategy.Origin.Annotation; annotation != "" {
			v.note(watch.ChartPosition, yamlfile.Fatal, "%s: annotation %s: %v", name, annotation, err)
		}
		return
	}
	at := explained.Options.Origin.Position
	if at.Line == 0 && explained.Strategy.Origin.Annotation != "" {
		at = watch.ChartPosition
	} else if at.Line == 0 || slices.ContainsFunc(v.problems, func(p yamlfile.Problem) bool { return p.Position == at }) {
		return
	}
	_, err = v.strategies.Describe(ctx, explained.Strategy.Value, explained.Options.Value)
	if err != nil {
		v.note(at, yamlfile.Fatal, "%s: %v", name, err)
	}
}

// matchAdvice names what comes closest to a rule that matches nothing.
func matchAdvice(match config.Match, objects []*unstructured.Unstructured) string {
	const most = 5
	ofKind := config.Match{Group: "*", Kind: match.Kind, Name: "*", Namespace: "*", Selector: labels.Everything()}
	var kinds, near []string
	for _, object := range objects {
		kinds = append(kinds, object.GetKind())
		if ofKind.Matches(object) {
			near = append(near, fmt.Sprintf("%s (%s)", show.Identify(object), object.GetAPIVersion()))
		}
	}
	if len(near) > most {
		near = append(near[:most], "more")
	}
	if len(near) > 0 {
		return "; it has " + strings.Join(near, ", ")
	}
	if nearest := spelling.Nearest(match.Kind, kinds); nearest != "" {
		return fmt.Sprintf("; did you mean the kind %q?", nearest)
	}
	return ""
}
