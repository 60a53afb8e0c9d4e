package history

import (
	"errors"
	"fmt"
	"slices"
	"strconv"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/skeg-operator/skeg/internal/jsonvalue"
	"github.com/skeg-operator/skeg/internal/object/fields"
)

// Operation is one step of a JSON patch.
type Operation struct {
	Op    string `json:"op"`
	Path  string `json:"path"`
	Value any    `json:"value,omitzero"`
}

// Patch returns the JSON patch that makes an edit again on the object as it is now, whose lists may have changed since.
// It also returns the paths that it has to leave out, because their values were not kept.
func (e Entry) Patch(live map[string]any) (patch []Operation, lost []string, err error) {
	patch = []Operation{}
	// An item's position holds only once the removed ones have gone.
	removals := slices.DeleteFunc(slices.Clone(e.Changes), func(c Change) bool { return c.Edited != nil })
	others := slices.DeleteFunc(slices.Clone(e.Changes), func(c Change) bool { return c.Edited == nil })
	for _, change := range slices.Concat(removals, others) {
		if change.Steps == nil {
			lost = append(lost, change.Path)
			continue
		}
		operations, err := change.operations(live)
		if err == nil {
			live, err = patched(live, operations)
		}
		if err != nil {
			return nil, nil, fmt.Errorf("%s: %w", change.Path, err)
		}
		patch = append(patch, operations...)
	}
	return patch, lost, nil
}

var errItemGone = errors.New("the object no longer has that list item")

// operations returns one operation, or none if the field is to be removed and is absent.
func (c Change) operations(live map[string]any) ([]Operation, error) {
	path, err := fields.Decode(c.Steps)
	if err != nil {
		return nil, err
	}
	pointer, missing := fields.Locate(live, path)
	switch {
	case c.Edited == nil && len(missing) > 0:
		return nil, nil
	case c.Edited == nil:
		return []Operation{{Op: "remove", Path: pointer}}, nil
	case len(missing) == 0:
		return []Operation{{Op: "replace", Path: pointer, Value: c.Edited}}, nil
	case slices.ContainsFunc(missing[:len(missing)-1], isItem):
		return nil, errItemGone
	case isItem(missing[0]):
		items, _ := fields.Get(live, path[:len(path)-1], nil).([]any)
		return []Operation{{Op: "add", Path: pointer + "/" + strconv.Itoa(min(c.Index, len(items))), Value: c.Edited}}, nil
	}
	value := c.Edited
	for _, step := range slices.Backward(missing[1:]) {
		if isItem(step) {
			value = []any{value}
		} else {
			value = map[string]any{*step.FieldName: value}
		}
	}
	return []Operation{{Op: "add", Path: pointer + fields.PointerStep(*missing[0].FieldName), Value: value}}, nil
}

func isItem(step fieldpath.PathElement) bool {
	return step.FieldName == nil
}

func patched(content map[string]any, operations []Operation) (map[string]any, error) {
	patch, err := jsonpatch.DecodePatch(encode(operations))
	if err != nil {
		return nil, err
	}
	text, err := patch.Apply(encode(content))
	if err != nil {
		return nil, err
	}
	return jsonvalue.Decode(text)
}
