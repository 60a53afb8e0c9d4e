// Package fields addresses, compares and moves the fields of untyped Kubernetes
// objects. It knows list keys from a schema, and field owners from managedFields.
package fields

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v6/value"

	"github.com/skeg-operator/skeg/internal/jsonvalue"
	"github.com/skeg-operator/skeg/internal/object/pointer"
	"github.com/skeg-operator/skeg/plugins/strategy"
)

// Path is the address of one field. It names list items as managedFields does.
type Path = fieldpath.Path

// Key is the step to a key of a map.
func Key(name string) fieldpath.PathElement {
	return fieldpath.PathElement{FieldName: &name}
}

// Keys is the path through the keys of nested maps.
func Keys(names ...string) Path {
	path := make(Path, len(names))
	for i, name := range names {
		path[i] = Key(name)
	}
	return path
}

// item is the step to an item of a list: by its keys where the schema has some,
// else by its name if that is unique, else by its index.
func item(list []any, index int, schema *strategy.Schema) fieldpath.PathElement {
	if schema != nil && schema.Set {
		self := value.NewValueInterface(list[index])
		return fieldpath.PathElement{Value: &self}
	}
	keys := []string{"name"}
	if schema.Keyed() {
		keys = schema.Keys
	}
	var identity value.FieldList
	for _, key := range keys {
		if field := schema.KeyOf(list[index], key); field != nil {
			identity = append(identity, value.Field{Name: key, Value: value.NewValueInterface(field)})
		}
	}
	step := fieldpath.PathElement{Key: &identity}
	if schema.Keyed() || len(identity) > 0 && find(list, step, schema) == index && find(list[index+1:], step, schema) < 0 {
		return step
	}
	return fieldpath.PathElement{Index: &index}
}

// find returns the index of the first item that a step names, or -1.
func find(list []any, step fieldpath.PathElement, schema *strategy.Schema) int {
	switch {
	case step.Index != nil && *step.Index < len(list):
		return *step.Index
	case step.Value != nil:
		return slices.IndexFunc(list, func(item any) bool { return jsonvalue.Equal(item, (*step.Value).Unstructured()) })
	case step.Key != nil:
		return slices.IndexFunc(list, func(item any) bool {
			return !slices.ContainsFunc(*step.Key, func(key value.Field) bool {
				return !jsonvalue.Equal(schema.KeyOf(item, key.Name), key.Value.Unstructured())
			})
		})
	}
	return -1
}

// descend takes one step. The result is nil if there is no such field.
func descend(parent any, step fieldpath.PathElement, schema *strategy.Schema) (any, *strategy.Schema) {
	if step.FieldName != nil {
		fields, _ := parent.(map[string]any)
		return fields[*step.FieldName], schema.Field(*step.FieldName)
	}
	list, _ := parent.([]any)
	if at := find(list, step, schema); at >= 0 {
		return list[at], schema.Item()
	}
	return nil, schema.Item()
}

// Get returns the value at a path, or nil.
func Get(object any, path Path, schema *strategy.Schema) any {
	for _, step := range path {
		object, schema = descend(object, step, schema)
	}
	return object
}

// Child returns a new path, one step longer.
func Child(path Path, step fieldpath.PathElement) Path {
	return append(slices.Clip(path), step)
}

// Within reports whether path is parent or lies below it.
func Within(path, parent Path) bool {
	return len(path) >= len(parent) && path[:len(parent)].Equals(parent)
}

// InMissingItem reports whether a path goes through a list item that an object lacks.
func InMissingItem(object any, path Path, schema *strategy.Schema) bool {
	for _, step := range path[:len(path)-1] {
		object, schema = descend(object, step, schema)
		if object == nil && step.FieldName == nil {
			return true
		}
	}
	return false
}

// Format writes a path so that it can be pasted into an `ignore` entry. It never
// includes a value other than a list item's key.
func Format(path Path) string {
	var text strings.Builder
	for _, step := range path {
		text.WriteByte('/')
		switch {
		case step.FieldName != nil:
			text.WriteString(pointer.EscapeKey(*step.FieldName))
		case step.Index != nil:
			text.WriteString(strconv.Itoa(*step.Index))
		case step.Key != nil && len(*step.Key) > 0:
			key := (*step.Key)[0]
			fmt.Fprintf(&text, "[%s=%s]", key.Name, pointer.EscapeKey(fmt.Sprint(key.Value.Unstructured())))
		default:
			text.WriteByte('*')
		}
	}
	return text.String()
}

// FormatAll is [Format] for several paths, without repeats.
func FormatAll(paths []Path) []string {
	texts := make([]string, len(paths))
	for i, path := range paths {
		texts[i] = Format(path)
	}
	return slices.Compact(texts)
}

// ByContent returns a path that names an object's list item by its whole value, if it ends in an index that the object has.
func ByContent(path Path, object any, schema *strategy.Schema) Path {
	if lastIndex(path) < 0 {
		return path
	}
	item := Get(object, path, schema)
	if item == nil {
		return path
	}
	content := value.NewValueInterface(item)
	return Child(path[:len(path)-1], fieldpath.PathElement{Value: &content})
}
