package action

import (
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/skeg-operator/skeg/internal/apply"
	"github.com/skeg-operator/skeg/internal/apply/waiting"
	"github.com/skeg-operator/skeg/internal/crds"
	"github.com/skeg-operator/skeg/internal/health"
	"github.com/skeg-operator/skeg/internal/helm"
	"github.com/skeg-operator/skeg/internal/inventory"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/phase"
	"github.com/skeg-operator/skeg/internal/release"
	"github.com/skeg-operator/skeg/internal/render"
	"github.com/skeg-operator/skeg/internal/rendering"
)

// removal is an uninstall under way.
type removal struct {
	*action
	options helm.Options
	// last is the record whose hooks count, or nil.
	last *helm.Record
	// recorded are the objects of the records, and reported those that only the status lists.
	recorded, reported []inventory.Object
	// toPrune are those of attempts whose own records are gone, last first.
	toPrune inventory.Formers
	// unconfirmed are the objects that only older records or a fresh render list. The role need not cover their kinds.
	unconfirmed []inventory.Object
	// formerHooks are the objects that the records' hooks may have left.
	formerHooks []inventory.Object
	// data is what is known of the last record's.
	data release.Data
	// pruner is that of the last try at deleting the objects.
	pruner *apply.Pruner
	// namespaceGoing is set once a refusal has been put down to the deletion of the namespace.
	namespaceGoing bool
}

// uninstall removes the release, if the resource has taken it over and the deletion is not an orphaning one.
func (a *action) uninstall(ctx context.Context) error {
	tools := a.tools
	if err := crds.RemoveOwner(ctx, tools.Release, tools.Recipe.AllCRDs()); err != nil || a.records.Foreign != "" {
		return err
	}
	r, err := a.newRemoval()
	if err != nil {
		return err
	}
	taken, err := r.isTakenOver(ctx)
	if err != nil {
		return err
	}
	if !taken || a.isOrphaned(a.records) {
		return r.leave(ctx)
	}
	err = r.removeRelease(ctx)
	if errors.Is(err, errOrphaned) {
		return r.leave(ctx)
	}
	if r.last != nil || a.request.WasDeployed {
		a.finish(ctx, release.Uninstall, 0, err)
	}
	return err
}

// errOrphaned ends an uninstall whose deletion has become an orphaning one.
var errOrphaned = errors.New("the release is to be left")

// isOrphaned reports whether the deletion is an orphaning one. The garbage collector may have
// finished with it, and removed its finalizer, before the uninstall begins.
func (a *action) isOrphaned(records *helm.Records) bool {
	return a.hasFinalizer(metav1.FinalizerOrphanDependents) || a.request.Orphaned() || records.Orphaned()
}

// removeRelease runs the delete hooks, and deletes the objects and the records.
func (r *removal) removeRelease(ctx context.Context) error {
	if err := r.guessObjects(ctx); err != nil {
		return err
	}
	hooks, err := r.deleteHooks(ctx)
	lacksHooks := err != nil
	if err == nil {
		err = r.remove(ctx, hooks)
	}
	if err != nil && !r.result.Removed && (lacksHooks || apierrors.IsForbidden(err)) && r.isNamespaceGoing(ctx, err) {
		// No hook can be created there any more, and the namespace is waiting for this.
		r.namespaceGoing = true
		err = r.remove(ctx, nil)
	}
	if !r.result.Removed || waiting.Helps(err) {
		return err
	}
	if apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause) {
		err = nil
	}
	if failure := r.pruneHookObjects(ctx); failure != nil {
		return errors.Join(err, failure)
	}
	// As in Helm, a post-delete hook that fails is reported, and does not keep the release.
	return errors.Join(err, r.tools.Store.Delete(ctx, r.records.All()...))
}

func (a *action) hasFinalizer(name string) bool {
	return slices.Contains(a.request.Resource.GetFinalizers(), name)
}

func (a *action) isNamespaceGoing(ctx context.Context, err error) bool {
	return apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause) || a.tools.Release.IsNamespaceGoing(ctx)
}

