// Package action takes the steps that [release.Plan] decides on. Each step is a file named for it.
//
// An action gets a [Request] that nobody changes, and returns a [Result]. It touches nothing that the
// resource's queue worker remembers, so it needs no lock, however long it waits for a hook.
//
// Package rendering renders for it, and package manifest reads the objects of its records.
package action

import (
	"context"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/skeg-operator/skeg/internal/apply"
	"github.com/skeg-operator/skeg/internal/apply/waiting"
	"github.com/skeg-operator/skeg/internal/baseline"
	"github.com/skeg-operator/skeg/internal/config"
	"github.com/skeg-operator/skeg/internal/crds"
	"github.com/skeg-operator/skeg/internal/dataguard"
	"github.com/skeg-operator/skeg/internal/drift"
	"github.com/skeg-operator/skeg/internal/helm"
	"github.com/skeg-operator/skeg/internal/kube"
	"github.com/skeg-operator/skeg/internal/lookup"
	"github.com/skeg-operator/skeg/internal/manifest"
	"github.com/skeg-operator/skeg/internal/mask"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/phase"
	"github.com/skeg-operator/skeg/internal/pool"
	"github.com/skeg-operator/skeg/internal/recipe"
	"github.com/skeg-operator/skeg/internal/release"
	"github.com/skeg-operator/skeg/internal/render"
	"github.com/skeg-operator/skeg/internal/rendering"
)

// Tools are what the actions of one resource work with. None of them remembers anything of the release.
type Tools struct {
	Watch      *config.Watch
	Recipe     *recipe.Recipe
	Store      *helm.Store
	Helm       *helm.Extensions
	Release    *apply.Release
	Lookups    *lookup.Reader
	CRDs       *crds.Cache
	Renderer   *render.Renderer
	Strategies *drift.Strategies
	Masks      *mask.Set
	Reporter   Reporter
	// Yielder releases the running action's permit.
	Yielder *pool.Yielder
	// PostRenderer may be nil.
	PostRenderer rendering.PostRenderer
}

// Reporter hears what an action does. Errors and messages may quote Secrets.
type Reporter interface {
	// Rendered reports that the step has rendered the chart, with Helm's warnings.
	Rendered(warnings []string)
	// Finished reports the end of an install, upgrade, rollback or uninstall. An upgrade ends with its health gate.
	Finished(step release.Step, revision int, with *recipe.Recipe, err error)
	// Note and Warn report anything else that the resource's owner should know.
	Note(reason, message string)
	Warn(reason, message string)
	// Log reports a failure that does not fail the step.
	Log(what string, err error)
}

// Request is one step, with all that it goes by.
type Request struct {
	Step release.Step
	// DryRun has the step only find out what it would do. Not every step can: see [HasDryRun].
	DryRun   bool
	Resource *unstructured.Unstructured
	// Values is nil if there are none that can be used. ValuesError then says why.
	Values      map[string]any
	ValuesError error
	// PostRendererDigest covers all that a post-renderer sees. When it changes, the chart is rendered again.
	PostRendererDigest string
	// ResourceVersions joins those of the records that the step was planned on.
	ResourceVersions string
	// Review and Trusted are what a take-over has found of a deployed record that is not sealed.
	Review  release.Review
	Trusted map[object.Key]bool
	// Attempts are the earlier ones at this step.
	Attempts release.Attempts

	// Ceiling is the highest drift mode of any object.
	Ceiling config.Mode
	Traces  drift.Traces
	// ReportedManifest is the last manifest in the resource's status. With the records lost, it is the
	// only list of the release's objects. Its content is masked, so it serves only to find them.
	ReportedManifest string
	// WasDeployed is set for an uninstall if there was a deployed record until the deletion began.
	WasDeployed bool

	// Data is the watch's setting, or the zero value if it is not certain that data may be deleted.
	Data config.Data
	// Retained are the objects that have been retained from the resource so far.
	Retained []object.Ref
	// Unhealthy are the deployed objects that are not healthy. They are given only if a health gate follows the step.
	Unhealthy []object.Key
	// Orphaned is set for an uninstall. It reports whether the resource has been seen in an orphaning deletion.
	Orphaned func() bool
	// Checks end when the drift checks that were still running have.
	Checks []<-chan struct{}
	// Abort is closed if the resource is deleted meanwhile. It ends a render, and a wait for a hook.
	Abort <-chan struct{}
	// Interruption, if set, is asked before each write of an object. If it gives an error, the step stops where it is.
	Interruption func() error
}

// Result is how a step went.
type Result struct {
	// Err may quote Secrets. Failure classifies it, but has no message yet.
	Err     error
	Failure release.Failure
	// Stale is set if the records had changed since the step was planned, and nothing was done. That is no failure.
	Stale bool

	// Inputs is what the step's render went by, even if it failed.
	Inputs *release.Inputs
	// Parser has the documents that the step has parsed, and Written the objects that it has changed.
	Parser  object.Parser
	Written []object.Key
	// Deployed is the content of the record that it has made.
	Deployed string
	// Created holds the server's answers for the objects that it has created for that revision.
	Created map[object.Key]*kube.Snapshot
	// CRDs is set if the step has looked at crds/.
	CRDs *crds.Found

	// FailedHooks has the errors of a hybrid operator's post hooks, by their indexes. It is nil unless they have run.
	FailedHooks map[int]error

	// Retained are the objects that the step has retained.
	Retained []object.Ref
	// Plan is set by a dry run.
	Plan Plan

	// Review and Trusted are the findings of a take-over.
	Review  release.Review
	Trusted map[object.Key]bool
	// ChangedRender is set if a new render differs from the deployed revision in more than what is random.
	ChangedRender bool
	// Patches is the finding of a comparison of new patches.
	Patches release.PatchEffect
	// Removed is set once an uninstall has deleted the objects. Remaining are those that were not gone yet.
	Removed   bool
	Remaining []object.Ref
}

