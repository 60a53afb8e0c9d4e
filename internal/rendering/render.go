// Package rendering renders a release against its cluster. Package render only executes templates. This one gives them
// capabilities and lookups, runs the post-renderer, keeps the generated values that are in use, and notes what the
// render went by. Start at [Renderer.Render].
package rendering

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/skeg-operator/skeg/internal/apply"
	"github.com/skeg-operator/skeg/internal/apply/waiting"
	"github.com/skeg-operator/skeg/internal/baseline"
	"github.com/skeg-operator/skeg/internal/generated"
	"github.com/skeg-operator/skeg/internal/helm"
	"github.com/skeg-operator/skeg/internal/jsonvalue"
	"github.com/skeg-operator/skeg/internal/kube"
	"github.com/skeg-operator/skeg/internal/lookup"
	"github.com/skeg-operator/skeg/internal/manifest"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/pool"
	"github.com/skeg-operator/skeg/internal/recipe"
	"github.com/skeg-operator/skeg/internal/release"
	"github.com/skeg-operator/skeg/internal/render"
)

// discoveryAge is how old the list of APIs may be for a render, where CRDs cannot be watched.
const discoveryAge = 5 * time.Second

// Renderer renders a release for one action. One goroutine owns it.
type Renderer struct {
	// Engine executes the templates, in a child process.
	Engine    *render.Renderer
	Recipe    *recipe.Recipe
	Release   *apply.Release
	Lookups   *lookup.Reader
	Manifests *manifest.Reader
	Yielder   *pool.Yielder
	// PostRenderer may be nil.
	PostRenderer PostRenderer
	// OnFirstRender is called once, with Helm's warnings.
	OnFirstRender func(warnings []string)
	// Abort ends a render when it is closed.
	Abort <-chan struct{}
	// Namespaces is nil if the release may use any namespace. The renderer adds to it what it finds out.
	Namespaces *baseline.Namespaces
	Subject

	// reported is set once OnFirstRender has been called.
	reported bool
	// knownBaseline is nil until it is needed.
	knownBaseline *rendered
}

// Subject is the release that is rendered, as it stands.
type Subject struct {
	Name     types.NamespacedName
	Resource *unstructured.Unstructured
	Values   map[string]any
	Records  *helm.Records
	// PostRendererDigest covers all that a post-renderer sees. It is noted in the render's inputs.
	PostRendererDigest string
	// HasRetainedClaims is set if a claim or a volume has been retained from the resource.
	HasRetainedClaims bool
	// HasExceededLimits is set if the last attempt has ended in a render that took too much time or memory.
	HasExceededLimits bool
}

// Options say how to render.
type Options struct {
	// Revision and Install are what .Release tells the templates.
	Revision int
	Install  bool
	// Helm holds the settings of Helm's own that bear on a render.
	Helm render.Options
	// Restore, if set, is called before each lookup, to put back the missing objects of the release that it would find.
	// It may return the JSON of an object that stands in for the one at the address.
	Restore func(context.Context, object.Ref) ([]byte, error)
	// HiddenAPIs are left out of the capabilities. They are those that the revision's own CRDs add.
	HiddenAPIs []string
	// ComparesHooks has [Renderer.Compare] and [Renderer.RenderTwin] take the objects of hooks along with those of the manifest.
	ComparesHooks bool
	// Regenerates is set if the generated values are to be drawn anew.
	Regenerates bool

	// replay holds the inputs of an earlier revision, to render as that was rendered.
	replay *release.Inputs
	// keepNulls is as in [render.Inputs].
	keepNulls bool
	// generated is set to repeat another render's random values.
	generated *generated.Replay
}

// Replaying returns how to render as a revision with some inputs was rendered.
func Replaying(noted *release.Inputs) Options {
	return Options{
		Revision:   noted.Revision,
		Install:    noted.Install,
		HiddenAPIs: noted.OwnAPIs,
		replay:     noted,
	}
}

// rendered is the result of one render. After a failure it has only its inputs, if those.
type rendered struct {
	output render.Output
	inputs *release.Inputs
	draws  generated.Draws
	// apis are those that the templates were told of.
	apis []string
}

// Render renders the chart, and returns what the render went by, if possible also after a failure.
// A render for a new revision keeps the generated values that are in use.
func (r *Renderer) Render(ctx context.Context, how Options) (render.Output, *release.Inputs, error) {
	first, err := r.renderAt(ctx, how, false)
	inputs := first.inputs
	if err != nil {
		return render.Output{}, inputs, err
	}
	inputs.Data = r.dataIn(first)
	defined := APIsDefinedBy(r.Manifests.ObjectsIn(first.output))
	inputs.OwnAPIs = slices.DeleteFunc(defined, func(name string) bool { return slices.Contains(first.apis, name) })
	inputs.Regenerated = regenerated(r.Records.Deployed, Regeneration(r.Resource), how.Regenerates)
	output := first.output
	if how.replay == nil {
		output, err = r.keepGenerated(ctx, how, first)
	}
	if err == nil {
		inputs.AnnotationsFromValues, err = r.annotationsFromValues(ctx, how, output)
	}
	return output, inputs, err
}

