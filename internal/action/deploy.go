package action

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
	"github.com/skeg-operator/skeg/internal/inventory"
	"github.com/skeg-operator/skeg/internal/manifest"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/release"
	"github.com/skeg-operator/skeg/internal/render"
	"github.com/skeg-operator/skeg/internal/rendering"
	"github.com/skeg-operator/skeg/internal/values"
)

// deployment is what an install and an upgrade have in common: a render on its way to becoming a revision.
type deployment struct {
	*action
	options helm.Options
	how     rendering.Options
	output  render.Output
	// inputs are what the output was rendered from.
	inputs *release.Inputs
	// resumed is set if the output is that of an unfinished revision.
	resumed bool
	// gated is set if the revision has to pass the health gate.
	gated bool
	// rewrite is set if only the deployed record is unverified, so that nothing that runs should notice.
	rewrite bool
	// crdsAhead are the CRDs that a dry run takes as written, since the real step would have written them by then.
	crdsAhead []inventory.Object
	change    *apply.Change
	survey    apply.Survey
	outcome   helm.Outcome
}

// prepare does all that comes before the first write of an object.
func (d *deployment) prepare(ctx context.Context) error {
	if err := d.tools.Helm.Before(logr.FromContextOrDiscard(ctx), d.request.Resource, d.request.Values); err != nil {
		return err
	}
	if !d.options.SkipCRDs {
		if err := d.applyCRDs(ctx); err != nil {
			return err
		}
	}
	return d.inspect(ctx)
}

// inspect renders, and checks whose the existing objects are.
func (d *deployment) inspect(ctx context.Context) error {
	deployed, err := d.revisions.Deployed()
	if err != nil {
		return err
	}
	unfinished, err := d.revisions.Unfinished()
	if err != nil {
		return err
	}
	d.how.Helm = d.options.Render
	d.how.Deployed = deployed
	for _, record := range d.records.Unfinished {
		// The CRDs that an earlier attempt has created must not make this one render differently.
		if inputs := record.Revision.Inputs; inputs != nil {
			d.how.HiddenAPIs = append(d.how.HiddenAPIs, inputs.OwnAPIs...)
		}
	}
	d.output, err = d.render(ctx, d.how)
	if err != nil {
		return err
	}
	d.inputs = d.result.Inputs
	d.resume()
	target := *d.tools.Release
	target.Adopt = target.Adopt || d.options.TakeOwnership
	d.change = &apply.Change{
		Release:     &target,
		Former:      slices.Concat(deployed, unfinished),
		FormerHooks: d.manifests.SealedHookObjects(d.records.All()),
		CRDsAhead:   d.crdsAhead,
		Force:       d.options.Force,
		Rules:       d.policies.rules,
		Pruner:      d.guard.newPruner(fate.Dropped, d.inputs),
	}
	// A hook that `confine` forbids is refused now, and not with the release half applied.
	d.change.Hooks, err = d.manifests.HookObjects(d.output.Hooks, *d.inputs.Data)
	if err != nil {
		return err
	}
	if err := d.want(ctx); err != nil {
		return err
	}
	d.survey, err = d.change.Survey(ctx)
	return err
}

// resume takes the output of an unfinished revision with the same inputs, if there is one.
// The new render would change certificates that may be in use already.
func (d *deployment) resume() {
	candidates := slices.DeleteFunc(slices.Clone(d.records.Unfinished), (*helm.Record).Removing)
	record, inputs := resumable(candidates, d.how.Revision, values.Digest(d.request.Values), d.inputs)
	if record == nil {
		return
	}
	d.output = record.Output
	d.inputs = inputs
	d.resumed = true
	d.result.Inputs = inputs
	d.manifests.Mask(d.output)
}

// resumable returns the latest of some unfinished records that is sealed, and was rendered as a fresh render of
// the same revision was. It also returns the inputs that the revision is to have. Both are nil if there is no such record.
func resumable(unfinished []*helm.Record, number int, valuesDigest string, fresh *release.Inputs) (*helm.Record, *release.Inputs) {
	for _, record := range slices.Backward(unfinished) {
		r := record.Revision
		isSameRevision := r.Sealed && r.SameChart && r.Values == valuesDigest && r.Number == number
		if !isSameRevision || r.Inputs == nil || !r.Inputs.SameLookups(fresh) {
			continue
		}
		if inputs := r.Inputs.CompletedBy(fresh); inputs.Regenerated == fresh.Regenerated {
			return record, inputs
		}
	}
	return nil, nil
}

// want makes the objects of the output the wanted ones.
func (d *deployment) want(ctx context.Context) error {
	rendered, err := d.manifests.Parse("manifest", d.output.Manifest)
	if err != nil {
		return err
	}
	d.change.Wanted, err = d.tools.Release.Place(rendered, *d.inputs.Data)
	if err != nil {
		return err
	}
	apis, err := d.renderer.APIs(ctx)
	if err != nil {
		return err
	}
	mayBeCRDs := slices.Concat(d.change.Wanted, d.change.Hooks, d.crdsAhead)
	for _, o := range d.change.Wanted {
		hasCRD := slices.ContainsFunc(mayBeCRDs, func(other inventory.Object) bool {
			kind, isCRD := object.Defines(other.Body)
			return isCRD && kind == o.Ref.GroupKind()
		})
		if o.Ref.Served() || hasCRD {
			continue
		}
		rendering.AwaitAPI(d.inputs, apis, o.Ref.GroupVersion().String()+"/"+o.Ref.Kind)
		// A hook that runs first may be what installs the CRD.
		if d.options.NoHooks || !slices.ContainsFunc(d.output.Hooks, func(hook render.Hook) bool { return hook.RunsAt(d.firstEvent()) }) {
			return fmt.Errorf("%s %s: %w", o.Ref.Kind, o.Ref.Name, &meta.NoKindMatchError{GroupKind: o.Ref.GroupKind(), SearchedVersions: []string{o.Ref.Version}})
		}
	}
	return nil
}

