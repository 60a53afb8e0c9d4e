package job

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/skeg-operator/skeg/internal/apply"
	"github.com/skeg-operator/skeg/internal/fate"
	"github.com/skeg-operator/skeg/internal/health"
	"github.com/skeg-operator/skeg/internal/helm"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/release"
	"github.com/skeg-operator/skeg/internal/render"
	"github.com/skeg-operator/skeg/internal/values"
)

// deployment is what an install and an upgrade have in common: a render on its way to becoming a revision.
type deployment struct {
	options   helm.Options
	rendering rendering
	output    render.Output
	// inputs are what the output was rendered from.
	inputs *release.Inputs
	// resumed is set if the output is that of an unfinished revision.
	resumed bool
	// onTrial is set if the revision has to pass the gate.
	onTrial bool
	// rewrite is set if only the deployed record is in doubt, so that nothing that runs should notice.
	rewrite bool
	// definedAhead is as in [apply.Change].
	definedAhead []apply.Object
	change       *apply.Change
	survey       apply.Survey
	outcome      helm.Outcome
}

// prepare does all that comes before the first write of an object.
func (j *job) prepare(ctx context.Context, d *deployment) error {
	if err := j.tools.Helm.Before(logr.FromContextOrDiscard(ctx), j.in.Resource, j.in.Values); err != nil {
		return err
	}
	if !d.options.NoDefinitions {
		if err := j.define(ctx); err != nil {
			return err
		}
	}
	return j.survey(ctx, d)
}

// survey renders, and checks whose the existing objects are.
func (j *job) survey(ctx context.Context, d *deployment) error {
	deployed, err := j.deployedObjects()
	if err != nil {
		return err
	}
	unfinished, err := j.unfinishedObjects()
	if err != nil {
		return err
	}
	d.rendering.options, d.rendering.deployed = d.options.Render, deployed
	for _, record := range j.records.Unfinished {
		// The CRDs that an earlier attempt has created must not make this one render differently.
		if inputs := record.Revision.Inputs; inputs != nil {
			d.rendering.hiddenAPIs = append(d.rendering.hiddenAPIs, inputs.OwnAPIs...)
		}
	}
	d.output, err = j.render(ctx, d.rendering)
	if err != nil {
		return err
	}
	d.inputs = j.result.Inputs
	j.resume(d)
	target := *j.tools.Release
	target.Adopt = target.Adopt || d.options.TakeOwnership
	d.change = &apply.Change{
		Release:      &target,
		Former:       slices.Concat(deployed, unfinished),
		FormerHooks:  j.sealedHookObjects(j.records.All()),
		DefinedAhead: d.definedAhead,
		Force:        d.options.Force,
		Rules:        j.rules,
		Pruner:       j.newPruner(fate.Dropped, d.inputs),
	}
	// A hook that `confine` forbids is refused now, and not with the release half applied.
	d.change.Hooks, err = j.hookObjects(d.output.Hooks, *d.inputs.Data)
	if err != nil {
		return err
	}
	if err := j.want(ctx, d); err != nil {
		return err
	}
	d.survey, err = d.change.Survey(ctx)
	return err
}

// resume takes the output of an unfinished revision with the same inputs, if there is one.
// The new render would change certificates that may be in use already.
func (j *job) resume(d *deployment) {
	digest := values.Digest(j.in.Values)
	for _, record := range slices.Backward(j.records.Unfinished) {
		r := record.Revision
		isSameRevision := r.Sealed && r.SameChart && r.Values == digest && r.Number == d.rendering.revision && !record.Removing()
		if !isSameRevision || r.Inputs == nil || !r.Inputs.SameSurroundings(d.inputs) {
			continue
		}
		inputs := r.Inputs.CompletedBy(d.inputs)
		if inputs.Regenerated != d.inputs.Regenerated {
			continue
		}
		d.output = record.Output
		d.inputs = inputs
		d.resumed = true
		j.result.Inputs = inputs
		j.maskOutput(d.output)
		return
	}
}