func (a *action) newRemoval() (r *removal, err error) {
	r = &removal{action: a, data: release.Data{Unknown: true}}
	r.options, err = a.tools.Helm.ForUninstall(a.request.Resource)
	if err != nil {
		return nil, err
	}
	records := slices.Concat(a.records.Unretired(), a.records.Unfinished)
	if a.records.Deployed != nil {
		records = append(records, a.records.Deployed)
	}
	if a.records.Deployed == nil {
		records = withLastAtEnd(records)
	}
	if len(records) > 0 {
		r.last = records[len(records)-1]
		r.data = a.manifests.DataOf(r.last)
	}
	for _, record := range records {
		objects, err := a.revisions.ObjectsOf(record)
		if err != nil {
			return nil, err
		}
		// The later record has the last word on an object.
		r.recorded = append(slices.DeleteFunc(r.recorded, func(o inventory.Object) bool { return slices.ContainsFunc(objects, hasKey(o.Ref.Key())) }), objects...)
		r.formerHooks = append(r.formerHooks, a.manifests.StoredHookObjects(record)...)
		r.unconfirmed = slices.DeleteFunc(r.unconfirmed, func(o inventory.Object) bool { return inventory.Contains(objects, o.Ref.Key()) })
		if record.Revision.Number < r.last.Revision.Number || record != r.last && record.Revision.Untouched {
			r.unconfirmed = append(r.unconfirmed, objects...)
		}
	}
	r.toPrune, err = a.revisions.ToPrune(records...)
	if err != nil {
		return nil, err
	}
	r.toPrune = r.toPrune.Dropped(r.recorded)
	r.unconfirmed = append(r.unconfirmed, r.toPrune.Objects()...)
	r.reported, err = a.manifests.Reported(a.request.ReportedManifest)
	r.reported = slices.DeleteFunc(r.reported, func(o inventory.Object) bool { return slices.ContainsFunc(r.recorded, hasKey(o.Ref.Key())) })
	return r, err
}

// withLastAtEnd moves the record that an earlier try at the uninstall has gone by to the end. It no longer says
// that it is deployed, so a failed revision after it would otherwise count as the last.
func withLastAtEnd(records []*helm.Record) []*helm.Record {
	for i, record := range slices.Backward(records) {
		if record.Removing() && !record.Removed() {
			return append(slices.Delete(records, i, i+1), record)
		}
	}
	return records
}

// isTakenOver goes by owner references. An orphaning deletion takes them all off, also while the
// operator is down, and a release that the resource has only found never had any.
func (r *removal) isTakenOver(ctx context.Context) (bool, error) {
	if r.last == nil || slices.ContainsFunc(r.records.All(), func(record *helm.Record) bool { return record.Revision.Named }) {
		return true, nil
	}
	// `helm test` drops a record's owner too, but not those of the objects.
	owner := r.tools.Release.Owner
	lostOwner := false
	for _, o := range r.recorded {
		if !owner.IsReferencedBy(o.Body) {
			continue
		}
		live, err := r.tools.Release.Fetch(ctx, o.Ref)
		if err != nil && !apierrors.IsForbidden(err) {
			return false, err
		}
		if live == nil {
			continue
		}
		marks, err := live.Marks()
		if err != nil || owner.IsReferencedBy(marks) {
			return err == nil, err
		}
		lostOwner = true
	}
	// With no object to tell by, the sign of `helm test` is that it also drops the record's annotations.
	return !lostOwner && r.last.Revision.Sealed && r.last.Revision.Inputs == nil, nil
}

// leave leaves an ordinary Helm release behind. The garbage collector takes the owner references
// off too, but a write that was under way may have put one back.
func (r *removal) leave(ctx context.Context) error {
	for _, o := range slices.Concat(r.recorded, r.reported, r.toPrune.Objects(), r.hookObjectsOf()) {
		if err := r.tools.Release.RemoveOwnerByName(ctx, o.Ref); err != nil && !apierrors.IsForbidden(err) {
			return err
		}
	}
	if err := r.tools.Store.Disown(ctx, r.records.All()...); err != nil {
		return err
	}
	r.result.Removed = true
	r.tools.Reporter.Note("ReleaseLeft", "The release and its objects are left as they are")
	return nil
}

