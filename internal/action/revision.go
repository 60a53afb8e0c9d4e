package action

import (
	"context"
	"slices"
	"strings"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/skeg-operator/skeg/internal/health"
	"github.com/skeg-operator/skeg/internal/helm"
	"github.com/skeg-operator/skeg/internal/hook"
	"github.com/skeg-operator/skeg/internal/inventory"
	"github.com/skeg-operator/skeg/internal/manifest"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/phase"
	"github.com/skeg-operator/skeg/internal/release"
	"github.com/skeg-operator/skeg/internal/render"
	"github.com/skeg-operator/skeg/internal/values"
)

// This file takes a deployment from its render to a deployed revision.

// startingProgress returns what the attempt starts from: the progress of the last one with the same chart and values, if that still holds.
func (d *deployment) startingProgress() release.Progress {
	fresh := release.Progress{ReconcileNow: d.reconcileNow(), Untouched: !d.records.Halfway() && !d.inputs.OverRunning}
	valuesDigest := values.Digest(d.request.Values)
	pre, post := d.events()
	for _, record := range slices.Backward(d.records.Unfinished) {
		earlier := record.Progress
		isSame := isSameRevision(record.Revision, d.how.Revision, valuesDigest)
		switch {
		case !isSame, earlier.RollingBack, earlier.ReconcileNow != fresh.ReconcileNow:
		case record == d.resumed:
			return earlier
		default:
			// The cluster has changed, perhaps by those very hooks: one may install a CRD, or make a Secret that the chart looks up.
			return withUnchangedHooks(fresh, record, d.output.Hooks, []string{pre, post})
		}
	}
	return fresh
}

// withUnchangedHooks adds an earlier record's progress at each event whose hooks are rendered as they were.
func withUnchangedHooks(progress release.Progress, earlier *helm.Record, hooks []render.Hook, events []string) release.Progress {
	isSame := func(a, b hook.Named) bool { return a.Key == b.Key && a.Manifest == b.Manifest }
	for _, event := range events {
		if !slices.EqualFunc(hook.At(event, earlier.Output.Hooks), hook.At(event, hooks), isSame) {
			continue
		}
		if earlier.Progress.IsDone(event) {
			progress.Done = append(progress.Done, event)
		}
		for _, run := range earlier.Progress.Runs {
			if run.Event == event {
				progress.Note(run)
			}
		}
	}
	return progress
}

// deploy writes the record, takes the phases that are not done yet, and marks the record as deployed.
func (d *deployment) deploy(ctx context.Context) error {
	progress := d.startingProgress()
	hooks := d.output.Hooks
	pre, post := d.events()
	if d.options.NoHooks {
		hooks = nil
	}
	// With no hook before them, the objects come next. The record says so from the start, and need not be written again for that.
	progress.Untouched = progress.Untouched && len(hook.At(pre, hooks)) > 0
	if err := d.begin(ctx, progress); err != nil {
		return err
	}
	s := d.newSequence(d.record, *d.inputs.Data, object.ByReference)
	err := s.Run(ctx,
		s.HooksAt(pre, hooks),
		phase.Phase{Name: phase.Write, Run: func(ctx context.Context) error { return d.write(ctx, s) }},
		s.HooksAt(post, hooks),
	)
	d.result.Written = d.change.Written
	if err != nil {
		return err
	}
	d.complete = true
	return d.tools.Store.Complete(ctx, d.record, d.options.Description, d.gated)
}

// begin writes the new revision's record, with all that a rollback would need to know.
func (d *deployment) begin(ctx context.Context, progress release.Progress) error {
	d.survey.Absent = createdKeys(d.survey.Absent, d.change.Former)
	next := helm.Deployment{
		Values:   d.request.Values,
		Output:   d.output,
		Inputs:   d.inputs,
		Labels:   d.options.Labels,
		Creates:  d.survey.Absent,
		WayBack:  helm.WayBack{ToPrune: manifest.NamesOf(d.change.ToPrune())},
		Progress: progress,
		Masked:   d.secretValuesShown(),
	}
	if d.gated {
		next.Expectations = d.expectations()
	}
	var err error
	deployed := d.records.Deployed
	if deployed != nil && !deployed.Revision.Sealed {
		next.Verified = trustedKeys(d.change.Former)
		next.WayBack.Running, err = d.unverifiedAsRunning()
		if err != nil {
			return err
		}
	}
	if deployed != nil && d.inputs.Data.Claims && !d.manifests.DataOf(deployed).Claims {
		// The release gains claims, so the credentials that its hooks have made lose their owner references too.
		if err := d.guard.ProtectAll(ctx, d.change.Hooks); err != nil {
			return err
		}
	}
	d.record, err = d.tools.Store.Begin(ctx, d.records, next)
	if err != nil {
		return err
	}
	// A record that has been given up must not stay: its half-done rollback would be taken for this attempt's.
	// The new record names its objects.
	return d.tools.Store.Delete(ctx, d.records.GivenUp(d.record)...)
}

