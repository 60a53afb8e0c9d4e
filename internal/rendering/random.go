package rendering

import (
	"context"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/skeg-operator/skeg/internal/apply"
	"github.com/skeg-operator/skeg/internal/inventory"
	"github.com/skeg-operator/skeg/internal/jsonvalue"
	"github.com/skeg-operator/skeg/internal/kube"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/object/fields"
	"github.com/skeg-operator/skeg/plugins/strategy"
)

// KeepRandom returns a rendered manifest with all that is random in it replaced by the values that are in use, certificates
// included, so that taking in a running release rolls nothing. The change wants the manifest's objects, and has been surveyed.
func (r *Renderer) KeepRandom(ctx context.Context, how Options, text string, change *apply.Change, survey apply.Survey) (string, error) {
	documents, err := r.Manifests.Parser.Documents(text)
	if err != nil {
		return "", err
	}
	renders, err := r.RenderTwin(ctx, how, object.ObjectsOf(documents))
	if err != nil {
		return "", err
	}
	var result strings.Builder
	// The wanted objects are those of the documents, in order.
	wanted := change.Wanted
	for _, document := range documents {
		edited := slices.Clone(document.Objects)
		changed := false
		for i, rendered := range document.Objects {
			twin := slices.IndexFunc(renders.Second, object.Is(rendered))
			if twin < 0 || jsonvalue.Equal(rendered.Object, renders.Second[twin].Object) {
				continue
			}
			inUse, err := versionInUse(wanted[i], survey.Existing, change.Former)
			if err != nil {
				return "", err
			}
			kept, err := r.withRandomInUse(ctx, wanted[i], inUse, renders.Second[twin])
			if err != nil {
				return "", err
			}
			if kept != nil {
				edited[i] = kept
				changed = true
			}
		}
		wanted = wanted[len(document.Objects):]
		if changed {
			document = document.With(edited)
		}
		result.WriteString(document.String())
	}
	return result.String(), nil
}

// withRandomInUse returns a rendered object with the value in use of each field in which it
// differs from its twin. It returns nil if there is none.
func (r *Renderer) withRandomInUse(ctx context.Context, o inventory.Object, inUse, twin *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	if inUse == nil || !o.Ref.Served() {
		return nil, nil
	}
	schema, err := r.Release.Cluster.Discovery.Schema(ctx, o.Ref.GroupVersionKind)
	if err != nil {
		return nil, err
	}
	kept := o.Rendered().DeepCopy()
	random := RandomFields(inUse.Object, kept.Object, twin.Object, schema.Fields)
	if len(random) == 0 {
		return nil, nil
	}
	fields.Copy(kept.Object, random, inUse.Object, schema.Fields)
	return kept, nil
}

// RandomFields returns where two renders of an object differ, and the version in use does so only in what is random.
func RandomFields(inUse, first, second map[string]any, schema *strategy.Schema) []fields.Path {
	// Text that is random in part may have another part that the user has just corrected.
	return slices.DeleteFunc(fields.Diff(first, second, schema), func(path fields.Path) bool {
		return object.FieldDiffers(fields.Get(inUse, path, schema), fields.Get(first, path, schema), fields.Get(second, path, schema))
	})
}

// versionInUse returns the live object or, if a restore has left that out, the record's, in whichever namespace that has it.
func versionInUse(o inventory.Object, existing map[object.Key]*kube.Snapshot, formers []inventory.Former) (*unstructured.Unstructured, error) {
	if live := existing[o.Ref.Key()]; live != nil {
		return live.Unstructured()
	}
	for _, former := range slices.Backward(formers) {
		if stored := former.Object; stored.Ref.GroupKind() == o.Ref.GroupKind() && stored.Ref.Name == o.Ref.Name && !former.NamedOnly {
			return stored.Body, nil
		}
	}
	return nil, nil
}
