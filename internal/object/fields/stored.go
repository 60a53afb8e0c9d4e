package fields

import (
	"slices"
	"strconv"
	"strings"

	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/skeg-operator/skeg/plugins/strategy"
)

// Encode writes each step of a path as managedFields does. Unlike [Format], it loses nothing.
func Encode(path Path) []string {
	steps := make([]string, len(path))
	for i, step := range path {
		// The keys of list items have been JSON before.
		steps[i], _ = fieldpath.SerializePathElement(step)
	}
	return steps
}

// Decode reverses [Encode].
func Decode(steps []string) (path Path, err error) {
	path = make(Path, len(steps))
	for i, step := range steps {
		if path[i], err = fieldpath.DeserializePathElement(step); err != nil {
			return nil, err
		}
	}
	return path, nil
}

var pointerEscaper = strings.NewReplacer("~", "~0", "/", "~1")

// PointerStep is the part of a JSON pointer that leads to a key of a map.
func PointerStep(key string) string {
	return "/" + pointerEscaper.Replace(key)
}

// Locate follows a path as far as an object has it. It returns the JSON pointer to that place, and the steps that are left.
func Locate(object any, path Path) (pointer string, rest Path) {
	for i, step := range path {
		child, _ := descend(object, step, nil)
		switch {
		case child == nil:
			return pointer, path[i:]
		case step.FieldName != nil:
			pointer += PointerStep(*step.FieldName)
		default:
			pointer += "/" + strconv.Itoa(find(as[[]any](object), step, nil))
		}
		object = child
	}
	return pointer, nil
}

// IndexOf returns the position of the list item at a path, or 0 if the path leads to none.
func IndexOf(object any, path Path, schema *strategy.Schema) int {
	last := len(path) - 1
	return max(find(as[[]any](Get(object, path[:last], schema)), path[last], nil), 0)
}

// Outermost drops the paths that repeat another, or lie within one.
func Outermost(paths []Path) []Path {
	var outermost []Path
	for i, path := range paths {
		repeated := slices.ContainsFunc(paths[:i], path.Equals)
		covered := slices.ContainsFunc(paths, func(other Path) bool { return len(other) < len(path) && Within(path, other) })
		if !repeated && !covered {
			outermost = append(outermost, path)
		}
	}
	return outermost
}
