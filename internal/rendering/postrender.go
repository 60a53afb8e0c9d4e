package rendering

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/skeg-operator/skeg/internal/jsonvalue"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/refusal"
	"github.com/skeg-operator/skeg/internal/render"
)

// PostRenderer is a hybrid operator's last word on the rendered objects.
type PostRenderer func(ctx context.Context, rendered Rendered) ([]*unstructured.Unstructured, error)

// Rendered is what a post-renderer is given. All of it is copied, so it may be changed.
type Rendered struct {
	Resource *unstructured.Unstructured
	Values   map[string]any
	Objects  []*unstructured.Unstructured
}

// postRender returns an output as the post-renderer leaves it.
func (r *Renderer) postRender(ctx context.Context, output render.Output) (render.Output, error) {
	documents, err := r.Manifests.Parser.Documents(output.Manifest)
	if err != nil {
		return output, &refusal.InvalidError{Err: fmt.Errorf("the manifest: %w", err)}
	}
	rendered := Rendered{Resource: r.Resource.DeepCopy(), Values: jsonvalue.Clone(r.Values)}
	for _, o := range object.ObjectsOf(documents) {
		rendered.Objects = append(rendered.Objects, o.DeepCopy())
	}
	end := r.Yielder.IfSlow()
	objects, err := r.PostRenderer(ctx, rendered)
	end()
	if err != nil {
		return output, fmt.Errorf("the post-renderer: %w", err)
	}
	var text strings.Builder
	for _, o := range objects {
		if o == nil {
			return output, errors.New("the post-renderer has returned a nil object")
		}
		content, err := jsonvalue.Normalize(o.Object)
		if err != nil {
			return output, fmt.Errorf("the post-renderer has made %s %s, which is not JSON: %w", o.GetKind(), o.GetName(), err)
		}
		text.WriteString(documentFor(&unstructured.Unstructured{Object: content}, documents).String())
	}
	output.Manifest = text.String()
	r.Manifests.Mask(output)
	return output, nil
}

// documentFor keeps the comment that names an object's template and, if the object is unchanged, all of its text.
func documentFor(o *unstructured.Unstructured, rendered []object.Document) object.Document {
	at := slices.IndexFunc(rendered, func(d object.Document) bool {
		return len(d.Objects) == 1 && d.Objects[0].GetKind() == o.GetKind() && d.Objects[0].GetName() == o.GetName() && d.Objects[0].GetNamespace() == o.GetNamespace()
	})
	switch {
	case at < 0:
		return object.Document{}.With([]*unstructured.Unstructured{o})
	case jsonvalue.Equal(rendered[at].Objects[0].Object, o.Object):
		return rendered[at]
	}
	return rendered[at].With([]*unstructured.Unstructured{o})
}