func (d *deployment) firstEvent() string {
	if d.how.Install {
		return render.PreInstall
	}
	return render.PreUpgrade
}

// deploy runs Helm's action. Objects is called between the hooks.
func (d *deployment) deploy(ctx context.Context, objects func() error) error {
	creates := createdKeys(d.survey.Absent, d.change.Former)
	var verified []object.Key
	if deployed := d.records.Deployed; deployed != nil && !deployed.Revision.Sealed {
		verified = trustedKeys(d.change.Former)
	}
	toPrune := d.change.ToPrune()
	for _, unwanted := range toPrune {
		if unwanted.Credentials {
			// The record that says so is about to be written over.
			d.inputs.AddCredentials(unwanted.Ref)
		}
	}
	if deployed := d.records.Deployed; deployed != nil && d.inputs.Data.Claims && !d.manifests.DataOf(deployed).Claims {
		// The release gains claims, so the credentials that its hooks have made lose their owner references too.
		if err := d.guard.protectAll(ctx, d.change.Hooks); err != nil {
			return err
		}
	}
	await := func(timeout time.Duration) error { return d.awaitAll(ctx, d.change.Wanted, health.Healthy, timeout) }
	work := d.work(ctx, *d.inputs.Data, object.ByReference, objects, await)
	var err error
	d.outcome, err = d.tools.Store.Deploy(ctx, d.records, helm.Deployment{
		Values:   d.request.Values,
		Output:   d.output,
		Inputs:   d.inputs,
		Gated:    d.gated,
		Creates:  creates,
		ToPrune:  manifest.NamesOf(toPrune),
		Verified: verified,
	}, d.options, work)
	d.result.Written = d.change.Written
	d.harmless = d.harmless && len(d.change.Written) == 0
	d.survey.Absent = creates
	return err
}

// createdKeys returns the objects that did not exist before the first attempt at a revision:
// those that are absent, and those that an earlier attempt has created.
func createdKeys(absent []object.Key, formers []inventory.Former) []object.Key {
	created := slices.Clone(absent)
	for _, former := range formers {
		key := former.Object.Ref.Key()
		isDeployed := slices.ContainsFunc(formers, func(other inventory.Former) bool { return other.Deployed && other.Object.Ref.Key() == key })
		if former.IsMade() && !isDeployed {
			created = append(created, key)
		}
	}
	return created
}

// trustedKeys returns the objects of the deployed revision that are trusted.
func trustedKeys(formers []inventory.Former) []object.Key {
	var trusted []object.Key
	for _, former := range formers {
		if former.Deployed && former.Trusted {
			trusted = append(trusted, former.Object.Ref.Key())
		}
	}
	return trusted
}

// conclude does all that comes after a revision is deployed. None of it can fail the step: what is
// left undone shows in the records, and is done by a later [release.Prune].
func (d *deployment) conclude(ctx context.Context) {
	tools := d.tools
	d.result.Deployed = d.outcome.Record.Content
	d.result.Created = d.change.Created
	d.noteAdopted(d.survey.Adopted)
	d.result.FailedHooks = tools.Helm.After(logr.FromContextOrDiscard(ctx), d.request.Resource, d.outcome.Record, nil)
	older := d.records.Older
	if d.records.Deployed != nil {
		older = append(slices.Clip(older), d.records.Deployed)
	}
	// While the upgrade may be rolled back, the rest waits for [release.Accept].
	final := !d.gated || !tools.Watch.Upgrade.RollBack
	// Only the record before an upgrade lists the data that it, or an earlier one, has still to delete.
	isPruned := !d.change.Pruner.Postponed && !slices.ContainsFunc(d.records.Older, (*helm.Record).SaysDeployed)
	err := tools.Store.Delete(ctx, d.records.Replaced(d.outcome.Record)...)
	if err == nil && final && isPruned {
		err = tools.Store.Retire(ctx, older)
	}
	if err != nil {
		tools.Observer.Log("Cannot prune after the release", err)
	}
}

// noteAdopted gives one event for all the objects that have become the resource's.
func (a *action) noteAdopted(adopted []object.Ref) {
	if len(adopted) == 0 {
		return
	}
	names := make([]string, len(adopted))
	for i, ref := range adopted {
		names[i] = ref.String()
	}
	a.tools.Observer.Note("Adopted", "Took over "+strings.Join(names, ", "))
}

// keepRandom gives the deployment the random values that are in use in place of its new ones.
func (d *deployment) keepRandom(ctx context.Context) error {
	kept, err := d.renderer.KeepRandom(ctx, d.how, d.output.Manifest, d.change, d.survey)
	if err != nil {
		return err
	}
	d.output.Manifest = kept
	return d.want(ctx)
}

func hasKey(key object.Key) func(inventory.Object) bool {
	return func(o inventory.Object) bool { return o.Ref.Key() == key }
}
