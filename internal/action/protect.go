package action

import (
	"context"

	"github.com/skeg-operator/skeg/internal/crds"
)

// protect takes the resource's owner reference off the objects that earlier operators have put it
// on, and that the garbage collector must not take: data, credentials and what is marked keep.
func (a *action) protect(ctx context.Context) error {
	objects, err := a.manifests.Reported(a.request.ReportedManifest)
	if err != nil {
		return err
	}
	if a.records.Deployed != nil {
		// The status repeats that record, and knows less of it.
		objects = nil
	}
	attempted, err := a.revisions.ToPrune(a.records.Current()...)
	if err != nil {
		return err
	}
	objects = append(objects, attempted.Objects()...)
	for _, record := range a.records.Current() {
		recorded, err := a.revisions.ObjectsOf(record)
		if err != nil {
			return err
		}
		objects = append(objects, recorded...)
	}
	for _, record := range a.records.All() {
		objects = append(objects, a.manifests.StoredHookObjects(record)...)
	}
	if err := a.guard.ProtectAll(ctx, objects); err != nil {
		return err
	}
	return a.guard.WarnIfRefused(crds.RemoveOwner(ctx, a.tools.Release, a.tools.Recipe.AllCRDs()))
}
