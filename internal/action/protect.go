package action

import (
	"context"

	"github.com/skeg-operator/skeg/internal/apply"
)

// protect takes the resource's owner reference off the objects that earlier operators have put it
// on, and that the garbage collector must not take: data, credentials and what is marked keep.
func (a *action) protect(ctx context.Context) error {
	target := a.tools.Release
	objects, err := a.reportedObjects()
	if err != nil {
		return err
	}
	if a.records.Deployed != nil {
		// The status repeats that record, and knows less of it.
		objects = nil
	}
	for _, record := range a.records.Current() {
		recorded, err := a.objectsOf(record)
		if err != nil {
			return err
		}
		objects = append(objects, recorded...)
	}
	for _, record := range a.records.All() {
		objects = append(objects, a.storedHookObjects(record)...)
	}
	if err := a.protectAll(ctx, objects); err != nil {
		return err
	}
	return a.warnIfRefused(target.RemoveOwnerFromCRDs(ctx, a.tools.Recipe.AllCRDs()))
}

// protectAll makes no request for an object that may have an owner reference, or that cannot have one.
func (a *action) protectAll(ctx context.Context, objects []apply.Object) error {
	target := a.tools.Release
	for _, o := range objects {
		if o.Ref.Name == "" || !target.Owner.CanReference(o.Ref.Namespace) || target.Owner.IsReferencedBy(o.Body) {
			continue
		}
		if err := a.warnIfRefused(target.ProtectByName(ctx, o)); err != nil {
			return err
		}
	}
	return nil
}

// warnIfRefused turns a refusal into a warning, so that it does not hold up the release. Only a foreground
// deletion is then a danger: any other waits for the uninstall, which fails while it cannot take the reference off.
func (a *action) warnIfRefused(err error) error {
	if refusal := apply.RefusalOf(err); refusal == apply.NotRefused || refusal == apply.WebhookDown {
		return err
	}
	a.tools.Observer.Warn("DataUnprotected", "A foreground deletion of the resource could take data with it: "+err.Error())
	return nil
}
