package fields

import (
	"slices"

	"github.com/skeg-operator/skeg/internal/jsonvalue"
	"github.com/skeg-operator/skeg/plugins/strategy"
)

// Remove deletes the fields at the paths from an object. A parent that this leaves
// empty goes too, unless declared has it.
func Remove(object map[string]any, paths []Path, declared map[string]any, schema *strategy.Schema) {
	// Backwards, so that removing an item does not shift the index of the next.
	for _, path := range slices.Backward(paths) {
		remove(object, path, declared, schema)
	}
}

// remove returns the new value of parent.
func remove(parent any, path Path, declared any, schema *strategy.Schema) any {
	step := path[0]
	child, childSchema := descend(parent, step, schema)
	if child == nil {
		return parent
	}
	keep := false
	if len(path) > 1 {
		declaredChild, _ := descend(declared, step, schema)
		wasEmpty := IsEmpty(child)
		child = remove(child, path[1:], declaredChild, childSchema)
		keep = wasEmpty || !IsEmpty(child) || declaredChild != nil || step.FieldName == nil
	}
	switch parent := parent.(type) {
	case map[string]any:
		parent[*step.FieldName] = child
		if !keep {
			delete(parent, *step.FieldName)
		}
	case []any:
		at := find(parent, step, schema)
		if !keep {
			return slices.Delete(parent, at, at+1)
		}
		if at >= 0 {
			parent[at] = child
		}
	}
	return parent
}

// IsEmpty reports whether a value is nil, or an empty map, list or string.
func IsEmpty(value any) bool {
	switch value := value.(type) {
	case map[string]any:
		return len(value) == 0
	case []any:
		return len(value) == 0
	}
	return value == nil || value == ""
}

// Copy sets the fields at the paths to source's values, where it has them. It adds
// the maps and lists that lead there, but no list item on the way: a field of an
// item that object lacks is left out.
func Copy(object map[string]any, paths []Path, source map[string]any, schema *strategy.Schema) {
	for _, path := range paths {
		copyField(object, path, source, schema)
	}
}

// copyField returns the new value of parent.
func copyField(parent any, path Path, source any, schema *strategy.Schema) any {
	step := path[0]
	value, childSchema := descend(source, step, schema)
	if value == nil {
		return parent
	}
	if step.FieldName != nil {
		fields, _ := parent.(map[string]any)
		if len(path) == 1 {
			value = jsonvalue.Clone(value)
		} else {
			value = copyField(fields[*step.FieldName], path[1:], value, childSchema)
		}
		if value == nil {
			return parent
		}
		if fields == nil {
			fields = map[string]any{}
		}
		fields[*step.FieldName] = value
		return fields
	}
	items, _ := parent.([]any)
	at := find(items, step, schema)
	switch {
	case len(path) > 1 && at < 0:
		return parent
	case len(path) > 1:
		items[at] = copyField(items[at], path[1:], value, childSchema)
	case at >= 0 && step.Index == nil:
		items[at] = jsonvalue.Clone(value)
	default:
		sourceItems, _ := source.([]any)
		items = slices.Insert(items, min(find(sourceItems, step, schema), len(items)), jsonvalue.Clone(value))
	}
	return items
}

// IsListKey reports whether a path leads to a field that identifies its list item.
func IsListKey(path Path) bool {
	if len(path) < 2 || path[len(path)-1].FieldName == nil || path[len(path)-2].Key == nil {
		return false
	}
	for _, key := range *path[len(path)-2].Key {
		if key.Name == *path[len(path)-1].FieldName {
			return true
		}
	}
	return false
}