// RenderTwin renders again at another time, so that whatever is random or read off the clock differs.
func (r *Renderer) RenderTwin(ctx context.Context, how Options, first []*unstructured.Unstructured) (object.Renders, error) {
	twin, err := r.renderAt(ctx, how, true)
	if isChartError(err) {
		// Only a chart that does not survive the change of clock ends up here.
		twin, err = r.renderAt(ctx, how, false)
	}
	if err != nil {
		return object.Renders{}, err
	}
	second, err := r.objectsToCompare(how, "second render", twin.output)
	return object.Renders{First: first, Second: second}, err
}

// renderOnce renders once. Later moves the clock that the templates see.
func (r *Renderer) renderOnce(ctx context.Context, how Options, later bool) (rendered, error) {
	apis, err := r.APIs(ctx)
	if err != nil {
		return rendered{}, err
	}
	shownAPIs := slices.DeleteFunc(slices.Clone(apis.Names), func(name string) bool { return slices.Contains(how.HiddenAPIs, name) })
	recorder := &lookup.Recorder{
		Reader:  r.Lookups,
		APIs:    apis,
		Replay:  how.replay,
		Restore: how.Restore,
		Check:   func(ctx context.Context, ref object.Ref) error { return r.checkLookup(ctx, ref, apis) },
	}
	abortable, cancel := waiting.Abortable(ctx, r.Abort)
	defer cancel()
	result, err := r.Engine.Render(abortable, render.Request{
		Yielder: r.Yielder,
		Recipe:  r.Recipe,
		Lookup:  recorder.Answer,
		Suspect: r.HasExceededLimits,
		Inputs: render.Inputs{
			Values:    r.Values,
			Name:      r.Name.Name,
			Namespace: r.Name.Namespace,
			Revision:  how.Revision,
			Install:   how.Install,
			Later:     later,
			KeepNulls: how.keepNulls,
			Options:   how.Helm,
			Replay:    how.generated,
			Capabilities: render.Capabilities{
				Version: apis.Version.GitVersion,
				Major:   apis.Version.Major,
				Minor:   apis.Version.Minor,
				APIs:    shownAPIs,
			},
		},
	})
	if err == nil {
		r.Manifests.Mask(result.Output)
	}
	if err == nil && r.PostRenderer != nil {
		result.Output, err = r.postRender(abortable, result.Output)
	}
	if !r.reported {
		r.reported = true
		r.OnFirstRender(result.Warnings)
	}
	if isChartError(err) && recorder.Failure != nil {
		err = causedError{err.Error(), recorder.Failure}
	}
	inputs := &release.Inputs{
		Format:             release.InputsFormat,
		Chart:              r.Recipe.Digest,
		ChartFiles:         r.Recipe.ChartDigest,
		Helm:               r.Recipe.Settings().Helm,
		Revision:           how.Revision,
		Install:            how.Install,
		Lookups:            recorder.Lookups,
		PostRendererDigest: r.PostRendererDigest,
	}
	// Values may hold templates too. They have been JSON before, so they can be encoded.
	values, _ := jsonvalue.Encode(r.Values)
	reading := max(r.Recipe.Reads, recipe.ReadingOf(values))
	if recorder.MissedKind {
		reading = recipe.ReadsAll
	}
	noteCapabilities(inputs, apis, reading, result)
	if group := unansweredGroup(inputs, apis, r.Recipe.Mentions); group != "" {
		err = fmt.Errorf("the chart asks about the kinds of %s: %w", group, kube.ErrUnreachable)
	}
	for _, version := range recorder.Unserved {
		AwaitAPI(inputs, apis, version)
	}
	return rendered{output: result.Output, inputs: inputs, draws: result.Draws, apis: shownAPIs}, err
}

// APIs returns what the cluster serves, as a render would see it now.
func (r *Renderer) APIs(ctx context.Context) (*kube.APIs, error) {
	return r.Release.Cluster.Discovery.APIs(ctx, discoveryAge)
}

// causedError has the message of one error, and the type of another.
type causedError struct {
	message string
	cause   error
}

func (e causedError) Error() string { return e.message }
func (e causedError) Unwrap() error { return e.cause }

func isChartError(err error) bool {
	_, found := errors.AsType[*render.ChartError](err)
	return found
}
