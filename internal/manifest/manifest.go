// Package manifest turns manifests, rendered or stored, into objects. A [Reader] reads any manifest or hook, and
// [Revisions] says which objects a release's records list, and how far each can be trusted. Neither writes to the cluster.
package manifest

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/skeg-operator/skeg/internal/apply"
	"github.com/skeg-operator/skeg/internal/helm"
	"github.com/skeg-operator/skeg/internal/inventory"
	"github.com/skeg-operator/skeg/internal/mask"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/refusal"
	"github.com/skeg-operator/skeg/internal/release"
	"github.com/skeg-operator/skeg/internal/render"
)

// Reader reads the manifests of one action. One goroutine owns it.
type Reader struct {
	// Parser remembers the documents that have been parsed.
	Parser object.Parser
	// Masks is given the values of the Secrets that are read.
	Masks *mask.Set
	// Release gives the objects their addresses and their owner.
	Release *apply.Release
}

// Parse returns the objects of a manifest, which are shared and must not be changed. An error
// about any object may quote a Secret among them, so those are masked from now on.
func (r *Reader) Parse(origin, manifest string) ([]*unstructured.Unstructured, error) {
	documents, err := r.Parser.Documents(manifest)
	if err != nil {
		return nil, &refusal.InvalidError{Err: fmt.Errorf("the %s: %w", origin, err)}
	}
	objects := object.ObjectsOf(documents)
	r.Masks.PutRendered(origin, objects)
	return objects, nil
}

// Mask masks the Secrets among a render's objects and hooks. What cannot be parsed is reported when it is needed.
func (r *Reader) Mask(output render.Output) {
	_, _ = r.Parse("manifest", output.Manifest)
	var secrets string
	for _, hook := range output.Hooks {
		if hook.Kind == object.Secrets.Kind {
			secrets += "\n---\n" + hook.Manifest
		}
	}
	_, _ = r.Parse("hooks", secrets)
}

// ObjectsIn returns the objects of a manifest and of its hooks. What cannot be parsed is reported when it is needed.
func (r *Reader) ObjectsIn(output render.Output) []*unstructured.Unstructured {
	documents, _ := r.Parser.Documents(output.Manifest)
	objects := object.ObjectsOf(documents)
	for _, hook := range output.Hooks {
		if !hook.IsTest() {
			documents, _ = r.Parser.Documents(hook.Manifest)
			objects = append(objects, object.ObjectsOf(documents)...)
		}
	}
	return objects
}

// TextOutsideSecrets returns an output's notes, and the text in those objects of its manifest that are no Secrets.
func (r *Reader) TextOutsideSecrets(output render.Output) string {
	texts := []string{output.Notes}
	// What cannot be parsed is never shown.
	documents, _ := r.Parser.Documents(output.Manifest)
	for _, o := range object.ObjectsOf(documents) {
		if !object.IsSecret(o.Object) && o.GroupVersionKind().GroupKind() != object.CRDs.GroupKind() {
			texts = append(texts, mask.Strings(o.Object)...)
		}
	}
	return strings.Join(texts, "\n") + "\n"
}

// DataOf returns what is known of the data of a record.
func (r *Reader) DataOf(record *helm.Record) release.Data {
	if record.Revision.Inputs.IsComplete() {
		return record.Data(nil)
	}
	// A manifest that cannot be parsed has no objects.
	documents, _ := r.Parser.Documents(record.Output.Manifest)
	return record.Data(object.ObjectsOf(documents))
}

// stored returns the objects of a stored manifest. One that cannot be parsed has been tampered with, and has none.
func (r *Reader) stored(origin, manifest string, data release.Data) ([]inventory.Object, error) {
	rendered, _ := r.Parse(origin, manifest)
	return r.Release.Placer().PlaceStored(rendered, data)
}

// Reported returns the objects of the manifest in a resource's status.
func (r *Reader) Reported(masked string) ([]inventory.Object, error) {
	// Masks are not to be taken for secret values, so this does not call [Reader.Parse].
	rendered, _ := object.Parse(masked)
	return r.Release.Placer().PlaceStored(rendered, release.UnknownData(rendered))
}
