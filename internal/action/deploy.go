package action

import (
	"context"
	"fmt"
	"slices"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/skeg-operator/skeg/internal/apply"
	"github.com/skeg-operator/skeg/internal/fate"
	"github.com/skeg-operator/skeg/internal/helm"
	"github.com/skeg-operator/skeg/internal/inventory"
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
	// resumed is the unfinished record that the output is from, or nil.
	resumed *helm.Record
	// gated is set if the revision has to pass the health gate.
	gated bool
	// rewrite is set if only the deployed record is unverified, so that nothing that runs should notice.
	rewrite bool
	// crdsAhead are the CRDs that a dry run takes as written, since the real step would have written them by then.
	crdsAhead []inventory.Object
	change    *apply.Change
	survey    apply.Survey
	// record is the new revision's, or nil until it is written.
	record *helm.Record
	// pruned is set once this process has written the objects, and dealt with the dropped ones.
	pruned bool
	// complete is set once all phases are done. An error then only means that the record does not say so yet.
	complete bool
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
	if err := d.inspect(ctx); err != nil {
		return err
	}
	if waited, err := d.awaitEarlierHooks(ctx, d.startingProgress().Runs); !waited || err != nil {
		return err
	}
	// What those hooks have done may bear on the render.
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
	d.how.Restore = d.restorer(deployed)
	d.resumed = nil
	for _, record := range d.records.Unfinished {
		// The CRDs that an earlier attempt has created must not make this one render differently.
		if inputs := record.Revision.Inputs; inputs != nil {
			d.how.HiddenAPIs = append(d.how.HiddenAPIs, inputs.OwnAPIs...)
		}
	}
	d.output, err = d.render(ctx, d.how)
	d.renderFailed = err != nil
	if err != nil {
		return err
	}
	d.inputs = d.result.Inputs
	d.resume()
	d.policies.inputs = d.inputs
	target := *d.tools.Release
	target.Adopt = target.Adopt || d.options.TakeOwnership
	d.change = &apply.Change{
		Release:     &target,
		Former:      slices.Concat(deployed, unfinished),
		FormerHooks: d.manifests.SealedHookObjects(d.records.All()),
		CRDsAhead:   d.crdsAhead,
		Force:       d.options.Force,
		Rules:       d.policies.rules,
		Warn:        d.tools.Reporter.Warn,
		Pruner:      d.guard.NewPruner(fate.Dropped, d.inputs),
	}
	d.change.Pruner.Tolerate = d.guard.MayStay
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
	d.resumed = record
	d.result.Inputs = inputs
	d.manifests.Mask(d.output)
}

// resumable returns the latest of some unfinished records that is sealed, and was rendered as a fresh render of
// the same revision was. It also returns the inputs that the revision is to have. Both are nil if there is no such record.
func resumable(unfinished []*helm.Record, number int, valuesDigest string, fresh *release.Inputs) (*helm.Record, *release.Inputs) {
	for _, record := range slices.Backward(unfinished) {
		r := record.Revision
		if !isSameRevision(r, number, valuesDigest) || r.Inputs == nil || r.Inputs.Install != fresh.Install || !r.Inputs.SameLookups(fresh) {
			continue
		}
		if inputs := r.Inputs.CompletedBy(fresh); inputs.Regenerated == fresh.Regenerated {
			return record, inputs
		}
	}
	return nil, nil
}

// isSameRevision reports whether a revision is sealed, and has the recipe's chart, some number and some values.
func isSameRevision(r release.Revision, number int, valuesDigest string) bool {
	return r.Sealed && r.SameChart && r.Values == valuesDigest && r.Number == number
}

// want makes the objects of the output the wanted ones.
func (d *deployment) want(ctx context.Context) error {
	rendered, err := d.manifests.Parse("manifest", d.output.Manifest)
	if err != nil {
		return err
	}
	d.change.Wanted, err = d.tools.Release.Placer().Place(rendered, *d.inputs.Data)
	if err != nil {
		return err
	}
	apis, err := d.renderer.APIs(ctx)
	if err != nil {
		return err
	}
	pre, _ := d.events()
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
		if d.options.NoHooks || !slices.ContainsFunc(d.output.Hooks, func(hook render.Hook) bool { return hook.RunsAt(pre) }) {
			return fmt.Errorf("%s %s: %w", o.Ref.Kind, o.Ref.Name, &meta.NoKindMatchError{GroupKind: o.Ref.GroupKind(), SearchedVersions: []string{o.Ref.Version}})
		}
	}
	return nil
}

// events returns those of the hooks before and after the objects.
func (d *deployment) events() (pre, post string) {
	if d.how.Install {
		return render.PreInstall, render.PostInstall
	}
	return render.PreUpgrade, render.PostUpgrade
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
