package manifest

import (
	"cmp"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/skeg-operator/skeg/internal/fate"
	"github.com/skeg-operator/skeg/internal/helm"
	"github.com/skeg-operator/skeg/internal/inventory"
	"github.com/skeg-operator/skeg/internal/object"
)

// This file writes and reads a [helm.WayBack.ToPrune].

// credentialsAnnotation is only ever on the names in such a manifest, and not on a live object.
const credentialsAnnotation = "skeg.dev/credentials"

// NamesOf returns a manifest that names some objects of attempts. It has all that their fates depend on, since their records will be gone.
func NamesOf(formers inventory.Formers) string {
	var manifest strings.Builder
	for _, former := range formers {
		stub := object.Abridged(former.Object.Body)
		if !former.IsMade() {
			object.Annotate(stub, object.AdoptedAnnotation, "true")
		}
		if former.Object.Credentials {
			object.Annotate(stub, credentialsAnnotation, "true")
		}
		manifest.WriteString(object.Document{}.With([]*unstructured.Unstructured{stub}).String())
	}
	return manifest.String()
}

// formerOf returns what [NamesOf] has noted of an object.
func formerOf(stub inventory.Object) inventory.Former {
	former := inventory.Former{Object: stub, Trusted: true, Origin: fate.Attempt}
	if object.IsAdopted(stub.Body) {
		former.Origin = fate.Adopted
	}
	former.Object.Credentials = stub.Credentials || stub.Body.GetAnnotations()[credentialsAnnotation] != ""
	return former
}

// ToPrune returns the objects of earlier attempts that some records have still to prune.
func (r *Revisions) ToPrune(records ...*helm.Record) (inventory.Formers, error) {
	var formers inventory.Formers
	for _, record := range records {
		sealed := r.Store.WayBackOf(record).ToPrune
		stubs, err := r.Reader.stored("objects to prune", cmp.Or(sealed, record.UnsealedToPrune()), r.Reader.DataOf(record))
		if err != nil {
			return nil, err
		}
		for _, stub := range stubs {
			if sealed != "" || r.Store.Created(record, stub.Ref.Key()) {
				formers = append(formers, formerOf(stub))
			}
		}
	}
	return formers, nil
}
