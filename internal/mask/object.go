package mask

import (
	"maps"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/skeg-operator/skeg/internal/release/charts"
	"github.com/skeg-operator/skeg/plugins/strategy"
)

// Object returns a copy of an object with a Secret's data, and secret values
// anywhere else, masked. Keys and the object's identity stay readable.
func (s *Set) Object(object map[string]any) map[string]any {
	if object == nil {
		return nil
	}
	masked, _ := s.value(object).(map[string]any)
	masked["apiVersion"], masked["kind"] = object["apiVersion"], object["kind"]
	if metadata, ok := masked["metadata"].(map[string]any); ok {
		original, _ := object["metadata"].(map[string]any)
		for _, key := range []string{"name", "namespace"} {
			if value, ok := original[key]; ok {
				metadata[key] = value
			}
		}
	}
	if charts.IsSecret(object) {
		for _, field := range []string{"data", "stringData"} {
			entries, isMap := masked[field].(map[string]any)
			for key := range maps.Keys(entries) {
				entries[key] = Placeholder
			}
			if !isMap && masked[field] != nil {
				masked[field] = Placeholder
			}
		}
	}
	return masked
}

func (s *Set) value(value any) any {
	switch value := value.(type) {
	case map[string]any:
		masked := make(map[string]any, len(value))
		for key, field := range value {
			masked[key] = s.value(field)
		}
		return masked
	case []any:
		masked := make([]any, len(value))
		for i, item := range value {
			masked[i] = s.value(item)
		}
		return masked
	case string:
		return s.Text(value)
	}
	for _, text := range Strings(value) {
		if s.Text(text) != text {
			return Placeholder
		}
	}
	return value
}

// Manifest writes a manifest with every [Set.Object] masked. The result is valid
// YAML, and a document with nothing to mask keeps its text.
func (s *Set) Manifest(documents []charts.Document) string {
	var manifest strings.Builder
	for _, document := range documents {
		clean := s.Text(document.Text) == document.Text
		masked := make([]*unstructured.Unstructured, len(document.Objects))
		for i, object := range document.Objects {
			masked[i] = &unstructured.Unstructured{Object: s.Object(object.Object)}
			clean = clean && strategy.Equal(masked[i].Object, object.Object)
		}
		if !clean {
			document = document.With(masked)
		}
		manifest.WriteString(document.String())
	}
	return manifest.String()
}

// Pair masks two versions of an object for a diff. Where masks would hide that a
// value differs, they say so. Either version may be nil.
func (s *Set) Pair(before, after map[string]any) (maskedBefore, maskedAfter map[string]any) {
	maskedBefore, maskedAfter = s.Object(before), s.Object(after)
	markChanges(before, after, maskedBefore, maskedAfter)
	return maskedBefore, maskedAfter
}

// markChanges returns the two masked values, told apart if the originals differ.
func markChanges(before, after, maskedBefore, maskedAfter any) (_, _ any) {
	switch left := maskedBefore.(type) {
	case map[string]any:
		right, _ := maskedAfter.(map[string]any)
		beforeFields, _ := before.(map[string]any)
		afterFields, _ := after.(map[string]any)
		for key := range left {
			if _, shared := right[key]; shared {
				left[key], right[key] = markChanges(beforeFields[key], afterFields[key], left[key], right[key])
			}
		}
	case []any:
		right, _ := maskedAfter.([]any)
		beforeItems, _ := before.([]any)
		afterItems, _ := after.([]any)
		for i := range min(len(left), len(right)) {
			left[i], right[i] = markChanges(beforeItems[i], afterItems[i], left[i], right[i])
		}
	case string:
		if left == maskedAfter && !strategy.Equal(before, after) {
			return left + " (before)", left + " (after)"
		}
	}
	return maskedBefore, maskedAfter
}
