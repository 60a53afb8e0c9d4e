package manifest

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/skeg-operator/skeg/internal/fate"
	"github.com/skeg-operator/skeg/internal/helm"
	"github.com/skeg-operator/skeg/internal/inventory"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/release"
)

// Revisions gives the objects of a release's records.
type Revisions struct {
	Reader  *Reader
	Store   *helm.Store
	Records *helm.Records
	// Trusted are the objects of an unsealed deployed record that a take-over has verified.
	Trusted map[object.Key]bool
}

// ObjectsOf returns the objects of a record's manifest.
func (r *Revisions) ObjectsOf(record *helm.Record) ([]inventory.Object, error) {
	return r.Reader.stored(fmt.Sprint("record ", slices.Index(r.Records.All(), record)), record.Output.Manifest, r.Reader.DataOf(record))
}

// Older returns the objects of the revisions before the deployed one that are not retired.
func (r *Revisions) Older() (inventory.Formers, error) {
	var formers inventory.Formers
	for _, record := range r.Records.Unretired() {
		objects, err := r.ObjectsOf(record)
		if err != nil {
			return nil, err
		}
		for _, o := range objects {
			formers = append(formers, r.olderFormer(record, o))
		}
	}
	return formers, nil
}

// olderFormer describes an object of an older revision. One that a forged record could have listed counts as adopted.
func (r *Revisions) olderFormer(record *helm.Record, o inventory.Object) inventory.Former {
	key := o.Ref.Key()
	if record.IsAbandoned() {
		return unfinishedFormer(o, record.Revision, r.Store.Created(record, key))
	}
	former := inventory.Former{Object: o}
	isPlain := !o.MayBeRetained() && r.Records.Deployed.Revision.Sealed
	if isPlain || record.Revision.Sealed || r.Store.Verified(r.Records, record, key) {
		former.Origin = fate.Revision
	}
	return former
}

// Deployed returns the objects of the deployed revision, if there is one.
func (r *Revisions) Deployed() ([]inventory.Former, error) {
	record := r.Records.Deployed
	if record == nil {
		return nil, nil
	}
	objects, err := r.ObjectsOf(record)
	formers := make([]inventory.Former, len(objects))
	for i, o := range objects {
		formers[i] = deployedFormer(o, record.Revision, r.Trusted[o.Ref.Key()])
	}
	return formers, err
}

// Unfinished returns the objects of the unfinished revisions that may have written any, and of the attempts before them.
// Those that a revision has not created were there before it, and were only adopted.
func (r *Revisions) Unfinished() ([]inventory.Former, error) {
	var formers []inventory.Former
	for _, record := range r.Records.Unfinished {
		if record.Revision.Untouched {
			continue
		}
		toPrune, err := r.ToPrune(record)
		if err != nil {
			return nil, err
		}
		formers = append(formers, toPrune...)
		objects, err := r.ObjectsOf(record)
		if err != nil {
			return nil, err
		}
		for _, o := range objects {
			formers = append(formers, unfinishedFormer(o, record.Revision, r.Store.Created(record, o.Ref.Key())))
		}
	}
	return formers, nil
}

// Running returns the objects that were running otherwise than the deployed record says, before some records were begun.
func (r *Revisions) Running(records []*helm.Record) ([]inventory.Object, error) {
	var manifest string
	for _, record := range records {
		manifest = cmp.Or(manifest, r.Store.WayBackOf(record).Running)
	}
	if manifest == "" {
		return nil, nil
	}
	return r.Reader.stored("running objects", manifest, r.Reader.DataOf(r.Records.Deployed))
}

// deployedFormer describes an object of the deployed revision. Data that a forged record could have listed counts as adopted.
func deployedFormer(o inventory.Object, revision release.Revision, verified bool) inventory.Former {
	former := inventory.Former{
		Object:   o,
		Deployed: true,
		Taken:    revision.Taken(),
		Trusted:  revision.Sealed || verified,
	}
	if former.Trusted || !object.IsData(o.Ref.GroupKind()) {
		former.Origin = fate.Revision
	}
	return former
}

// unfinishedFormer describes an object of an unfinished revision. A record with no seal does not say
// what it has created. Its data then counts as adopted, since a mistake would lose it, and the rest as created.
func unfinishedFormer(o inventory.Object, revision release.Revision, created bool) inventory.Former {
	former := inventory.Former{Object: o, Trusted: revision.Sealed}
	if created || !revision.Sealed && !object.IsData(o.Ref.GroupKind()) {
		former.Origin = fate.Attempt
	}
	return former
}
