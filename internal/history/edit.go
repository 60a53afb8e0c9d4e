package history

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/skeg-operator/skeg/internal/jsonvalue"
	"github.com/skeg-operator/skeg/internal/mask"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/object/fields"
)

// Edit is what a write takes back of one object. Nothing in it is masked.
type Edit struct {
	Cause Cause
	Ref   object.Ref
	// UID is that of the object after the write, once that is known.
	UID types.UID
	// Pair has the edited object. It is nil if the edit was a deletion.
	Pair *object.Pair
	// Paths are the fields that are taken back, and Restored is the whole object after that.
	Paths    []fields.Path
	Restored map[string]any
	// MayHold is set if a hold could have kept the edit.
	MayHold bool
	// Unconfirmed is as in [Entry].
	Unconfirmed bool
}

// Recorder hears of each edit that is undone, possibly from several goroutines at once. It must not block.
type Recorder interface {
	// Undoing is called before the write, and Undone after one that has or may have taken effect.
	Undoing(Edit)
	Undone(Edit)
}

// Entry masks an edit. It adds the values of an edited Secret to the masks, since other fields of that may repeat them.
func (e Edit) Entry(masks *mask.Set, now time.Time) Entry {
	entry := Entry{Time: now.UTC(), Cause: e.Cause, Object: e.Ref.Reference(), Deleted: e.Pair == nil, Unconfirmed: e.Unconfirmed}
	if e.Pair == nil {
		return entry
	}
	edited, schema := e.Pair.View.Live, e.Pair.View.Schema
	if object.IsSecret(edited) {
		masks.Put("live "+e.Ref.String(), mask.SecretValues(edited))
	}
	entry.Managers = e.Pair.ChangedBy(e.Paths)
	for _, path := range e.wholeRemovals() {
		change := Change{
			Path:     masks.Text(fields.Format(path)),
			Edited:   masks.Field(edited, path, schema),
			Restored: masks.Field(e.Restored, path, schema),
		}
		if jsonvalue.Equal(change.Edited, fields.Get(edited, path, schema)) {
			change.Steps = e.stepsOf(path, masks)
			change.Index = fields.IndexOf(edited, path, schema)
		}
		entry.Changes = append(entry.Changes, change)
	}
	return entry
}

// stepsOf names a list item by its position if its key is a secret value, as a container called like the database's user is.
// It returns nil if the path cannot be kept without such a value.
func (e Edit) stepsOf(path fields.Path, masks *mask.Set) []string {
	view := e.Pair.View
	kept := slices.Clone(path)
	for i, step := range fields.Encode(path) {
		switch {
		case masks.Text(step) == step:
		case isItem(path[i]) && i < len(path)-1:
			kept[i] = fieldpath.PathElement{Index: new(fields.IndexOf(view.Live, path[:i+1], view.Schema))}
		default:
			return nil
		}
	}
	return fields.Encode(kept)
}

// wholeRemovals returns the paths, with a map that was removed in place of its fields. Removing only those would leave an empty map, which may be invalid.
func (e Edit) wholeRemovals() []fields.Path {
	view := e.Pair.View
	paths := slices.Clone(e.Paths)
	for i, path := range paths {
		for isFieldOfStruct(path) && fields.Get(view.Live, path[:len(path)-1], view.Schema) == nil {
			path = path[:len(path)-1]
		}
		paths[i] = path
	}
	return fields.Outermost(paths)
}

// isFieldOfStruct is false for a list item, and for a key of an object's data, labels or annotations. Those come and go one by one.
func isFieldOfStruct(path fields.Path) bool {
	return len(path) > 2 && !isItem(path[len(path)-1]) && !fields.Within(path, fields.Keys("metadata"))
}
