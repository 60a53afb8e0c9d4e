package fields

import (
	"slices"

	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v6/value"

	"github.com/skeg-operator/skeg/internal/jsonvalue"
	"github.com/skeg-operator/skeg/plugins/strategy"
)

// Versions are three whole versions of one object: as it was rendered before, as it is rendered now, and as it runs.
type Versions struct {
	Before, After, Live map[string]any
	Schema              *strategy.Schema
}

// Parts returns the parts of a field that can each be written or left without regard to the others.
// It returns none if the field has to be written whole.
func (v Versions) Parts(path Path) []Path {
	before := Get(v.Before, path, v.Schema)
	after := Get(v.After, path, v.Schema)
	live := Get(v.Live, path, v.Schema)
	var steps []fieldpath.PathElement
	if isMap(after) && isMap(live) || isPlainMap(path) {
		// Half of any other map, such as a probe, means nothing.
		for _, key := range jsonvalue.Keys(jsonvalue.Map(before), jsonvalue.Map(after), jsonvalue.Map(live)) {
			steps = append(steps, Key(key))
		}
	} else {
		steps = itemSteps(as[[]any](before), as[[]any](after), as[[]any](live), schemaAt(path, v.Schema))
	}
	var parts []Path
	for _, step := range steps {
		parts = append(parts, Child(path, step))
	}
	return parts
}

func isMap(value any) bool {
	_, is := value.(map[string]any)
	return is
}

func isPlainMap(path Path) bool {
	name := path[len(path)-1].FieldName
	return name != nil && slices.Contains(plainMaps, *name)
}

func schemaAt(path Path, schema *strategy.Schema) *strategy.Schema {
	for _, step := range path {
		_, schema = descend(nil, step, schema)
	}
	return schema
}

// itemSteps names the items of three versions of a list: by their keys or names if all have one, and
// else by their positions. If it cannot tell which items are the same, it names only those that were added by hand.
func itemSteps(before, after, live []any, schema *strategy.Schema) []fieldpath.PathElement {
	var steps []fieldpath.PathElement
	for _, list := range [][]any{live, after, before} {
		for i := range list {
			step := item(list, i, schema)
			if step.Index != nil {
				return unkeyedSteps(before, after, live)
			}
			if !slices.ContainsFunc(steps, step.Equals) {
				steps = append(steps, step)
			}
		}
	}
	return steps
}

func unkeyedSteps(before, after, live []any) []fieldpath.PathElement {
	if steps := positionSteps(before, after, live); steps != nil {
		return steps
	}
	return additionSteps(before, after, live)
}

// additionSteps names, by their values, the items that someone has added to a list which is otherwise as it was.
func additionSteps(before, after, live []any) []fieldpath.PathElement {
	for _, old := range before {
		if !slices.ContainsFunc(live, func(now any) bool { return OnlyAdds(now, old, nil) }) {
			return nil
		}
	}
	var steps []fieldpath.PathElement
	for _, now := range live {
		if !slices.ContainsFunc(slices.Concat(before, after), func(rendered any) bool { return OnlyAdds(now, rendered, nil) }) {
			steps = append(steps, fieldpath.PathElement{Value: new(value.NewValueInterface(now))})
		}
	}
	return steps
}

func positionSteps(before, after, live []any) []fieldpath.PathElement {
	bothAppended := len(after) > len(before) && len(live) > len(before)
	if len(after) == 0 || bothAppended || hasMoved(before, after) || hasMoved(before, live) {
		return nil
	}
	for i, old := range before {
		isChanged := i >= len(after) || !jsonvalue.Equal(old, after[i])
		isEdited := i >= len(live) || !jsonvalue.Equal(old, live[i])
		if isChanged && isEdited && (i >= len(live) || !isMap(old)) {
			// The two versions of a list of arguments, say, may have nothing to do with each other.
			return nil
		}
	}
	steps := make([]fieldpath.PathElement, max(len(before), len(after), len(live)))
	for i := range steps {
		steps[i].Index = &i
	}
	return steps
}

// hasMoved reports whether an item of a list is at another position in a later version.
func hasMoved(before, later []any) bool {
	for i, now := range later {
		isVersionOf := func(old any) bool { return OnlyAdds(now, old, nil) }
		stayed := i < len(before) && isVersionOf(before[i])
		if !stayed && slices.ContainsFunc(before, isVersionOf) {
			return true
		}
	}
	return false
}
