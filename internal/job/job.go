// Package job takes the steps that [release.Plan] decides on. Each step is a file named for it.
//
// A job gets an [Input] that nobody changes, and returns a [Result]. It touches nothing that the
// resource's queue worker remembers, so it needs no lock, however long it waits for a hook.
package job

import (
	"context"
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/skeg-operator/skeg/internal/apply"
	"github.com/skeg-operator/skeg/internal/config"
	"github.com/skeg-operator/skeg/internal/drift"
	"github.com/skeg-operator/skeg/internal/helm"
	"github.com/skeg-operator/skeg/internal/kube"
	"github.com/skeg-operator/skeg/internal/lookup"
	"github.com/skeg-operator/skeg/internal/mask"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/pool"
	"github.com/skeg-operator/skeg/internal/recipe"
	"github.com/skeg-operator/skeg/internal/release"
	"github.com/skeg-operator/skeg/internal/render"
)

// Tools are what the jobs of one resource work with. None of them remembers anything of the release.
type Tools struct {
	Watch      *config.Watch
	Recipe     *recipe.Recipe
	Store      *helm.Store
	Helm       *helm.Extensions
	Release    *apply.Release
	Lookups    *lookup.Reader
	Renderer   *render.Renderer
	Strategies *drift.Strategies
	Masks      *mask.Set
	Observer   Observer
	// PostRenderer may be nil.
	PostRenderer PostRenderer
}

// Observer hears what a job does. Errors and messages may quote Secrets.
type Observer interface {
	// Rendered reports that the step has rendered the chart, with Helm's warnings.
	Rendered(warnings []string)
	// Finished reports the end of an install, upgrade, rollback or uninstall. An upgrade ends with its trial.
	Finished(step release.Step, revision int, with *recipe.Recipe, err error)
	// Note and Warn report anything else that the resource's owner should know.
	Note(reason, message string)
	Warn(reason, message string)
	// Log reports a failure that does not fail the step.
	Log(what string, err error)
}

// Input is one step, with all that it goes by.
type Input struct {
	Step release.Step
	// DryRun has the step only find out what it would do. Not every step can: see [HasDryRun].
	DryRun   bool
	Resource *unstructured.Unstructured
	// Values is nil if there are none that can be used. ValuesError then says why.
	Values      map[string]any
	ValuesError error
	// Shaping is as in [release.Inputs].
	Shaping string
	// Stamp is that of the records which the step was planned on.
	Stamp string
	// Review and Trusted are what a take-over has found of a deployed record that is not sealed.
	Review  release.Review
	Trusted map[object.Key]bool
	// Attempts are the earlier ones at this step.
	Attempts release.Attempts

	// Ceiling is the highest drift mode of any object.
	Ceiling config.Mode
	Traces  drift.Traces
	// WasDeployed is set for an uninstall if there was a deployed record until the deletion began.
	WasDeployed bool

	// Data is the watch's setting, or the zero value if it is not certain that data may be deleted.
	Data config.Data
	// Retained are the objects that have been retained from the resource so far.
	Retained []object.Ref
	// Orphaned is set for an uninstall. It reports whether the resource has been seen in an orphaning deletion.
	Orphaned func() bool
	// Checks end when the drift checks that were still running have.
	Checks []<-chan struct{}
	// Abort is closed if the resource is deleted meanwhile. It ends a render, and a wait for a hook.
	Abort <-chan struct{}
}