// want makes the objects of the output the wanted ones.
func (j *job) want(ctx context.Context, d *deployment) error {
	rendered, err := j.parse("manifest", d.output.Manifest)
	if err != nil {
		return err
	}
	d.change.Wanted, err = j.tools.Release.Place(rendered, *d.inputs.Data)
	if err != nil {
		return err
	}
	apis, err := j.tools.Release.Cluster.Discovery.APIs(ctx, discoveryAge)
	if err != nil {
		return err
	}
	definers := slices.Concat(d.change.Wanted, d.change.Hooks, d.definedAhead)
	for _, o := range d.change.Wanted {
		isDefined := slices.ContainsFunc(definers, func(other apply.Object) bool {
			kind, isDefinition := object.Defines(other.Body)
			return isDefinition && kind == o.Ref.GroupKind()
		})
		if o.Ref.Served() || isDefined {
			continue
		}
		awaitAPI(d.inputs, apis, o.Ref.GroupVersion().String()+"/"+o.Ref.Kind)
		// A hook that runs first may be what installs the definition.
		if d.options.NoHooks || !slices.ContainsFunc(d.output.Hooks, func(hook render.Hook) bool { return hook.RunsAt(d.firstEvent()) }) {
			return fmt.Errorf("%s %s: %w", o.Ref.Kind, o.Ref.Name, &meta.NoKindMatchError{GroupKind: o.Ref.GroupKind(), SearchedVersions: []string{o.Ref.Version}})
		}
	}
	return nil
}

func (d *deployment) firstEvent() string {
	if d.rendering.install {
		return render.PreInstall
	}
	return render.PreUpgrade
}

// deploy runs Helm's action. Objects is called between the hooks.
func (j *job) deploy(ctx context.Context, d *deployment, objects func() error) error {
	creates := slices.Clone(d.survey.Absent)
	var vouched []object.Key
	for _, former := range d.change.Former {
		switch key := former.Object.Ref.Key(); {
		case former.Deployed && former.Trusted && !j.records.Deployed.Revision.Sealed:
			vouched = append(vouched, key)
		case !former.Deployed && former.IsMade() && !d.isDeployed(key):
			// What an earlier attempt has created still did not exist before.
			creates = append(creates, key)
		}
	}
	strays := d.change.Strays()
	for _, stray := range strays {
		if stray.Credentials {
			// The record that says so is about to be written over.
			d.inputs.AddCredentials(stray.Ref)
		}
	}
	if deployed := j.records.Deployed; deployed != nil && d.inputs.Data.Claims && !j.dataOf(deployed).Claims {
		// The release gains claims, so the credentials that its hooks have made lose their owner references too.
		if err := j.protectAll(ctx, d.change.Hooks); err != nil {
			return err
		}
	}
	j.giveMemos(ctx, d)
	work := j.work(ctx, *d.inputs.Data, object.ByReference, objects, func(timeout time.Duration) error { return j.awaitAll(ctx, d.change.Wanted, health.Healthy, timeout) })
	var err error
	d.outcome, err = j.tools.Store.Deploy(ctx, j.records, helm.Deployment{
		Values: j.in.Values, Output: d.output, Inputs: d.inputs, OnTrial: d.onTrial,
		Creates: creates, Strays: namesOf(strays), Vouched: vouched,
	}, d.options, work)
	j.result.Written = d.change.Written
	j.harmless = j.harmless && len(d.change.Written) == 0
	d.survey.Absent = creates
	return err
}

func (d *deployment) isDeployed(key object.Key) bool {
	return slices.ContainsFunc(d.change.Former, func(former apply.Former) bool { return former.Deployed && former.Object.Ref.Key() == key })
}

// conclude does all that comes after a revision is deployed. None of it can fail the step: what is
// left undone shows in the records, and is done by a later [release.Tidy].
func (j *job) conclude(ctx context.Context, d *deployment) {
	tools := j.tools
	j.result.Deployed, j.result.Created = d.outcome.Record.Content, d.change.Created
	j.noteAdopted(d.survey.Adopted)
	j.result.FailedHooks = tools.Helm.After(logr.FromContextOrDiscard(ctx), j.in.Resource, d.outcome.Record, nil)
	older := j.records.Older
	if j.records.Deployed != nil {
		older = append(slices.Clip(older), j.records.Deployed)
	}
	// While the upgrade may be rolled back, the rest waits for [release.Accept].
	final := !d.onTrial || !tools.Watch.Upgrade.RollBack
	// Only the record before an upgrade lists the data that it, or an earlier one, has still to delete.
	isPruned := !d.change.Pruner.Postponed && !slices.ContainsFunc(j.records.Older, (*helm.Record).Unretired)
	err := tools.Store.Delete(ctx, j.records.Replaced(d.outcome.Record)...)
	if err == nil && final && isPruned {
		err = tools.Store.Retire(ctx, older)
	}
	if err != nil {
		tools.Observer.Log("Cannot tidy up after the release", err)
	}
}

// noteAdopted gives one event for all the objects that have become the resource's.
func (j *job) noteAdopted(adopted []object.Ref) {
	if len(adopted) == 0 {
		return
	}
	names := make([]string, len(adopted))
	for i, ref := range adopted {
		names[i] = ref.String()
	}
	j.tools.Observer.Note("Adopted", "Took over "+strings.Join(names, ", "))
}
