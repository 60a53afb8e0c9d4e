package object

import (
	"iter"
	"maps"
	"slices"

	"github.com/skeg-operator/skeg/internal/jsonvalue"
	"github.com/skeg-operator/skeg/internal/object/fields"
)

// Transition is how a live object came to be, and how it is to be taken to the desired one.
type Transition struct {
	// Before are the rendered versions that may have been written. With none, no field is removed.
	Before []map[string]any
	// Untrusted is set if one of them may be forged. It then removes only fields that a release set.
	Untrusted bool
	// Returning is set on the way back from a failed revision.
	Returning bool
	// Force drops what others have added, but for finalizers, owners and hidden fields.
	Force bool
	// KeepsEdits treats every field as a hidden one, so that only those are written whose rendered value changes.
	KeepsEdits bool
}

// Upgrades yields the whole objects that take the live object to the desired one, best first. Each
// is for when the API server refuses the one before it. A hidden field keeps its live value in all
// of them, unless its rendered value changes.
func (p *Pair) Upgrades(t Transition) iter.Seq[map[string]any] {
	view := p.held(t, p.hiddenIn(t))
	if len(t.Before) == 0 {
		t.Before = []map[string]any{p.View.Desired}
	}
	merged := p.View.Live
	for _, before := range t.Before {
		merged = fields.Merge(before, view.Desired, merged, view.Schema)
	}
	merged = view.WithHidden(merged)
	if t.Untrusted {
		p.revert(merged, func(path fields.Path) bool { return p.desiredAt(path) == nil && !p.setBy(path, Manager.writesReleases) })
	}
	// An addition or an old default may contradict the new version.
	withoutAdditions := func(yield func(map[string]any) bool) {
		for _, candidate := range p.Candidates(view.Of(view.Desired), view.Of(view.Live)) {
			object := view.Whole(candidate)
			object["metadata"] = merged["metadata"]
			if t.Force && !t.KeepsEdits {
				object["metadata"] = forcedMetadata(view)
			}
			if !yield(object) {
				return
			}
		}
	}
	if t.Force && !t.KeepsEdits {
		return withoutAdditions
	}
	return func(yield func(map[string]any) bool) {
		if !yield(merged) {
			return
		}
		// Drift that cannot be undone, such as a claim that has grown, stays where the upgrade changes nothing.
		least := jsonvalue.Clone(merged)
		reverted := p.revert(least, func(path fields.Path) bool {
			return !slices.ContainsFunc(t.Before, func(before map[string]any) bool {
				return !jsonvalue.Equal(fields.Get(before, path, view.Schema), p.desiredAt(path))
			}) && !fields.Within(path, fields.Keys("metadata"))
		})
		if !reverted || yield(least) {
			withoutAdditions(yield)
		}
	}
}

// revert gives the chosen fields of an object their live values back, and reports whether there were any.
func (p *Pair) revert(object map[string]any, chosen func(fields.Path) bool) bool {
	paths := slices.DeleteFunc(fields.Diff(p.View.Live, object, p.View.Schema), func(path fields.Path) bool { return !chosen(path) })
	fields.Remove(object, paths, p.View.Live, p.View.Schema)
	fields.Copy(object, paths, p.View.Live, p.View.Schema)
	return len(paths) > 0
}

// forcedMetadata is the live object's, with the chart's labels and annotations in place of its own.
func forcedMetadata(view fields.View) map[string]any {
	metadata, desired := maps.Clone(jsonvalue.Map(view.Live, "metadata")), jsonvalue.Map(view.WithHidden(view.Desired), "metadata")
	for _, field := range fields.EnforcedMetadata {
		metadata[field] = desired[field]
	}
	if policy, ok := jsonvalue.Map(view.Live, "metadata", "annotations")[resourcePolicy]; ok {
		annotations := map[string]any{resourcePolicy: policy}
		maps.Copy(annotations, jsonvalue.Map(desired, "annotations"))
		metadata["annotations"] = annotations
	}
	return metadata
}

// Replacement returns the object to create in place of the live one: the desired object with the
// hidden fields, and with the labels, annotations and owners of a version that could not be written.
func (p *Pair) Replacement(t Transition, refused map[string]any) map[string]any {
	hidden := p.View.Hidden
	if t.KeepsEdits {
		// What the server has allocated to the old object, such as a Job's selector, would not fit a new one.
		hidden = slices.Concat(hidden, p.edits())
	}
	object := p.held(t, hidden).WithHidden(p.View.Desired)
	delete(object, "status")
	delete(jsonvalue.Map(object, "metadata"), "resourceVersion")
	for _, field := range []string{"labels", "annotations", "ownerReferences"} {
		fields.Copy(object, []fields.Path{fields.Keys("metadata", field)}, refused, nil)
	}
	return object
}

// RenderedChange returns a version that the server has refused, for people to compare with the live object. Whatever the chart renders
// as before has its live value. Otherwise the defaults that the server would have filled in, or dropped, would show as changes.
func (p *Pair) RenderedChange(t Transition, refused map[string]any) map[string]any {
	if len(t.Before) == 0 {
		return refused
	}
	return jsonvalue.Map(renderedChange(t.Before[0], p.View.Desired, p.View.Live, refused))
}

func renderedChange(before, after, live, refused any) any {
	if jsonvalue.Equal(before, after) {
		return live
	}
	switch refused := refused.(type) {
	case map[string]any:
		result := map[string]any{}
		for _, key := range jsonvalue.Keys(refused, jsonvalue.Map(live)) {
			if value := renderedChange(jsonvalue.Map(before)[key], jsonvalue.Map(after)[key], jsonvalue.Map(live)[key], refused[key]); value != nil {
				result[key] = value
			}
		}
		return result
	case []any:
		beforeItems, _ := before.([]any)
		afterItems, _ := after.([]any)
		liveItems, _ := live.([]any)
		if count := len(refused); len(beforeItems) != count || len(afterItems) != count || len(liveItems) != count {
			return refused
		}
		result := make([]any, len(refused))
		for i := range refused {
			result[i] = renderedChange(beforeItems[i], afterItems[i], liveItems[i], refused[i])
		}
		return result
	}
	return refused
}
