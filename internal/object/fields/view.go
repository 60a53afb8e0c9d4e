package fields

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/skeg-operator/skeg/internal/jsonvalue"
	"github.com/skeg-operator/skeg/internal/object/pointer"
	"github.com/skeg-operator/skeg/plugins/strategy"
)

// View is what a strategy may see and change of one object. It hides the status, the
// metadata that the chart does not set, and the fields that are left to others.
type View struct {
	// Desired and Live are whole objects. They are never changed.
	Desired, Live map[string]any
	Schema        *strategy.Schema
	// Hidden are the fields that are left to others.
	Hidden []Path
	// patterns also cover hidden fields that neither object has yet.
	patterns []pointer.Pattern
}

// NewView returns the view that hides some fields by their paths, and others by patterns.
func NewView(desired, live map[string]any, schema *strategy.Schema, paths []Path, patterns []pointer.Pattern) View {
	v := View{Desired: desired, Live: live, Schema: schema, patterns: patterns}
	paths = slices.Clone(paths)
	for _, pattern := range patterns {
		paths = append(paths, v.Expand(pattern)...)
	}
	paths = slices.DeleteFunc(paths, func(path Path) bool {
		// An item that has to be put back comes whole, as the chart has it.
		return len(path) == 0 || IsListKey(path) || InMissingItem(live, path, schema)
	})
	v.Hidden = Outermost(paths)
	// Items that are named by index have to be put back in order.
	slices.SortStableFunc(v.Hidden, func(a, b Path) int { return lastIndex(a) - lastIndex(b) })
	return v
}

// lastIndex returns the list index that a path ends in, or -1.
func lastIndex(path Path) int {
	if index := path[len(path)-1].Index; index != nil {
		return *index
	}
	return -1
}

// Expand returns the fields of either object that a pattern matches.
func (v View) Expand(pattern pointer.Pattern) []Path {
	return append(Expand(v.Live, pattern, v.Schema), Expand(v.Desired, pattern, v.Schema)...)
}

// EnforcedMetadata are the parts of an object's metadata in which the chart's keys are enforced.
var EnforcedMetadata = []string{"labels", "annotations"}

// Of returns the visible part of a version of the object. Content with nothing hidden in it is shared
// with the version, and must not be changed.
func (v View) Of(version map[string]any) map[string]any {
	metadata := map[string]any{}
	visible := map[string]any{"metadata": metadata}
	for key, value := range version {
		switch {
		case key == "metadata", key == "status":
		case slices.ContainsFunc(v.Hidden, func(hidden Path) bool { return Within(hidden, Keys(key)) }):
			visible[key] = jsonvalue.Clone(value)
		default:
			visible[key] = value
		}
	}
	for _, field := range EnforcedMetadata {
		present, enforced := jsonvalue.Map(version, "metadata", field), map[string]any{}
		for key := range jsonvalue.Map(v.Desired, "metadata", field) {
			if value, ok := present[key]; ok {
				enforced[key] = value
			}
		}
		if len(enforced) > 0 {
			metadata[field] = enforced
		}
	}
	Remove(visible, v.Hidden, v.Desired, v.Schema)
	Copy(visible, identity, v.Desired, nil)
	return visible
}

// Unhidden is [View.Of] with the fields that are left to others.
func (v View) Unhidden(version map[string]any) map[string]any {
	v.Hidden = nil
	return v.Of(version)
}

var identity = []Path{Keys("apiVersion"), Keys("kind"), Keys("metadata", "namespace"), Keys("metadata", "name")}

// Whole is the reverse of [View.Of]: it returns the object to write, with all of Live that is hidden.
func (v View) Whole(visible map[string]any) map[string]any {
	object := jsonvalue.Clone(visible)
	metadata := maps.Clone(jsonvalue.Map(v.Live, "metadata"))
	for _, field := range EnforcedMetadata {
		merged := map[string]any{}
		maps.Copy(merged, jsonvalue.Map(v.Live, "metadata", field))
		maps.Copy(merged, jsonvalue.Map(visible, "metadata", field))
		metadata[field] = merged
	}
	object["metadata"] = metadata
	if status, ok := v.Live["status"]; ok {
		// Where status is no subresource, leaving it out would erase it.
		object["status"] = status
	}
	Copy(object, v.Hidden, v.Live, v.Schema)
	return object
}

// WithHidden returns a copy of a whole object with Live's hidden fields, status and resource version.
func (v View) WithHidden(source map[string]any) map[string]any {
	object := jsonvalue.Clone(source)
	// A value is replaced where it stands. An item is taken out first, since it is put back by position.
	Remove(object, slices.DeleteFunc(slices.Clone(v.Hidden), func(path Path) bool {
		return lastIndex(path) < 0 && Get(v.Live, path, v.Schema) != nil
	}), v.Desired, v.Schema)
	Copy(object, append(slices.Clone(v.Hidden), Keys("status"), Keys("metadata", "resourceVersion")), v.Live, v.Schema)
	return object
}

// Vet refuses a strategy's object if it is another one, or sets what is hidden.
func (v View) Vet(answer map[string]any) error {
	for _, path := range identity {
		if !jsonvalue.Equal(Get(answer, path, nil), Get(v.Desired, path, nil)) {
			return errors.New("it answers with another object: it changes " + Format(path))
		}
	}
	var outside []Path
	for _, path := range Diff(answer, v.Of(answer), v.Schema) {
		// A hidden list index says nothing about the visible part, which lacks that item.
		byIndex := slices.ContainsFunc(v.Hidden, func(hidden Path) bool { return lastIndex(hidden) >= 0 && Within(hidden, path) })
		// An empty map is only the place of labels or annotations.
		content, isMap := Get(answer, path, v.Schema).(map[string]any)
		if !byIndex && (!isMap || len(content) > 0) {
			outside = append(outside, path)
		}
	}
	for _, pattern := range v.patterns {
		for _, path := range Expand(answer, pattern, v.Schema) {
			if Get(v.Live, path, v.Schema) == nil && Get(v.Desired, path, v.Schema) == nil {
				outside = append(outside, path)
			}
		}
	}
	if len(outside) > 0 {
		return fmt.Errorf("its answer sets what the operator hides: %s", Format(outside[0]))
	}
	return nil
}