// Result is how a step went.
type Result struct {
	// Err may quote Secrets. Failure classifies it, but has no message yet.
	Err     error
	Failure release.Failure
	// Stale is set if the records had changed since the step was planned, and nothing was done, or if
	// the cluster was taken back under it. Neither is a failure of the step.
	Stale bool

	// Inputs is what the step's render went by, even if it failed.
	Inputs *release.Inputs
	// Parser has the documents that the step has parsed, and Written the objects that it has changed.
	Parser  object.Parser
	Written []object.Key
	// Deployed is the content of the record that it has made, and Created is as in [apply.Change] for that revision.
	Deployed string
	Created  map[object.Key]*kube.Snapshot
	// Memos are those that it was to create objects with.
	Memos map[object.Key]drift.FirstMemo
	// Stamps is as in [helm.Trail], for the step's writes.
	Stamps []string
	// Definitions is set if the step has looked at crds/.
	Definitions *apply.Definitions

	// FailedHooks has the errors of a hybrid operator's post hooks, by their indexes. It is nil unless they have run.
	FailedHooks map[int]error

	// Retained are the objects that the step has retained.
	Retained []object.Ref
	// Forecast is set by a dry run.
	Forecast Forecast

	// Review and Trusted are the findings of a take-over, and ChangedRender that of a verification.
	Review        release.Review
	Trusted       map[object.Key]bool
	ChangedRender bool
	// Removed is set once an uninstall has deleted the objects. Remaining are those that were not gone yet.
	Removed   bool
	Remaining []object.Ref
}

// job is one step under way.
type job struct {
	tools   *Tools
	in      Input
	records *helm.Records
	result  Result

	// rendering is set while a failure would be the render's, and harmless until a hook runs or an object is written.
	rendering, harmless bool
	// rendered is set once the observer has heard of a render.
	rendered bool
	// deployed holds the deployed revision's objects, once a strategy has needed them.
	deployed []apply.Former
	// hooks are the runs of hooks so far.
	hooks []*apply.Hook
}

var steps = map[release.Step]func(*job, context.Context) error{
	release.Install: (*job).install, release.Upgrade: (*job).upgrade, release.Rollback: (*job).rollback, release.Uninstall: (*job).uninstall,
	release.Accept: (*job).accept, release.Abandon: (*job).abandon,
	release.TakeOver: (*job).takeOver, release.Verify: (*job).verify, release.Define: (*job).define, release.Tidy: (*job).tidy,
	release.Protect: (*job).protect,
}

// Run takes one step.
func Run(ctx context.Context, tools *Tools, in Input) Result {
	j := &job{tools: tools, in: in, harmless: true, result: Result{Parser: object.Parser{}}}
	ctx, end := tools.Store.Client.WithFooting(ctx)
	defer end()
	kube.Rely(ctx, tools.Release.Resource, in.Resource)
	for _, check := range in.Checks {
		pool.Await(ctx, check)
	}
	var err error
	j.records, err = tools.Store.Read(ctx)
	if err == nil && j.records.Stamp != in.Stamp && in.Step != release.Uninstall {
		return Result{Stale: true}
	}
	take := steps[in.Step]
	if in.DryRun {
		take = dryRuns[in.Step]
	}
	if err == nil {
		err = j.take(ctx, take)
	}
	if errors.Is(context.Cause(ctx), kube.ErrTakenBack) {
		return Result{Stale: true}
	}
	if err != nil {
		j.result.Err, j.result.Failure = err, j.classify(err)
	}
	return j.result
}

// take runs a step on the records that have been read.
func (j *job) take(ctx context.Context, step func(*job, context.Context) error) error {
	j.records.Rely(ctx)
	tools := *j.tools
	store, trail := tools.Store.WithTrail(j.records)
	tools.Store, j.tools = store, &tools
	err := step(j, ctx)
	j.result.Stamps = trail.Stamps()
	return err
}

// parse returns the objects of a manifest, which are shared and must not be changed. An error
// about any object may quote a Secret among them, so those are masked from now on.
func (j *job) parse(origin, manifest string) ([]*unstructured.Unstructured, error) {
	documents, err := j.result.Parser.Documents(manifest)
	if err != nil {
		return nil, &apply.InvalidError{Err: fmt.Errorf("the %s: %w", origin, err)}
	}
	objects := object.ObjectsOf(documents)
	j.tools.Masks.PutRendered(origin, objects)
	return objects, nil
}