// secretValuesShown returns the secret values that the new revision shows outside its Secrets. It adds those of
// the deployed one, whose own record may be from before they were noted, and which a rollback would bring back.
func (d *deployment) secretValuesShown() []string {
	shown := d.manifests.TextOutsideSecrets(d.output)
	if deployed := d.records.Deployed; deployed != nil {
		shown += d.manifests.TextOutsideSecrets(deployed.Output)
	}
	return d.tools.Masks.FoundIn(shown)
}

// unverifiedAsRunning returns a manifest of the deployed objects that are not as their unsealed record says, such as one with a hot fix.
// That record may be forged, so a rollback returns to what was running before the first attempt.
func (d *deployment) unverifiedAsRunning() (string, error) {
	for _, record := range d.records.Unfinished {
		if !record.Revision.Untouched {
			return d.tools.Store.WayBackOf(record).Running, nil
		}
	}
	var running strings.Builder
	for _, former := range d.change.Former {
		live := d.survey.Existing[former.Object.Ref.Key()]
		if !former.Deployed || former.Trusted || live == nil {
			continue
		}
		content, err := live.Unstructured()
		if err != nil {
			return "", err
		}
		running.WriteString(object.Document{}.With([]*unstructured.Unstructured{object.Exported(content)}).String())
	}
	return running.String(), nil
}

// write is the phase between the hooks.
func (d *deployment) write(ctx context.Context, s *phase.Sequence) error {
	if err := d.change.DryRunAgain(ctx); err != nil {
		return err
	}
	if s.Progress.Untouched {
		s.Progress.Untouched = false
		if err := s.Save(ctx); err != nil {
			return err
		}
	}
	if err := d.change.Apply(ctx); err != nil {
		return err
	}
	d.pruned = !d.change.Pruner.Postponed && len(d.change.Pruner.Stuck) == 0
	if d.options.Wait {
		return d.awaitAll(ctx, d.change.Wanted, health.Healthy)
	}
	return nil
}

// markFailed ends an attempt that is not rolled back. The next one with the same inputs writes the objects
// again, since nothing repairs them meanwhile, but it runs no hook that has succeeded.
func (d *deployment) markFailed(ctx context.Context) {
	if d.record == nil || d.complete {
		return
	}
	d.record.Progress.Done = slices.DeleteFunc(d.record.Progress.Done, func(name string) bool { return name == phase.Write })
	_, post := d.events()
	for _, named := range hook.At(post, d.output.Hooks) {
		if slices.ContainsFunc(d.change.Wanted, manifest.OverwrittenBy(named.Hook, d.tools.Store.Owner.Release.Namespace)) {
			// Writing the objects again undoes this hook.
			d.record.Progress.Note(release.HookRun{Event: post, Hook: named.Key})
		}
	}
	if err := d.tools.Store.Fail(ctx, d.record, d.tools.Masks.Text(d.result.Err.Error())); err != nil {
		d.tools.Reporter.Log("Cannot mark the revision as failed", err)
	}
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
	d.result.Deployed = d.record.Content
	d.result.Created = d.change.Created
	d.noteAdopted(d.survey.Adopted)
	d.result.FailedHooks = tools.Helm.After(logr.FromContextOrDiscard(ctx), d.request.Resource, d.record, nil)
	older := d.records.Older
	if d.records.Deployed != nil {
		older = append(slices.Clip(older), d.records.Deployed)
	}
	// While the upgrade may be rolled back, the rest waits for [release.Accept].
	final := !d.gated || !tools.Watch.Upgrade.RollBack
	// The earlier records are kept for as long as they may list an object that is still to be pruned.
	isPruned := d.pruned && !tools.Store.HasLeftovers(d.records)
	err := tools.Store.Delete(ctx, d.records.Replaced(d.record)...)
	if err == nil && final && isPruned {
		err = tools.Store.Retire(ctx, older)
	}
	if err != nil {
		tools.Reporter.Log("Cannot prune after the release", err)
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
	a.tools.Reporter.Note("Adopted", "Took over "+strings.Join(names, ", "))
}