// action is one step under way. It holds what every step works with. A step with state of its own embeds it:
// see [deployment], [undoing] and [removal].
type action struct {
	tools   *Tools
	request Request
	records *helm.Records
	result  Result

	manifests *manifest.Reader
	revisions *manifest.Revisions
	renderer  *rendering.Renderer
	policies  *policies
	guard     *dataguard.Guard
	// limits bound each wait for a hook or a deletion.
	limits waiting.Limits

	// renderFailed is set if the step's error is that of its render for a new revision.
	renderFailed bool
	// sequences are the lists of phases that the step has begun.
	sequences []*phase.Sequence
}

// interruptible returns a copy of the tools that writes no object while interruption gives an error.
func (t Tools) interruptible(interruption func() error) *Tools {
	target := *t.Release
	target.Client = target.Client.Interruptible(interruption)
	t.Release = &target
	return &t
}

func newAction(tools *Tools, request Request, records *helm.Records) *action {
	a := &action{
		tools:   tools,
		request: request,
		records: records,
		result:  Result{Parser: object.Parser{}},
		limits:  waiting.Limits{Timeout: tools.Helm.Timeout, Abort: request.Abort},
	}
	a.manifests = &manifest.Reader{
		Parser:  a.result.Parser,
		Masks:   tools.Masks,
		Release: tools.Release,
	}
	a.revisions = &manifest.Revisions{
		Reader:  a.manifests,
		Store:   tools.Store,
		Records: records,
		Trusted: request.Trusted,
	}
	a.policies = &policies{
		watch:      tools.Watch,
		release:    tools.Release,
		strategies: tools.Strategies,
		revisions:  a.revisions,
		resource:   request.Resource,
		ceiling:    request.Ceiling,
		traces:     request.Traces,
	}
	if records != nil && records.Deployed != nil {
		a.policies.inputs = records.Deployed.Revision.Inputs
	}
	a.guard = &dataguard.Guard{
		Release:        tools.Release,
		Recipe:         tools.Recipe,
		Events:         tools.Reporter,
		Settings:       request.Data,
		RetainedBefore: request.Retained,
		Limits:         a.limits,
	}
	a.renderer = &rendering.Renderer{
		Engine:        tools.Renderer,
		Recipe:        tools.Recipe,
		Release:       tools.Release,
		Lookups:       tools.Lookups,
		Manifests:     a.manifests,
		Yielder:       tools.Yielder,
		PostRenderer:  tools.PostRenderer,
		OnFirstRender: func(warnings []string) { tools.Reporter.Rendered(warnings) },
		Abort:         request.Abort,
		Namespaces:    baseline.NamespacesFor(tools.Watch, request.Resource),
		Subject: rendering.Subject{
			Name:               tools.Store.Owner.Release,
			Resource:           request.Resource,
			Values:             request.Values,
			Records:            records,
			PostRendererDigest: request.PostRendererDigest,
			HasRetainedClaims:  dataguard.HasClaims(request.Retained),
			HasExceededLimits:  request.Attempts.Failure.Cause == release.LimitExceeded,
		},
	}
	return a
}

// stepFunc is the work of one step.
type stepFunc func(*action, context.Context) error

// steps gives each step's work and, for those that `skeg plan` can take, its dry run.
var steps = map[release.Step]struct{ run, dryRun stepFunc }{
	release.Install:        {(*action).install, (*action).planDeployment},
	release.Upgrade:        {(*action).upgrade, (*action).planDeployment},
	release.Rollback:       {(*action).rollback, nil},
	release.Uninstall:      {(*action).uninstall, nil},
	release.Test:           {(*action).test, nil},
	release.Accept:         {(*action).accept, nil},
	release.Abandon:        {(*action).abandon, nil},
	release.TakeOver:       {(*action).takeOver, (*action).takeOver},
	release.Protect:        {(*action).protect, nil},
	release.Rerender:       {(*action).rerender, (*action).rerender},
	release.ComparePatches: {(*action).comparePatches, (*action).comparePatches},
	release.ApplyCRDs:      {(*action).applyCRDs, (*action).planCRDs},
	release.Prune:          {(*action).prune, nil},
}

// HasDryRun reports whether a step can be taken with [Request.DryRun].
func HasDryRun(step release.Step) bool {
	return steps[step].dryRun != nil
}

// Run takes one step.
func Run(ctx context.Context, tools *Tools, request Request) Result {
	end := tools.Yielder.IfSlow()
	for _, check := range request.Checks {
		<-check
	}
	end()
	records, err := tools.Store.Read(ctx)
	if err == nil && records.ResourceVersions != request.ResourceVersions && request.Step != release.Uninstall {
		return Result{Stale: true}
	}
	take := steps[request.Step].run
	if request.DryRun {
		take = steps[request.Step].dryRun
	}
	a := newAction(tools.interruptible(request.Interruption), request, records)
	if err == nil {
		err = take(a, ctx)
	}
	a.result.Retained = a.guard.Retained
	if err != nil && a.result.Err == nil {
		a.fail(ctx, err)
	}
	return a.result
}

// render renders the chart, and notes in the result what the render went by.
func (a *action) render(ctx context.Context, how rendering.Options) (render.Output, error) {
	output, inputs, err := a.renderer.Render(ctx, how)
	a.result.Inputs = inputs
	return output, err
}
