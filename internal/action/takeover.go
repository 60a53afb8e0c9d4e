package action

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/skeg-operator/skeg/internal/apply"
	"github.com/skeg-operator/skeg/internal/helm"
	"github.com/skeg-operator/skeg/internal/inventory"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/release"
	"github.com/skeg-operator/skeg/internal/render"
	"github.com/skeg-operator/skeg/internal/rendering"
	"github.com/skeg-operator/skeg/internal/values"
)

// takeOver deals with a deployed record that is not as this operator left it. That is how a release
// arrives from v0.1.0, the stock operator, the Helm CLI or a backup, and also how a forgery does.
//
// An object of such a record is trusted if a fresh render gives it, up to what is random, or if it
// is running just so. If all are, the record is sealed where it stands, with no new revision. If
// not, an upgrade is due, and until that succeeds the other objects are only reported.
func (a *action) takeOver(ctx context.Context) error {
	return takeOver{a}.run(ctx)
}

// takeOver is a take-over under way.
type takeOver struct{ *action }

func (t takeOver) run(ctx context.Context) error {
	record := t.records.Deployed
	revision := record.Revision
	stored, unparsable := t.manifests.Parse("record's manifest", record.Output.Manifest)
	objects, err := t.tools.Release.PlaceStored(stored, record.Data(stored))
	if err != nil {
		return err
	}
	current := t.request.Values != nil && revision.SameChart && revision.Values == values.Digest(t.request.Values)
	var fresh *freshRender
	if current && (!revision.Sealed || !revision.Inputs.IsComplete()) {
		fresh, err = t.renderAsRecord(ctx, record, stored)
		if err != nil {
			return err
		}
	}
	review := release.Verified
	var trusted map[object.Key]bool
	if !revision.Sealed {
		trusted, err = t.trust(ctx, objects, stored, fresh)
		if err != nil {
			return err
		}
		if unparsable != nil || !isConfirmed(revision, objects, stored, trusted, fresh) {
			review = release.Unverified
		}
	}
	if !t.request.DryRun && (revision.Sealed || review == release.Verified && fresh != nil) {
		if err := t.claim(ctx, record, stored, fresh); err != nil {
			return err
		}
	}
	t.result.Review = review
	t.result.Trusted = trusted
	return nil
}

// freshRender is a render with a record's chart and values, and how the record's objects compare with it.
type freshRender struct {
	output  render.Output
	inputs  *release.Inputs
	renders object.Renders
	// given tells for each stored object whether the render has it. Lacking is set if it has more.
	given   []bool
	lacking bool
}

func (f *freshRender) matches() bool {
	return !f.lacking && !slices.Contains(f.given, false)
}

// renderAsRecord renders as the record's revision was rendered. It returns nil if the chart does
// not render any more: that is the failure of an upgrade that nobody has asked for.
func (t takeOver) renderAsRecord(ctx context.Context, record *helm.Record, stored []*unstructured.Unstructured) (*freshRender, error) {
	number := record.Revision.Number
	noted := cmp.Or(record.Revision.Inputs, &release.Inputs{Revision: number, Install: number == 1})
	how := rendering.Replaying(noted)
	fresh, err := t.compareRender(ctx, how, stored)
	if err == nil && !fresh.matches() && !noted.IsComplete() && fresh.inputs.Capabilities != "" {
		fresh, err = t.compareBeforeOwnCRDs(ctx, how, stored, fresh)
	}
	if err != nil && causeOf(err) != release.Transient && !errors.Is(err, apply.ErrResourceGoing) {
		t.tools.Observer.Log("The release that is taken over does not render", err)
		t.renderFailed = false
		return nil, nil
	}
	return fresh, err
}

// compareBeforeOwnCRDs is for a record that does not say whether its render saw the APIs of its own CRDs.
// It returns a render that does not see them if that gives the record, and else the one that does.
func (t takeOver) compareBeforeOwnCRDs(ctx context.Context, how rendering.Options, stored []*unstructured.Unstructured, seeing *freshRender) (*freshRender, error) {
	how.HiddenAPIs = rendering.APIsDefinedBy(stored)
	if len(how.HiddenAPIs) == 0 {
		return seeing, nil
	}
	before, err := t.compareRender(ctx, how, stored)
	if err == nil && before.matches() {
		return before, nil
	}
	if is[*render.ChartError](err) {
		t.renderFailed = false
		err = nil
	}
	t.result.Inputs = seeing.inputs
	return seeing, err
}

// compareRender renders once or, if that differs from some stored objects, twice.
func (a *action) compareRender(ctx context.Context, how rendering.Options, stored []*unstructured.Unstructured) (*freshRender, error) {
	options, err := a.tools.Helm.ForUpgrade(a.request.Resource)
	if err != nil {
		return nil, err
	}
	how.Helm = options.Render
	output, err := a.render(ctx, how)
	if err != nil {
		return nil, err
	}
	first, err := a.manifests.Parse("manifest", output.Manifest)
	if err != nil {
		return nil, err
	}
	fresh := &freshRender{output: output, inputs: a.result.Inputs, renders: object.Renders{First: first, Second: first}}
	fresh.given, fresh.lacking = fresh.renders.Match(stored)
	if fresh.matches() {
		return fresh, nil
	}
	fresh.renders, err = a.renderer.RenderTwin(ctx, how, first)
	fresh.given, fresh.lacking = fresh.renders.Match(stored)
	return fresh, err
}

