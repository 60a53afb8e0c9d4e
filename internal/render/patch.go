package render

import (
	"cmp"
	"fmt"
	"maps"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/skeg-operator/skeg/internal/config"
	"github.com/skeg-operator/skeg/internal/jsonvalue"
	"github.com/skeg-operator/skeg/internal/object"
)

// patched returns an output with some patches applied to its objects and its hooks. A hook whose object is deleted goes.
func (o Output) patched(patches []config.Patch, namespace string) (Output, error) {
	if len(patches) == 0 {
		return o, nil
	}
	manifest, err := patchManifest(o.Manifest, patches, namespace)
	if err != nil {
		return Output{}, err
	}
	result := Output{Manifest: manifest, Notes: o.Notes}
	for _, hook := range o.Hooks {
		manifest, err := patchManifest(hook.Manifest, patches, namespace)
		if err != nil {
			return Output{}, err
		}
		if manifest == "" {
			continue
		}
		hook, err = hook.withManifest(strings.TrimPrefix(manifest, "---\n"))
		if err != nil {
			return Output{}, err
		}
		result.Hooks = append(result.Hooks, hook)
	}
	return result, nil
}

// patchManifest leaves the text of a document that no patch changes as it is.
func patchManifest(manifest string, patches []config.Patch, namespace string) (string, error) {
	documents, err := object.Documents(manifest)
	if err != nil {
		return "", err
	}
	var text strings.Builder
	for _, document := range documents {
		var objects []*unstructured.Unstructured
		changed := false
		for _, rendered := range document.Objects {
			patched, err := patchObject(rendered, patches, namespace)
			if err != nil {
				return "", err
			}
			changed = changed || patched == nil || !jsonvalue.Equal(patched.Object, rendered.Object)
			if patched != nil {
				objects = append(objects, patched)
			}
		}
		switch {
		case !changed:
			text.WriteString(document.String())
		case len(objects) > 0:
			text.WriteString(document.With(objects).String())
		}
	}
	return text.String(), nil
}

// PatchFailure is in the message of a render that a patch has failed.
const PatchFailure = "cannot be applied to"

// patchObject returns nil for an object that a patch deletes.
func patchObject(rendered *unstructured.Unstructured, patches []config.Patch, namespace string) (*unstructured.Unstructured, error) {
	for i, patch := range patches {
		match, err := patch.Match()
		if err != nil {
			return nil, err
		}
		if !match.Matches(placed(rendered, namespace)) {
			continue
		}
		patched, err := Patch(rendered, patch)
		if err != nil {
			return nil, fmt.Errorf("patch %d %s %s %s: %w", i+1, PatchFailure, rendered.GetKind(), rendered.GetName(), err)
		}
		if patched == nil {
			return nil, nil
		}
		rendered = patched
	}
	return rendered, nil
}

// placed returns an object as a match sees it: in the release's namespace, unless it names another.
func placed(rendered *unstructured.Unstructured, namespace string) *unstructured.Unstructured {
	view := &unstructured.Unstructured{Object: maps.Clone(rendered.Object)}
	view.Object["metadata"] = jsonvalue.Clone(rendered.Object["metadata"])
	view.SetNamespace(cmp.Or(rendered.GetNamespace(), namespace))
	return view
}

// Patch returns an object with a patch applied, whatever that matches. It returns nil if the patch deletes the object.
func Patch(rendered *unstructured.Unstructured, patch config.Patch) (*unstructured.Unstructured, error) {
	content, err := apply(patch, rendered)
	if content == nil {
		return nil, err
	}
	// Parsing checks that it is still an object, and folds a Secret's stringData as a render's is.
	objects, err := object.Parse(object.Document{}.With([]*unstructured.Unstructured{{Object: content}}).Text)
	if len(objects) == 0 {
		return nil, err
	}
	return objects[0], nil
}

func apply(patch config.Patch, to *unstructured.Unstructured) (map[string]any, error) {
	if patch.Image != "" {
		changed := jsonvalue.Clone(to.Object)
		object.ReplaceImages(changed, func(image string) string {
			if image == patch.Image {
				return patch.Replacement
			}
			return image
		})
		return changed, nil
	}
	text, err := jsonvalue.Encode(to.Object)
	if err != nil {
		return nil, err
	}
	if patch.IsMerge() {
		return merge(to.GroupVersionKind(), text, []byte(patch.JSON))
	}
	operations, err := jsonpatch.DecodePatch([]byte(patch.JSON))
	if err != nil {
		return nil, err
	}
	text, err = operations.Apply(text)
	if err != nil {
		return nil, err
	}
	return jsonvalue.Decode(text)
}

// merge works as `kubectl patch` does: only a built-in kind has lists that merge by a key.
func merge(kind schema.GroupVersionKind, text, patch []byte) (map[string]any, error) {
	directives, err := jsonvalue.Decode(patch)
	if err != nil || directives["$patch"] == "delete" {
		return nil, err
	}
	typed, unknown := scheme.Scheme.New(kind)
	if unknown == nil {
		text, err = strategicpatch.StrategicMergePatch(text, patch, typed)
	} else {
		text, err = jsonpatch.MergePatch(text, patch)
	}
	if err != nil {
		return nil, err
	}
	return jsonvalue.Decode(text)
}
