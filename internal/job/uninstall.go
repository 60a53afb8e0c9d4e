package job

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/skeg-operator/skeg/internal/apply"
	"github.com/skeg-operator/skeg/internal/health"
	"github.com/skeg-operator/skeg/internal/helm"
	"github.com/skeg-operator/skeg/internal/jsonvalue"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/release"
	"github.com/skeg-operator/skeg/internal/render"
)

// removal is an uninstall under way.
type removal struct {
	options helm.Options
	// last is the record whose hooks count, or nil.
	last *helm.Record
	// recorded are the objects of the records, and reported those that only the status lists.
	recorded, reported []apply.Object
	// formerHooks are the objects that the records' hooks may have left.
	formerHooks []apply.Object
	// namespaceGoing is set once a refusal has been put down to the deletion of the namespace.
	namespaceGoing bool
}

// uninstall removes the release, if the resource has taken it over and the deletion is not an orphaning one.
func (j *job) uninstall(ctx context.Context) (err error) {
	tools := j.tools
	if err := tools.Release.SpareDefinitions(ctx, tools.Recipe.AllDefinitions()); err != nil || j.records.Foreign != "" {
		return err
	}
	r, err := j.newRemoval()
	if err != nil {
		return err
	}
	taken, err := j.isTakenOver(ctx, r)
	if err != nil {
		return err
	}
	if !taken || j.hasFinalizer(metav1.FinalizerOrphanDependents) {
		return j.leave(ctx, r)
	}
	if r.last != nil || j.in.WasDeployed {
		defer func() { tools.Observer.Finished(release.Uninstall, 0, tools.Recipe, err) }()
	}
	hooks, err := j.deleteHooks(ctx, r)
	if err == nil {
		err = j.remove(ctx, r, hooks)
	}
	if err != nil && !j.result.Removed && (j.rendering || apierrors.IsForbidden(err)) && j.isNamespaceGoing(ctx, err) {
		// No hook can be created there any more, and the namespace is waiting for this.
		r.namespaceGoing = true
		err = j.remove(ctx, r, nil)
	}
	j.rendering = false
	if !j.result.Removed {
		return err
	}
	if apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause) {
		err = nil
	}
	// As in Helm, a post-delete hook that fails is reported, and does not keep the release.
	return errors.Join(err, tools.Store.Delete(ctx, j.records.All()...))
}

func (j *job) hasFinalizer(name string) bool {
	return slices.Contains(j.in.Resource.GetFinalizers(), name)
}

func (j *job) isNamespaceGoing(ctx context.Context, err error) bool {
	return apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause) || j.tools.Release.IsNamespaceGoing(ctx)
}

func (j *job) newRemoval() (r *removal, err error) {
	r = &removal{}
	r.options, err = j.tools.Helm.ForUninstall(j.in.Resource)
	if err != nil {
		return nil, err
	}
	records := slices.Concat(slices.DeleteFunc(slices.Clone(j.records.Older), func(old *helm.Record) bool { return !old.Unretired() }), j.records.Unfinished)
	if j.records.Deployed != nil {
		records = append(records, j.records.Deployed)
	}
	for _, record := range records {
		objects, err := j.objectsOf(record)
		if err != nil {
			return nil, err
		}
		// The later record has the last word on an object.
		r.recorded = append(slices.DeleteFunc(r.recorded, func(o apply.Object) bool { return slices.ContainsFunc(objects, hasKey(o.Ref.Key())) }), objects...)
		r.last, r.formerHooks = record, append(r.formerHooks, j.storedHookObjects(record)...)
	}
	r.reported, err = j.reportedObjects()
	r.reported = slices.DeleteFunc(r.reported, func(o apply.Object) bool { return slices.ContainsFunc(r.recorded, hasKey(o.Ref.Key())) })
	return r, err
}

// isTakenOver goes by owner references. An orphaning deletion takes them all off, also while the
// operator is down, and a release that the resource has only found never had any.
func (j *job) isTakenOver(ctx context.Context, r *removal) (bool, error) {
	if r.last == nil || slices.ContainsFunc(j.records.All(), func(record *helm.Record) bool { return record.Revision.Named }) {
		return true, nil
	}
	// `helm test` drops a record's owner too, but not those of the objects.
	owner, untied := j.tools.Release.Owner, false
	for _, o := range r.recorded {
		if !owner.IsReferencedBy(o.Body) {
			continue
		}
		live, err := j.tools.Release.Fetch(ctx, o.Ref)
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
		untied = true
	}
	// With no object to tell by, the sign of `helm test` is that it also drops the record's annotations.
	return !untied && r.last.Revision.Sealed && r.last.Revision.Inputs == nil, nil
}