// trust decides on each object of a record that is not sealed.
func (t takeOver) trust(ctx context.Context, objects []inventory.Object, stored []*unstructured.Unstructured, fresh *freshRender) (map[object.Key]bool, error) {
	trusted := map[object.Key]bool{}
	maps.Copy(trusted, t.request.Trusted)
	unverified := map[object.Key]bool{}
	for _, o := range objects {
		key := o.Ref.Key()
		if t.request.Trusted[key] || t.tools.Store.Verified(t.records, t.records.Deployed, key) || fresh != nil && fresh.given[slices.Index(stored, o.Rendered())] {
			trusted[key] = true
			continue
		}
		policy, _ := t.tools.Watch.Drift.Resolve(o.Body)
		// With no answer from the strategy, nothing is left out of the comparison.
		leaves, known := t.tools.Strategies.Leaves(ctx, policy)
		if !known {
			leaves = nil
		}
		running, err := t.tools.Release.IsRunning(ctx, o, object.Sharing{Ignore: policy.Ignore, Leaves: leaves})
		if err != nil {
			return nil, fmt.Errorf("checking %s: %w", o.Ref, err)
		}
		trusted[key] = running
		unverified[key] = unverified[key] || !running
	}
	// A forged object may be listed beside a true one of the same name.
	maps.DeleteFunc(trusted, func(key object.Key, _ bool) bool { return unverified[key] })
	return trusted, nil
}

// isConfirmed reports whether a record with no seal may stand as it is, so that no upgrade is due.
// Objects are those of the stored ones that could be placed. Fresh is nil if there is no render to compare with.
func isConfirmed(revision release.Revision, objects []inventory.Object, stored []*unstructured.Unstructured, trusted map[object.Key]bool, fresh *freshRender) bool {
	switch {
	case fresh != nil && fresh.matches():
		return true
	case fresh != nil && fresh.lacking, len(objects) < len(stored):
		return false
	case !revision.Named:
		// Helm's versions render some values differently, which must not upgrade an operator's release.
		// What someone has made differently with the Helm CLI is upgraded back.
		return false
	}
	return !slices.ContainsFunc(objects, func(o inventory.Object) bool { return !trusted[o.Ref.Key()] })
}

// claim makes a record and its objects the resource's. The record goes last, so a claim that is cut short is made again.
func (t takeOver) claim(ctx context.Context, record *helm.Record, stored []*unstructured.Unstructured, fresh *freshRender) error {
	tools := t.tools
	inputs := inputsToNote(record.Revision.Inputs, stored, fresh, tools.Release.Owner.Release.Namespace)
	data := record.Data(stored)
	if inputs.IsComplete() {
		data = *inputs.Data
	}
	objects, err := tools.Release.PlaceStored(stored, data)
	if err != nil {
		return err
	}
	// While it was not known which Secrets are credentials, all of them may have lost their owner references.
	if !record.Revision.Owned || record.Data(stored).Unknown && data.Claims {
		if err := t.markAll(ctx, record, objects); err != nil {
			return err
		}
	}
	for _, other := range t.records.Current() {
		// Any of them that has no owner would be taken for a sign of an orphaning deletion.
		if other != record && other.Revision.Sealed && !other.Revision.Owned {
			if err := tools.Store.Note(ctx, other, nil); err != nil {
				return err
			}
		}
	}
	if record.Revision.Sealed {
		return tools.Store.Note(ctx, record, inputs)
	}
	return tools.Store.Seal(ctx, record, fresh.output.Hooks, inputs)
}

// inputsToNote returns what a record that is taken over is to say of its render. Noted is what it says now.
// It returns nil if that is not known.
func inputsToNote(noted *release.Inputs, stored []*unstructured.Unstructured, fresh *freshRender, namespace string) *release.Inputs {
	if fresh == nil {
		return noted
	}
	inputs := fresh.inputs
	if noted != nil && !fresh.matches() {
		inputs = noted.CompletedBy(fresh.inputs)
	}
	for _, secret := range rendering.SecretsOnlyIn(stored, fresh.renders.First, namespace) {
		// No render has told what this one holds.
		inputs.AddCredentials(secret)
	}
	return inputs
}

// markAll marks the record's live objects as the resource's. It fails if all of them belong to someone else.
func (t takeOver) markAll(ctx context.Context, record *helm.Record, objects []inventory.Object) error {
	target := t.tools.Release
	if err := target.ConfirmResource(ctx); err != nil {
		return err
	}
	var adopted []object.Ref
	var notOwned []error
	own := 0
	for _, o := range objects {
		found, isNew, err := target.Mark(ctx, o)
		switch {
		case apply.IsNotOwn(err):
			notOwned = append(notOwned, err)
		case err != nil:
			return fmt.Errorf("marking %s: %w", o.Ref, err)
		case found:
			own++
		}
		if isNew {
			adopted = append(adopted, o.Ref)
		}
	}
	if own == 0 && len(notOwned) > 0 && !record.Revision.Taken() {
		// A resource of another kind has a release of this name, and `helm test` has just dropped the record's owner.
		return fmt.Errorf("the release of this name is not this resource's: %w", errors.Join(notOwned...))
	}
	t.noteAdopted(adopted)
	return t.renewOwnerOfHooks(ctx, record)
}

// renewOwnerOfHooks is for a resource whose UID or version has changed. The garbage collector goes by both.
func (t takeOver) renewOwnerOfHooks(ctx context.Context, record *helm.Record) error {
	if !record.Revision.Named || record.Revision.Owned {
		return nil
	}
	for _, o := range t.manifests.SealedHookObjects([]*helm.Record{record}) {
		if o.Ref.Name == "" {
			continue
		}
		// A role need not let the operator read or change what a hook has left.
		if _, _, err := t.tools.Release.Mark(ctx, o); apply.IsWait(err) {
			return fmt.Errorf("marking %s: %w", o.Ref, err)
		}
	}
	return nil
}
