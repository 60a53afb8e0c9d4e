package action

import (
	"bytes"
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/skeg-operator/skeg/internal/apply"
	"github.com/skeg-operator/skeg/internal/fate"
	"github.com/skeg-operator/skeg/internal/inventory"
	"github.com/skeg-operator/skeg/internal/jsonvalue"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/release"
	"github.com/skeg-operator/skeg/internal/status"
)

// This file says which objects an uninstall gives to its pruner.

// pruneObjects deals with the release's objects, last first, and with all of its data.
func (r *removal) pruneObjects(ctx context.Context) error {
	r.result.Remaining = nil
	r.pruner = r.guard.NewPruner(fate.Uninstalled, nil)
	r.pruner.Propagation = r.options.Propagation
	r.pruner.ChartVersion = r.dataVersion()
	r.pruner.Report = func(outcome apply.Outcome) {
		r.guard.Report(outcome)
		if outcome.Fate.Verdict == fate.Delete {
			r.result.Remaining = append(r.result.Remaining, outcome.Object.Ref)
		}
	}
	r.pruner.Tolerate = func(u apply.Unwanted, err error) bool {
		stays, warn := r.mayStay(u, err, r.tools.Watch.ServiceAccountName != "")
		if warn {
			r.tools.Reporter.Warn("ObjectLeft", err.Error())
		}
		return stays
	}

	unwanted := r.unwantedObjects(r.hookObjectsOf(), &r.request)
	claims, err := r.unlisted(ctx, object.Claims, unwanted)
	if err == nil {
		err = r.pruner.Prune(ctx, append(unwanted, claims...))
	}
	r.result.Removed = err == nil
	return err
}

// unwantedObjects returns what is known by name, but for the hooks' objects that a post-delete hook may need.
func (r *removal) unwantedObjects(hookObjects []inventory.Object, request *Request) []apply.Unwanted {
	var unwanted []apply.Unwanted
	add := func(u apply.Unwanted) {
		if !slices.ContainsFunc(unwanted, func(known apply.Unwanted) bool { return known.Object.Ref.Key() == u.Object.Ref.Key() }) {
			unwanted = append(unwanted, u)
		}
	}
	for _, o := range slices.Backward(r.recorded) {
		add(apply.Unwanted{Object: o, Origin: fate.Revision})
	}
	for _, o := range slices.Backward(r.reported) {
		u := apply.Unwanted{Object: o, Origin: fate.Revision, NamedOnly: true}
		if object.IsData(o.Ref.GroupKind()) && !request.WasDeployed {
			u.Origin = fate.Adopted
		}
		add(u)
	}
	for _, o := range hookObjects {
		if object.IsData(o.Ref.GroupKind()) {
			add(apply.UnwantedHook(o))
		}
	}
	if request.Data.DeleteWhenDeleted {
		for _, ref := range request.Retained {
			add(apply.Unwanted{Object: namedObject(ref), Origin: fate.Revision, NamedOnly: true})
		}
	}
	for _, former := range r.toPrune {
		add(apply.Unwanted{Object: former.Object, Origin: former.Origin})
	}
	return unwanted
}

// pruneHookObjects deals with what hooks have left, and with the Secrets that no record lists.
// It leaves a hook's object in another namespace, as Helm does, unless it may have to be retained. One that is
// cluster-scoped goes: a webhook whose server has been deleted would block the cluster.
func (r *removal) pruneHookObjects(ctx context.Context) error {
	var unwanted []apply.Unwanted
	for _, o := range r.hookObjectsOf() {
		isRecorded := slices.ContainsFunc(r.recorded, hasKey(o.Ref.Key()))
		if !isRecorded && (o.MayBeRetained() || o.Ref.Namespace == "" || r.tools.Release.Owner.CanReference(o.Ref.Namespace)) {
			unwanted = append(unwanted, apply.UnwantedHook(o))
		}
	}
	secrets, err := r.unlisted(ctx, object.Secrets, slices.Concat(unwanted, r.unwantedObjects(r.hookObjectsOf(), &r.request)))
	if err != nil {
		return err
	}
	// Nobody waits for these to be gone.
	r.pruner.Report = r.guard.Report
	r.pruner.Propagation = ""
	return r.pruner.Prune(ctx, append(unwanted, secrets...))
}

