// Package dataguard keeps a release's data from being deleted by mistake. It makes an action's pruners,
// reports what they do with data, and removes the owner references that would let the garbage collector take it.
package dataguard

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/skeg-operator/skeg/internal/apply"
	"github.com/skeg-operator/skeg/internal/apply/waiting"
	"github.com/skeg-operator/skeg/internal/config"
	"github.com/skeg-operator/skeg/internal/fate"
	"github.com/skeg-operator/skeg/internal/inventory"
	"github.com/skeg-operator/skeg/internal/kube"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/recipe"
	"github.com/skeg-operator/skeg/internal/refusal"
	"github.com/skeg-operator/skeg/internal/release"
)

// Guard looks after the data of one release, during one action. One goroutine owns it.
type Guard struct {
	Release  *apply.Release
	Recipe   *recipe.Recipe
	Events   Events
	Settings config.Data
	// Limits bound a pruner's wait for finalizers.
	Limits waiting.Limits
	// RetainedBefore are the objects that earlier actions have retained.
	RetainedBefore []object.Ref

	// Retained are those that this action has retained.
	Retained []object.Ref
}

// Events is told what the resource's owner should know.
type Events interface {
	Note(reason, message string)
	Warn(reason, message string)
}

// NewPruner returns a pruner that goes by the watch's settings, and reports what becomes of data.
// Inputs are those of the revision that the release is to have, and may be nil.
func (g *Guard) NewPruner(cause fate.Cause, inputs *release.Inputs) *apply.Pruner {
	return &apply.Pruner{
		Release:         g.Release,
		Cause:           cause,
		ReleaseFacts:    releaseFacts(cause, g.Settings, g.RetainedBefore),
		Inputs:          inputs,
		InCRDsDirectory: g.isInCRDsDirectory,
		Report:          g.Report,
		Limits:          g.Limits,
	}
}

// MayStay lets an upgrade go on without deleting a dropped object that the server refuses to show or delete.
func (g *Guard) MayStay(_ apply.Unwanted, err error) bool {
	// Its webhook, or the server of its kind, may be gone for good.
	if refusal.Of(err) == refusal.NotRefused && !errors.Is(err, kube.ErrUnreachable) {
		return false
	}
	g.Events.Warn("ObjectLeft", "A dropped object stays for now: "+err.Error())
	return true
}

// releaseFacts returns what [fate.Decide] has to know of the release.
func releaseFacts(cause fate.Cause, settings config.Data, retained []object.Ref) fate.Release {
	if cause != fate.Uninstalled {
		return fate.Release{DeletesData: settings.DeleteWhenDropped, ClaimStays: HasClaims(retained)}
	}
	// Under `delete`, the pruner is given the retained claims, and sees for itself whether they stay.
	return fate.Release{DeletesData: settings.DeleteWhenDeleted, ClaimStays: HasClaims(retained) && !settings.DeleteWhenDeleted}
}

// HasClaims reports whether any of some objects is a claim or a volume.
func HasClaims(refs []object.Ref) bool {
	return slices.ContainsFunc(refs, func(ref object.Ref) bool { return object.IsStorage(ref.GroupKind()) })
}

func (g *Guard) isInCRDsDirectory(name string) bool {
	return slices.ContainsFunc(g.Recipe.AllCRDs(), func(file recipe.CRDFile) bool {
		// What cannot be parsed defines nothing.
		objects, _ := file.Objects()
		return slices.ContainsFunc(objects, func(o *unstructured.Unstructured) bool { return o.GetName() == name })
	})
}

// Report gives an event for data that has just been retained or deleted.
func (g *Guard) Report(outcome apply.Outcome) {
	ref := outcome.Object.Ref
	verdict, reason := outcome.Fate.Verdict, outcome.Fate.Reason
	if verdict == fate.Retain {
		g.Retained = append(g.Retained, ref)
	}
	switch {
	case outcome.Repeated:
	case verdict == fate.Retain && outcome.Unlabelled != nil:
		g.Events.Warn("DataRetained", fmt.Sprintf("%s is retained, because %s. It cannot be labelled: %s", ref, reason, outcome.Unlabelled))
	case verdict == fate.Retain:
		g.Events.Warn("DataRetained", fmt.Sprintf("%s is retained, because %s. Delete it once you no longer need it.", ref, reason))
	case verdict == fate.Delete && reason != "":
		g.Events.Note("DataDeleted", "Deleted "+ref.String())
	}
}

// ProtectAll removes the owner reference from those objects that must not have one.
// It makes no request for an object that may have an owner reference, or that cannot have one.
func (g *Guard) ProtectAll(ctx context.Context, objects []inventory.Object) error {
	target := g.Release
	for _, o := range objects {
		if o.Ref.Name == "" || !target.Owner.CanReference(o.Ref.Namespace) || target.Owner.IsReferencedBy(o.Body) {
			continue
		}
		if err := g.WarnIfRefused(target.ProtectByName(ctx, o)); err != nil {
			return err
		}
	}
	return nil
}

// WarnIfRefused turns a refusal into a warning, so that it does not hold up the release. Only a foreground
// deletion is then a danger: any other waits for the uninstall, which fails while it cannot take the reference off.
func (g *Guard) WarnIfRefused(err error) error {
	if reason := refusal.Of(err); reason == refusal.NotRefused || reason == refusal.WebhookDown {
		return err
	}
	g.Events.Warn("DataUnprotected", "A foreground deletion of the resource could take data with it: "+err.Error())
	return nil
}
