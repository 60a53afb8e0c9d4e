package action

import (
	"context"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/skeg-operator/skeg/internal/apply"
	"github.com/skeg-operator/skeg/internal/jsonvalue"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/object/fields"
	"github.com/skeg-operator/skeg/plugins/strategy"
)

// keepRandom replaces all that is random in a render with the values that are in use, certificates
// included, so that taking in a running release rolls nothing.
func (a *action) keepRandom(ctx context.Context, d *deployment) error {
	documents, err := a.result.Parser.Documents(d.output.Manifest)
	if err != nil {
		return err
	}
	renders, err := a.renderTwin(ctx, d.rendering, object.ObjectsOf(documents))
	if err != nil {
		return err
	}
	var manifest strings.Builder
	// The wanted objects are those of the documents, in order.
	wanted := d.change.Wanted
	for _, document := range documents {
		edited, changed := slices.Clone(document.Objects), false
		for i, rendered := range document.Objects {
			twin := slices.IndexFunc(renders.Second, object.Is(rendered))
			if twin < 0 || jsonvalue.Equal(rendered.Object, renders.Second[twin].Object) {
				continue
			}
			kept, err := a.withRandomInUse(ctx, d, wanted[i], renders.Second[twin])
			if err != nil {
				return err
			}
			if kept != nil {
				edited[i], changed = kept, true
			}
		}
		wanted = wanted[len(document.Objects):]
		if changed {
			document = document.With(edited)
		}
		manifest.WriteString(document.String())
	}
	d.output.Manifest = manifest.String()
	return a.want(ctx, d)
}

// withRandomInUse returns a rendered object with the value in use of each field in which it
// differs from its twin. It returns nil if there is none.
func (a *action) withRandomInUse(ctx context.Context, d *deployment, o apply.Object, twin *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	inUse, err := d.inUse(o)
	if inUse == nil || !o.Ref.Served() {
		return nil, err
	}
	schema, err := a.tools.Release.Cluster.Discovery.Schema(ctx, o.Ref.GroupVersionKind)
	if err != nil {
		return nil, err
	}
	kept := o.Rendered().DeepCopy()
	random := randomFields(inUse.Object, kept.Object, twin.Object, schema.Fields)
	if len(random) == 0 {
		return nil, nil
	}
	fields.Copy(kept.Object, random, inUse.Object, schema.Fields)
	return kept, nil
}

// randomFields returns where two renders of an object differ, and the version in use does so only in what is random.
func randomFields(inUse, first, second map[string]any, schema *strategy.Schema) []fields.Path {
	// Text that is random in part may have another part that the user has just corrected.
	return slices.DeleteFunc(fields.Diff(first, second, schema), func(path fields.Path) bool {
		return object.FieldDiffers(fields.Get(inUse, path, schema), fields.Get(first, path, schema), fields.Get(second, path, schema))
	})
}

// inUse returns the live object or, if a restore has left that out, the record's, in whichever namespace that has it.
func (d *deployment) inUse(o apply.Object) (*unstructured.Unstructured, error) {
	if live := d.survey.Existing[o.Ref.Key()]; live != nil {
		return live.Unstructured()
	}
	for _, former := range slices.Backward(d.change.Former) {
		if stored := former.Object; stored.Ref.GroupKind() == o.Ref.GroupKind() && stored.Ref.Name == o.Ref.Name && !former.NamedOnly {
			return stored.Body, nil
		}
	}
	return nil, nil
}
