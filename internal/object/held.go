package object

import (
	"slices"

	"github.com/skeg-operator/skeg/internal/jsonvalue"
	"github.com/skeg-operator/skeg/internal/object/fields"
)

// This file says which fields keep their live values through an upgrade or a rollback.

// hiddenIn returns the fields that a transition leaves, unless their rendered values change.
func (p *Pair) hiddenIn(t Transition) []fields.Path {
	switch {
	case !t.KeepsEdits:
		return p.View.Hidden
	case len(t.Before) == 0:
		// With no earlier render to compare with, only the managers tell an edit from an old value.
		return slices.Concat(p.View.Hidden, p.edits())
	}
	var all []fields.Path
	for _, key := range jsonvalue.Keys(p.View.Desired, p.View.Live) {
		all = append(all, fields.Keys(key))
	}
	return all
}

// edits returns the fields that others have set to something else than the chart gives.
func (p *Pair) edits() []fields.Path {
	differing := fields.Diff(p.View.Of(p.View.Live), p.View.Of(p.View.Desired), p.View.Schema)
	return slices.DeleteFunc(differing, func(path fields.Path) bool {
		return p.setBy(path, Manager.writesReleases) || len(p.ChangedBy([]fields.Path{path})) == 0
	})
}

// held returns the view that hides those parts of some fields that keep their live values.
func (p *Pair) held(t Transition, hidden []fields.Path) fields.View {
	view := p.View
	for _, before := range t.Before {
		versions := fields.Versions{Before: before, After: view.Desired, Live: view.Live, Schema: view.Schema}
		var parts []fields.Path
		for _, path := range hidden {
			parts = append(parts, p.heldParts(path, versions, t.Returning)...)
		}
		hidden = parts
	}
	view.Hidden = hidden
	return view
}

// heldParts returns the parts of a field that are rendered as they were before. On the way
// back from a failed revision, it also returns those that do not have that revision's value.
func (p *Pair) heldParts(path fields.Path, versions fields.Versions, returning bool) []fields.Path {
	before := fields.Get(versions.Before, path, versions.Schema)
	desired := p.desiredAt(path)
	// An autoscaler does nothing at zero, so a zero that the chart has set would be there for good.
	isChartsZero := before == int64(0) && p.liveAt(path) == int64(0)
	if jsonvalue.Equal(before, desired) || desired == nil && slices.ContainsFunc(p.lasting, path.Equals) && !isChartsZero {
		return []fields.Path{path}
	}
	parts := versions.Parts(path)
	if len(parts) == 0 && returning && !jsonvalue.Equal(p.liveAt(path), before) && !p.setBy(path, Manager.isOperator) {
		return []fields.Path{path}
	}
	var held []fields.Path
	for _, part := range parts {
		if !p.isDefault(part, versions) {
			held = append(held, p.heldParts(part, versions, returning)...)
		}
	}
	return held
}

// isDefault reports whether the server has filled a field in. Beside a field that changes, the old default may no longer fit.
func (p *Pair) isDefault(path fields.Path, versions fields.Versions) bool {
	isRendered := p.desiredAt(path) != nil || fields.Get(versions.Before, path, versions.Schema) != nil
	cameWithRelease := slices.ContainsFunc(p.ownersWhere(Manager.writesReleases), func(owner fields.Owner) bool { return owner.Fields.Has(path) })
	return !isRendered && cameWithRelease && !p.isEdited(path)
}