// hookObjectsOf returns the objects that the records' hooks, or this uninstall's, may have left. Each is there once.
func (r *removal) hookObjectsOf() []inventory.Object {
	all := slices.Clone(r.formerHooks)
	for _, run := range r.hookRuns() {
		all = append(all, run.Objects()...)
	}
	var distinct []inventory.Object
	for _, o := range slices.Backward(all) {
		if o.Ref.Name != "" && !slices.ContainsFunc(distinct, hasKey(o.Ref.Key())) {
			distinct = append(distinct, o)
		}
	}
	return distinct
}

// unlisted finds the claims or Secrets of a release with claims that only a lost record has listed.
func (r *removal) unlisted(ctx context.Context, kind object.Resource, known []apply.Unwanted) ([]apply.Unwanted, error) {
	if !r.data.Claims && !r.pruner.ReleaseFacts.ClaimStays && !r.mentionsClaims() {
		// That saves most charts a request that their role does not allow.
		return nil, nil
	}
	listed, err := r.tools.Release.Unlisted(ctx, kind, known)
	if apierrors.IsForbidden(err) {
		// The claims of a StatefulSet that an earlier revision had may well be there.
		r.pruner.ReleaseFacts.ClaimStays = r.pruner.ReleaseFacts.ClaimStays || kind == object.Claims && r.data.Claims
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("listing the release's %s: %w", kind.Plural, err)
	}
	origin := fate.Revision
	if object.IsData(kind.GroupKind()) {
		origin = fate.Adopted
	}
	var unwanted []apply.Unwanted
	for _, o := range listed {
		ref := object.Ref{Resource: kind, Namespace: o.Namespace, Name: o.Name}
		unwanted = append(unwanted, apply.Unwanted{Object: namedObject(ref), Origin: origin, NamedOnly: true})
	}
	return unwanted, nil
}

// mentionsClaims looks at the values too, since they may hold templates.
func (a *action) mentionsClaims() bool {
	// They have been JSON before.
	values, _ := jsonvalue.Encode(a.request.Values)
	return a.tools.Recipe.Mentions(object.Claims.Kind) || bytes.Contains(values, []byte(object.Claims.Kind))
}

// namedObject is for an object of which only the name is known. A Secret may hold anything, so it counts as credentials.
func namedObject(ref object.Ref) inventory.Object {
	return inventory.Object{Ref: ref, Body: ref.Stub(), Credentials: release.Data{Unknown: true}.IsCredentials(ref)}
}

// mayStay reports whether an object that the uninstall is not allowed to deal with may simply stay,
// and whether that deserves a warning. Impersonates is set if the uninstall acts as a service account of the namespace.
func (r *removal) mayStay(u apply.Unwanted, err error, impersonates bool) (stays, warn bool) {
	switch {
	case !apierrors.IsForbidden(err):
		return false, false
	case r.namespaceGoing && impersonates:
		// The account's permissions go with its namespace, and nobody can give them back.
		return true, true
	case inventory.Contains(r.unconfirmed, u.Object.Ref.Key()):
		return true, !u.NamedOnly
	}
	// An earlier operator may have put an owner reference on a hook's data, and that has to come off first.
	mayBeCollected := u.Object.MayBeRetained() && r.data.Unknown
	// A role need not let the operator read or delete what a hook has left.
	return u.Origin == fate.EarlierHook && !mayBeCollected, false
}

// dataVersion returns the chart version that the release's data is for, or "".
func (r *removal) dataVersion() string {
	if r.records.Deployed != nil {
		return r.records.Deployed.ChartVersion
	}
	return status.Of(r.request.Resource).KnownVersions().Running
}
