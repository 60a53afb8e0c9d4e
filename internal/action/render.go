package action

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/skeg-operator/skeg/internal/apply"
	"github.com/skeg-operator/skeg/internal/generated"
	"github.com/skeg-operator/skeg/internal/jsonvalue"
	"github.com/skeg-operator/skeg/internal/kube"
	"github.com/skeg-operator/skeg/internal/lookup"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/recipe"
	"github.com/skeg-operator/skeg/internal/release"
	"github.com/skeg-operator/skeg/internal/render"
)

// discoveryAge is how old the list of APIs may be for a render, where definitions cannot be watched.
const discoveryAge = 5 * time.Second

// rendering is how to render.
type rendering struct {
	// revision and install are what .Release tells the templates.
	revision int
	install  bool
	options  render.Options
	// replay is set to render as an earlier revision was: see [lookup.Recorder].
	replay *release.Inputs
	// deployed are the objects to put back if the chart looks them up and they are missing.
	deployed []apply.Former
	// hiddenAPIs are left out of the capabilities: see [release.Inputs.OwnAPIs].
	hiddenAPIs []string
	// regenerates is set if the generated values are to be drawn anew.
	regenerates bool
	// generated is set to repeat another render's random values.
	generated *generated.Replay
}

// replaying returns how to render as a revision with some inputs was rendered.
func replaying(noted *release.Inputs) rendering {
	return rendering{revision: noted.Revision, install: noted.Install, replay: noted, hiddenAPIs: noted.OwnAPIs}
}

// rendered is the result of one render. After a failure it has only its inputs, if those.
type rendered struct {
	output render.Output
	inputs *release.Inputs
	draws  generated.Draws
	// apis are those that the templates were told of.
	apis []string
}

// render renders the chart, and notes in the result what the render went by.
// A render for a new revision keeps the generated values that are in use.
func (a *action) render(ctx context.Context, how rendering) (render.Output, error) {
	a.rendering = true
	first, err := a.renderAt(ctx, how, false)
	a.result.Inputs = first.inputs
	if err != nil {
		return render.Output{}, err
	}
	first.inputs.Data = a.dataIn(first)
	first.inputs.OwnAPIs = slices.DeleteFunc(apisDefinedBy(a.objectsIn(first.output)), func(name string) bool { return slices.Contains(first.apis, name) })
	first.inputs.Regenerated = a.regenerated()
	if how.regenerates {
		first.inputs.Regenerated = a.regeneration()
	}
	output := first.output
	if how.replay == nil {
		output, err = a.keepGenerated(ctx, how, first)
	}
	a.rendering = err != nil
	return output, err
}

