// Package takeover deals with a deployed record that is not as this operator left it. That is how a release
// arrives from v0.1.0, the stock operator, the Helm CLI or a backup, and also how a forgery does.
//
// An object of such a record is trusted if a fresh render gives it, up to what is random, or if it
// is running just so. If all are, the record is sealed where it stands, with no new revision. If
// not, an upgrade is due, and until that succeeds the other objects are only reported.
package takeover

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/skeg-operator/skeg/internal/apply"
	"github.com/skeg-operator/skeg/internal/apply/waiting"
	"github.com/skeg-operator/skeg/internal/config"
	"github.com/skeg-operator/skeg/internal/drift"
	"github.com/skeg-operator/skeg/internal/helm"
	"github.com/skeg-operator/skeg/internal/inventory"
	"github.com/skeg-operator/skeg/internal/manifest"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/release"
	"github.com/skeg-operator/skeg/internal/render"
	"github.com/skeg-operator/skeg/internal/rendering"
	"github.com/skeg-operator/skeg/internal/values"
)

// Check is one look at a deployed record. One goroutine owns it.
type Check struct {
	Records    *helm.Records
	Store      *helm.Store
	Release    *apply.Release
	Manifests  *manifest.Reader
	Strategies *drift.Strategies
	Drift      config.Drift
	// Compare renders the chart with the resource's values.
	Compare func(context.Context, rendering.Options, []*unstructured.Unstructured) (*rendering.Comparison, error)
	// Values is nil if there are none that can be used.
	Values map[string]any
	// TrustedBefore are the objects that an earlier check has trusted.
	TrustedBefore map[object.Key]bool
	// DryRun is set if the check is to write nothing.
	DryRun bool

	Findings
}

// Findings are what [Check.Run] has found.
type Findings struct {
	Review release.Review
	// Trusted is nil for a sealed record.
	Trusted map[object.Key]bool
	// Inputs are what the fresh render went by, if there was one.
	Inputs *release.Inputs
	// Adopted are the objects that have become the resource's.
	Adopted []object.Ref
	// Unrendered is why the chart does not render any more, if it does not. That fails nothing.
	Unrendered error
}

func (c *Check) compare(ctx context.Context, how rendering.Options, stored []*unstructured.Unstructured) (*rendering.Comparison, error) {
	fresh, err := c.Compare(ctx, how, stored)
	c.Inputs = fresh.Inputs
	return fresh, err
}

// Run checks the record and, if it can be trusted, makes it and its objects the resource's.
func (c *Check) Run(ctx context.Context) error {
	record := c.Records.Deployed
	revision := record.Revision
	stored, unparsable := c.Manifests.Parse("record's manifest", record.Output.Manifest)
	objects, err := c.Release.Placer().PlaceStored(stored, record.Data(stored))
	if err != nil {
		return err
	}
	// The Helm CLI rounds long numbers when it writes a record again. The render tells whether that is all.
	current := c.Values != nil && revision.SameChart && values.RoundedDigest(record.Values) == values.RoundedDigest(c.Values)
	var fresh *rendering.Comparison
	if current && (!revision.Sealed || !revision.Inputs.IsComplete()) {
		fresh, err = c.renderAsRecord(ctx, record, stored)
		if err != nil {
			return err
		}
	}
	review := release.Verified
	var trusted map[object.Key]bool
	if !revision.Sealed {
		trusted, err = c.trust(ctx, objects, stored, fresh)
		if err != nil {
			return err
		}
		if unparsable != nil || !isConfirmed(revision, objects, stored, trusted, fresh) {
			review = release.Unverified
		}
	}
	if !c.DryRun && (revision.Sealed || review == release.Verified && fresh != nil) {
		if err := c.claim(ctx, record, stored, fresh); err != nil {
			return err
		}
	}
	c.Review = review
	c.Trusted = trusted
	return nil
}

// renderAsRecord renders as the record's revision was rendered. It returns nil if the chart does
// not render any more: that is the failure of an upgrade that nobody has asked for.
func (c *Check) renderAsRecord(ctx context.Context, record *helm.Record, stored []*unstructured.Unstructured) (*rendering.Comparison, error) {
	number := record.Revision.Number
	noted := cmp.Or(record.Revision.Inputs, &release.Inputs{Revision: number, Install: number == 1})
	how := rendering.Replaying(noted)
	fresh, err := c.compare(ctx, how, stored)
	if err == nil && !fresh.Matches() && !noted.IsComplete() && fresh.Inputs.Capabilities != "" {
		fresh, err = c.compareBeforeOwnCRDs(ctx, how, stored, fresh)
	}
	if err != nil && !waiting.Helps(err) && !errors.Is(err, waiting.ErrResourceGoing) {
		c.Unrendered = err
		return nil, nil
	}
	return fresh, err
}