// hasWrittenNothing reports whether the release's only records are of attempts that never got to their objects.
// Its delete hooks would then lack what they need, such as their service account.
func (r *removal) hasWrittenNothing() bool {
	return r.last != nil && r.records.Deployed == nil && !r.records.Halfway() && !r.request.WasDeployed
}

// guessObjects is for a release of which nothing lists the objects. An install may have failed, and its record
// gone with the namespace. A render then says where to look, and only what names the resource is deleted.
func (r *removal) guessObjects(ctx context.Context) error {
	if r.last != nil || len(r.reported) > 0 || r.request.ValuesError != nil {
		return nil
	}
	output, err := r.render(ctx, rendering.Options{Revision: 1, Install: true})
	if err == nil {
		r.reported, err = r.manifests.Reported(output.Manifest)
		r.unconfirmed = r.reported
	}
	if waiting.Helps(err) {
		return err
	}
	// A chart that does not render has installed nothing.
	return nil
}

// deleteHooks returns the hooks to run. Those of a record that is not sealed are never run: a fresh render gives them.
func (r *removal) deleteHooks(ctx context.Context) ([]render.Hook, error) {
	how := rendering.Options{Revision: 1}
	switch {
	case r.options.NoHooks, r.last != nil && r.last.Removed(), r.hasWrittenNothing():
		return nil, nil
	case r.last != nil && r.last.Revision.Sealed:
		r.manifests.Mask(r.last.Output)
		return r.last.Output.Hooks, nil
	case r.last != nil:
		how.Revision = r.last.Revision.Number
	case !r.request.WasDeployed && len(r.records.Unreadable) == 0:
		return nil, nil
	}
	var output render.Output
	err := r.request.ValuesError
	if err == nil {
		output, err = r.render(ctx, how)
	}
	expected := r.last != nil && slices.ContainsFunc(r.last.Output.Hooks, func(hook render.Hook) bool { return hook.RunsAt(render.PreDelete, render.PostDelete) })
	if err != nil && (expected || causeOf(err) == release.Transient) {
		return nil, fmt.Errorf("the delete hooks have to be rendered anew, which fails (the annotation %suninstall-disable-hooks=true goes on without them): %w", helm.StockPrefix, err)
	}
	return output.Hooks, nil
}

// remove deletes the objects, between the hooks.
func (r *removal) remove(ctx context.Context, hooks []render.Hook) error {
	link := object.ByReference
	if r.hasFinalizer(metav1.FinalizerDeleteDependents) {
		// In a foreground deletion, the garbage collector would take a hook as soon as it was made.
		link = object.ByAnnotations
	}
	s := r.newSequence(r.last, r.data, link)
	if r.last != nil && r.last.Removing() && !s.Progress.IsDone(render.PreDelete) {
		s.Progress.Done = append(s.Progress.Done, render.PreDelete)
	}
	return s.Run(ctx,
		s.HooksAt(render.PreDelete, hooks),
		phase.Phase{Run: r.afterPreDelete},
		phase.Phase{Run: r.pruneObjects},
		phase.Phase{Run: r.awaitRemoved},
		s.HooksAt(render.PostDelete, hooks),
	)
}

// awaitRemoved is for a hybrid operator that sets Helm's Wait.
func (r *removal) awaitRemoved(ctx context.Context) error {
	if !r.options.Wait {
		return nil
	}
	deleted := slices.DeleteFunc(slices.Clone(r.recorded), func(o inventory.Object) bool { return !slices.Contains(r.result.Remaining, o.Ref) })
	return r.awaitAll(ctx, deleted, health.Missing)
}

// afterPreDelete notes that the pre-delete hooks have run, if any have. They may have taken
// long enough for someone to delete the resource again, this time to orphan the release.
func (r *removal) afterPreDelete(ctx context.Context) error {
	if len(r.hookRuns()) == 0 {
		return nil
	}
	records, err := r.tools.Store.Read(ctx)
	switch {
	case err != nil:
		return err
	case r.isOrphaned(records):
		r.records = records
		return errOrphaned
	case r.last == nil:
		return nil
	}
	return r.tools.Store.MarkRemoving(ctx, r.last)
}