// leave leaves an ordinary Helm release behind. The garbage collector takes the owner references
// off too, but a write that was under way may have put one back.
func (j *job) leave(ctx context.Context, r *removal) error {
	for _, o := range slices.Concat(r.recorded, r.reported) {
		if err := j.tools.Release.Spare(ctx, o.Ref); err != nil && !apierrors.IsForbidden(err) {
			return err
		}
	}
	if err := j.tools.Store.Disown(ctx, j.records.All()...); err != nil {
		return err
	}
	j.result.Removed = true
	j.tools.Observer.Note("ReleaseLeft", "The release and its objects are left as they are")
	return nil
}

// deleteHooks returns the hooks to run. Those of a record that is not sealed are never run: a fresh render gives them.
func (j *job) deleteHooks(ctx context.Context, r *removal) ([]render.Hook, error) {
	how := rendering{revision: 1}
	switch {
	case r.options.NoHooks, r.last != nil && r.last.Removed():
		return nil, nil
	case r.last != nil && r.last.Revision.Sealed:
		j.maskOutput(r.last.Output)
		return r.last.Output.Hooks, nil
	case r.last != nil:
		how.revision = r.last.Revision.Number
	case !j.in.WasDeployed && len(j.records.Unreadable) == 0:
		return nil, nil
	}
	output, err := render.Output{}, j.in.ValuesError
	if err == nil {
		output, err = j.render(ctx, how)
	}
	j.rendering = err != nil
	expected := r.last != nil && slices.ContainsFunc(r.last.Output.Hooks, func(hook render.Hook) bool { return hook.RunsAt(render.PreDelete, render.PostDelete) })
	if err != nil && (expected || causeOf(err) == release.Accident) {
		return nil, fmt.Errorf("the delete hooks have to be rendered anew, which fails (the annotation %suninstall-disable-hooks=true goes on without them): %w", helm.StockPrefix, err)
	}
	j.rendering = false
	return output.Hooks, nil
}

// remove deletes the objects, between the hooks.
func (j *job) remove(ctx context.Context, r *removal, hooks []render.Hook) error {
	tie := object.ByReference
	if j.hasFinalizer(metav1.FinalizerDeleteDependents) {
		// In a foreground deletion, the garbage collector would take a hook as soon as it was made.
		tie = object.ByAnnotations
	}
	err := j.tools.Store.Uninstall(ctx, r.last, hooks, r.options, j.work(ctx, tie, func() error { return j.deleteAll(ctx, r) }, func(timeout time.Duration) error {
		return j.awaitAll(ctx, r.recorded, health.Missing, timeout)
	}))
	if tie == object.ByReference || !j.result.Removed {
		return err
	}
	for _, run := range j.hooks {
		for _, o := range run.Objects() {
			if o.Ref.Name != "" && j.tools.Release.Owner.CanReference(o.Ref.Namespace) {
				_, failure := j.tools.Release.Delete(ctx, o, apply.Deletion{NamedOnly: true})
				err = errors.Join(err, failure)
			}
		}
	}
	return err
}

// deleteAll deletes the objects, last first. One that fails does not keep the rest from being tried.
func (j *job) deleteAll(ctx context.Context, r *removal) error {
	target := j.tools.Release
	var failures []error
	j.result.Remaining = nil
	for i, o := range slices.Backward(slices.Concat(r.reported, r.recorded)) {
		deleted, err := target.Delete(ctx, o, apply.Deletion{NamedOnly: i < len(r.reported), Propagation: r.options.Propagation})
		switch {
		case apierrors.IsForbidden(err) && r.namespaceGoing && j.tools.Watch.ServiceAccountName != "":
			// The account's permissions go with its namespace, and nobody can give them back.
			j.tools.Observer.Warn("ObjectLeft", err.Error())
		case err != nil:
			failures = append(failures, err)
		case deleted != nil:
			j.result.Remaining = append(j.result.Remaining, o.Ref)
		}
	}
	for _, o := range r.formerHooks {
		if err := target.SpareHook(ctx, o); err != nil && !apierrors.IsForbidden(err) {
			failures = append(failures, fmt.Errorf("sparing %s: %w", o.Ref, err))
		}
	}
	if j.mayHaveClaims() {
		if err := target.SpareClaims(ctx); err != nil && !apierrors.IsForbidden(err) {
			failures = append(failures, fmt.Errorf("sparing claims: %w", err))
		}
	}
	j.result.Removed = len(failures) == 0
	return errors.Join(failures...)
}

// mayHaveClaims spares most charts a request that their role does not allow. Values may hold templates too.
func (j *job) mayHaveClaims() bool {
	// They have been JSON before.
	values, _ := jsonvalue.Encode(j.in.Values)
	return j.tools.Recipe.Mentions(object.Claims.Kind) || bytes.Contains(values, []byte(object.Claims.Kind))
}