// compareBeforeOwnCRDs is for a record that does not say whether its render saw the APIs of its own CRDs.
// It returns a render that does not see them if that gives the record, and else the one that does.
func (c *Check) compareBeforeOwnCRDs(ctx context.Context, how rendering.Options, stored []*unstructured.Unstructured, seeing *rendering.Comparison) (*rendering.Comparison, error) {
	how.HiddenAPIs = rendering.APIsDefinedBy(stored)
	if len(how.HiddenAPIs) == 0 {
		return seeing, nil
	}
	before, err := c.compare(ctx, how, stored)
	if err == nil && before.Matches() {
		return before, nil
	}
	if _, isChartError := errors.AsType[*render.ChartError](err); isChartError {
		err = nil
	}
	c.Inputs = seeing.Inputs
	return seeing, err
}

// trust decides on each object of a record that is not sealed.
func (c *Check) trust(ctx context.Context, objects []inventory.Object, stored []*unstructured.Unstructured, fresh *rendering.Comparison) (map[object.Key]bool, error) {
	trusted := map[object.Key]bool{}
	maps.Copy(trusted, c.TrustedBefore)
	unverified := map[object.Key]bool{}
	for _, o := range objects {
		key := o.Ref.Key()
		if c.TrustedBefore[key] || c.Store.Verified(c.Records, c.Records.Deployed, key) || fresh != nil && fresh.Given[slices.Index(stored, o.Rendered())] {
			trusted[key] = true
			continue
		}
		policy, _ := c.Drift.Resolve(o.Body)
		// With no answer from the strategy, nothing is left out of the comparison.
		leaves, known := c.Strategies.Leaves(ctx, policy)
		if !known {
			leaves = nil
		}
		running, err := c.Release.IsRunning(ctx, o, object.Sharing{Ignore: policy.Ignore, Leaves: leaves})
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
func isConfirmed(revision release.Revision, objects []inventory.Object, stored []*unstructured.Unstructured, trusted map[object.Key]bool, fresh *rendering.Comparison) bool {
	switch {
	case fresh != nil && fresh.Matches():
		return true
	case fresh != nil && fresh.Lacking, len(objects) < len(stored):
		return false
	case !revision.Named:
		// Helm's versions render some values differently, which must not upgrade an operator's release.
		// What someone has made differently with the Helm CLI is upgraded back.
		return false
	}
	return !slices.ContainsFunc(objects, func(o inventory.Object) bool { return !trusted[o.Ref.Key()] })
}

// claim makes a record and its objects the resource's. The record goes last, so a claim that is cut short is made again.
func (c *Check) claim(ctx context.Context, record *helm.Record, stored []*unstructured.Unstructured, fresh *rendering.Comparison) error {
	inputs := inputsToNote(record.Revision.Inputs, stored, fresh, c.Release.Owner.Release.Namespace)
	data := record.Data(stored)
	if inputs.IsComplete() {
		data = *inputs.Data
	}
	objects, err := c.Release.Placer().PlaceStored(stored, data)
	if err != nil {
		return err
	}
	// While it was not known which Secrets are credentials, all of them may have lost their owner references.
	if !record.Revision.Owned || record.Data(stored).Unknown && data.Claims {
		if err := c.markAll(ctx, record, objects); err != nil {
			return err
		}
	}
	for _, other := range c.Records.Current() {
		// Any of them that has no owner would be taken for a sign of an orphaning deletion.
		if other != record && other.Revision.Sealed && !other.Revision.Owned {
			if err := c.Store.Note(ctx, other, nil); err != nil {
				return err
			}
		}
	}
	exact := record.Values
	if fresh != nil && fresh.Matches() {
		exact = c.Values
	}
	if record.Revision.Sealed && record.Revision.Values == values.Digest(exact) {
		return c.Store.Note(ctx, record, inputs)
	}
	return c.Store.Seal(ctx, record, exact, fresh.Output.Hooks, inputs)
}

// inputsToNote returns what a record that is taken over is to say of its render. Noted is what it says now.
// It returns nil if that is not known.
func inputsToNote(noted *release.Inputs, stored []*unstructured.Unstructured, fresh *rendering.Comparison, namespace string) *release.Inputs {
	if fresh == nil {
		return noted
	}
	inputs := fresh.Inputs
	if noted != nil && !fresh.Matches() {
		inputs = noted.CompletedBy(fresh.Inputs)
	}
	for _, secret := range rendering.SecretsOnlyIn(stored, fresh.Renders.First, namespace) {
		// No render has told what this one holds.
		inputs.AddCredentials(secret)
	}
	return inputs
}

// markAll marks the record's live objects as the resource's. It fails if all of them belong to someone else.
func (c *Check) markAll(ctx context.Context, record *helm.Record, objects []inventory.Object) error {
	target := c.Release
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
	c.Adopted = adopted
	return c.renewOwnerOfHooks(ctx, record)
}

// renewOwnerOfHooks is for a resource whose UID or version has changed. The garbage collector goes by both.
func (c *Check) renewOwnerOfHooks(ctx context.Context, record *helm.Record) error {
	if !record.Revision.Named || record.Revision.Owned {
		return nil
	}
	for _, o := range c.Manifests.SealedHookObjects([]*helm.Record{record}) {
		if o.Ref.Name == "" {
			continue
		}
		// A role need not let the operator read or change what a hook has left.
		if _, _, err := c.Release.Mark(ctx, o); waiting.Helps(err) {
			return fmt.Errorf("marking %s: %w", o.Ref, err)
		}
	}
	return nil
}
