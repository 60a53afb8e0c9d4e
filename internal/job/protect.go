package job

import (
	"context"

	"github.com/skeg-operator/skeg/internal/apply"
)

// protect takes the resource's owner reference off the objects that earlier operators have put it
// on, and that the garbage collector must not take: data, credentials and what is marked keep.
func (j *job) protect(ctx context.Context) error {
	target := j.tools.Release
	objects, err := j.reportedObjects()
	if err != nil {
		return err
	}
	if j.records.Deployed != nil {
		// The status repeats that record, and knows less of it.
		objects = nil
	}
	for _, record := range j.records.Current() {
		recorded, err := j.objectsOf(record)
		if err != nil {
			return err
		}
		objects = append(objects, recorded...)
	}
	for _, record := range j.records.All() {
		objects = append(objects, j.storedHookObjects(record)...)
	}
	if err := j.protectAll(ctx, objects); err != nil {
		return err
	}
	return j.warnIfRefused(target.SpareDefinitions(ctx, j.tools.Recipe.AllDefinitions()))
}

// protectAll makes no request for an object that may have an owner reference, or that cannot have one.
func (j *job) protectAll(ctx context.Context, objects []apply.Object) error {
	target := j.tools.Release
	for _, o := range objects {
		if o.Ref.Name == "" || !target.Owner.CanReference(o.Ref.Namespace) || target.Owner.IsReferencedBy(o.Body) {
			continue
		}
		if err := j.warnIfRefused(target.ProtectByName(ctx, o)); err != nil {
			return err
		}
	}
	return nil
}

// warnIfRefused turns a refusal into a warning, so that it does not hold up the release. Only a foreground
// deletion is then a danger: any other waits for the uninstall, which fails while it cannot take the reference off.
func (j *job) warnIfRefused(err error) error {
	if refusal := apply.RefusalOf(err); refusal == apply.NotRefused || refusal == apply.WebhookDown {
		return err
	}
	j.tools.Observer.Warn("DataUnprotected", "A foreground deletion of the resource could take data with it: "+err.Error())
	return nil
}
