package mask

import (
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/skeg-operator/skeg/internal/jsonvalue"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/object/fields"
	"github.com/skeg-operator/skeg/plugins/strategy"
)

// Object returns a copy of an object with a Secret's data, and secret values anywhere
// else, masked. The object's identity stays readable.
func (s *Set) Object(content map[string]any) map[string]any {
	if content == nil {
		return nil
	}
	masked := make(map[string]any, len(content))
	for key, field := range content {
		entries, isMap := field.(map[string]any)
		switch {
		case key == "apiVersion", key == "kind", field == nil:
			masked[key] = field
		case !object.IsSecret(content) || key != "data" && key != "stringData":
			masked[key] = s.value(field)
		case isMap:
			hidden := make(map[string]any, len(entries))
			for name := range entries {
				hidden[s.Text(name)] = Placeholder
			}
			masked[key] = hidden
		default:
			masked[key] = Placeholder
		}
	}
	fields.Copy(masked, []fields.Path{fields.Keys("metadata", "name"), fields.Keys("metadata", "namespace")}, content, nil)
	return masked
}

// Field masks the value at a path of an object, as [Set.Object] would.
func (s *Set) Field(content map[string]any, path fields.Path, schema *strategy.Schema) any {
	value := fields.Get(content, path, schema)
	isSecretData := object.IsSecret(content) && (fields.Within(path, fields.Keys("data")) || fields.Within(path, fields.Keys("stringData")))
	if isSecretData && value != nil {
		return Placeholder
	}
	return s.value(value)
}

func (s *Set) value(value any) any {
	switch value := value.(type) {
	case map[string]any:
		masked := make(map[string]any, len(value))
		for key, field := range value {
			masked[s.Text(key)] = s.value(field)
		}
		return masked
	case []any:
		masked := make([]any, len(value))
		for i, item := range value {
			masked[i] = s.value(item)
		}
		return masked
	case string:
		return s.field(value)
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
func (s *Set) Manifest(documents []object.Document) string {
	var manifest strings.Builder
	for _, document := range documents {
		clean := s.Text(document.Text) == document.Text
		masked := make([]*unstructured.Unstructured, len(document.Objects))
		for i, rendered := range document.Objects {
			masked[i] = &unstructured.Unstructured{Object: s.Object(rendered.Object)}
			clean = clean && jsonvalue.Equal(masked[i].Object, rendered.Object)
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
		if left == maskedAfter && !jsonvalue.Equal(before, after) {
			return left + " (before)", left + " (after)"
		}
	}
	return maskedBefore, maskedAfter
}

// PutRendered is [Set.Put] for the values of the Secrets among some objects.
func (s *Set) PutRendered(origin string, objects []*unstructured.Unstructured) {
	var values []string
	for _, rendered := range objects {
		if object.IsSecret(rendered.Object) {
			values = append(values, SecretValues(rendered.Object)...)
		}
	}
	s.Put(origin, values)
}

// ExemptNames is [Set.Exempt] for some names, those of some objects, and the keys of the
// Secrets among them. A key that is itself a secret value is not exempt.
func (s *Set) ExemptNames(objects []*unstructured.Unstructured, names ...string) {
	s.mu.Lock()
	for _, rendered := range objects {
		names = append(names, rendered.GetName())
		for key := range jsonvalue.Map(rendered.Object, "data") {
			if object.IsSecret(rendered.Object) && s.pieces[key] == nil {
				names = append(names, key)
			}
		}
	}
	s.mu.Unlock()
	s.Exempt(names)
}