// apisDefinedBy returns the APIs that the CRDs among some objects add.
func apisDefinedBy(objects []*unstructured.Unstructured) []string {
	var names []string
	for _, o := range objects {
		names = append(names, object.APINames(o)...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// renderTwin renders again at another time, so that whatever is random or read off the clock differs.
func (a *action) renderTwin(ctx context.Context, how rendering, first []*unstructured.Unstructured) (object.Renders, error) {
	twin, err := a.renderAt(ctx, how, true)
	if is[*render.ChartError](err) {
		// Only a chart that does not survive the change of clock ends up here.
		twin, err = a.renderAt(ctx, how, false)
	}
	if err != nil {
		return object.Renders{}, err
	}
	second, err := a.parse("second render", twin.output.Manifest)
	return object.Renders{First: first, Second: second}, err
}

func (a *action) renderAt(ctx context.Context, how rendering, later bool) (rendered, error) {
	tools := a.tools
	apis, err := tools.Release.Cluster.Discovery.APIs(ctx, discoveryAge)
	if err != nil {
		return rendered{}, err
	}
	shownAPIs := slices.DeleteFunc(slices.Clone(apis.Names), func(name string) bool { return slices.Contains(how.hiddenAPIs, name) })
	recorder := &lookup.Recorder{Reader: tools.Lookups, APIs: apis, Replay: how.replay, Restore: func(ctx context.Context, ref object.Ref) ([]byte, error) {
		return a.restore(ctx, how.deployed, ref)
	}}
	abortable, cancel := apply.Abortable(ctx, a.in.Abort)
	defer cancel()
	name := tools.Store.Owner.Release
	result, err := tools.Renderer.Render(abortable, render.Request{
		Yielder: tools.Yielder, Recipe: tools.Recipe, Lookup: recorder.Answer, Suspect: a.in.Attempts.Failure.Cause == release.LimitExceeded,
		Inputs: render.Inputs{
			Values: a.in.Values, Name: name.Name, Namespace: name.Namespace, Revision: how.revision, Install: how.install, Later: later, Options: how.options,
			Capabilities: render.Capabilities{Version: apis.Version.GitVersion, Major: apis.Version.Major, Minor: apis.Version.Minor, APIs: shownAPIs},
			Replay:       how.generated,
		},
	})
	if err == nil {
		a.maskOutput(result.Output)
	}
	if err == nil && tools.PostRenderer != nil {
		result.Output, err = a.postRender(abortable, result.Output)
	}
	if !a.rendered {
		a.rendered = true
		tools.Observer.Rendered(result.Warnings)
	}
	if is[*render.ChartError](err) && recorder.Failure != nil {
		err = causedError{err.Error(), recorder.Failure}
	}
	inputs := &release.Inputs{Format: release.InputsFormat, Chart: tools.Recipe.Digest, Revision: how.revision, Install: how.install, Lookups: recorder.Lookups, PostRendererDigest: a.in.PostRendererDigest}
	a.noteCapabilities(inputs, apis, result)
	for _, version := range recorder.Unserved {
		awaitAPI(inputs, apis, version)
	}
	return rendered{output: result.Output, inputs: inputs, draws: result.Draws, apis: shownAPIs}, err
}

// maskOutput masks the Secrets among a render's objects and hooks. What cannot be parsed is reported when it is needed.
func (a *action) maskOutput(output render.Output) {
	_, _ = a.parse("manifest", output.Manifest)
	var secrets string
	for _, hook := range output.Hooks {
		if hook.Kind == object.Secrets.Kind {
			secrets += "\n---\n" + hook.Manifest
		}
	}
	_, _ = a.parse("hooks", secrets)
}

// noteCapabilities keeps as little as will do, so that an unrelated definition sets off no render.
func (a *action) noteCapabilities(inputs *release.Inputs, apis *kube.APIs, result render.Result) {
	// Values may hold templates too. They have been JSON before.
	values, _ := jsonvalue.Encode(a.in.Values)
	switch reading := max(a.tools.Recipe.Reads, recipe.ReadingOf(values)); {
	case reading == recipe.ReadsAll, result.AskedAll:
		inputs.Capabilities = apis.Digest
	case reading == recipe.ReadsByName, len(result.Asked) > 0:
		inputs.Capabilities, inputs.KubeVersion, inputs.Asked = apis.Digest, apis.Version.GitVersion, maps.Clone(result.Asked)
	}
}

// awaitAPI makes the arrival of an API a new input, which ends the back-off.
func awaitAPI(inputs *release.Inputs, apis *kube.APIs, name string) {
	if inputs.Capabilities != "" && inputs.KubeVersion == "" {
		return
	}
	if inputs.Asked == nil {
		inputs.Asked = map[string]bool{}
	}
	inputs.Capabilities, inputs.KubeVersion, inputs.Asked[name] = apis.Digest, apis.Version.GitVersion, false
}

// restore creates those of the deployed objects at an address that are missing. One that was deleted to
// let this upgrade through stays deleted, and what is returned stands in for it.
func (a *action) restore(ctx context.Context, deployed []apply.Former, at object.Ref) ([]byte, error) {
	for _, former := range deployed {
		o := former.Object
		covered := o.Ref.Group == at.Group && o.Ref.Plural == at.Plural &&
			(at.Namespace == "" || at.Namespace == o.Ref.Namespace) && (at.Name == "" || at.Name == o.Ref.Name)
		if !covered || !former.Trusted || o.Outmoded() || a.expires(o) {
			continue
		}
		live, err := a.tools.Release.Fetch(ctx, o.Ref)
		if err != nil {
			return nil, err
		}
		if live != nil {
			continue
		}
		effect := kube.Store
		if a.in.DryRun || slices.ContainsFunc(a.in.Attempts.Failure.Blockers, func(b release.Blocker) bool { return b.Ref.Key() == o.Ref.Key() }) {
			effect = kube.DryRun
		}
		created, err := a.tools.Release.Create(ctx, o, effect)
		// An object that the server refuses may be just what the upgrade is about to fix.
		if err != nil && !apierrors.IsAlreadyExists(err) && apply.RefusalOf(err) == apply.NotRefused {
			return nil, fmt.Errorf("restoring %s before the render: %w", o.Ref, err)
		}
		if created != nil && at.Name != "" {
			return created.JSON, nil
		}
	}
	return nil, nil
}
