package object

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/skeg-operator/skeg/internal/jsonvalue"
	"github.com/skeg-operator/skeg/internal/object/fields"
)

// This file tells others' edits from the rest of what a write changes.

// isEdited reports whether the field at a path was set by anyone who does not write releases.
func (p *Pair) isEdited(path fields.Path) bool {
	return p.setBy(path, func(m Manager) bool { return !m.writesReleases() })
}

// isRemoved reports whether the live object lacks a field that a rendered one gives. The server itself drops zero values.
func (p *Pair) isRemoved(path fields.Path, rendered map[string]any) bool {
	value := fields.Get(rendered, path, p.View.Schema)
	isZero := fields.IsEmpty(value) || value == false || value == int64(0)
	return p.liveAt(path) == nil && !isZero
}

// EditsUndoneBy returns the fields at which the next version of the object, in a transition, takes back what someone has set or removed.
// IsStored is set if that version comes from the server, and so shows which zero values it keeps.
func (p *Pair) EditsUndoneBy(t Transition, next map[string]any, isStored bool) []fields.Path {
	schema := p.View.Schema
	return slices.DeleteFunc(fields.Diff(content(p.View.Live), content(next), schema), func(path fields.Path) bool {
		isAsRendered := func(before map[string]any) bool {
			return jsonvalue.Equal(p.liveAt(path), fields.Get(before, path, schema))
		}
		if p.liveAt(path) != nil {
			return !p.isEdited(path) || slices.ContainsFunc(t.Before, isAsRendered)
		}
		neverHadIt := func(before map[string]any) bool {
			isPutBack := isStored && jsonvalue.Equal(fields.Get(before, path, schema), fields.Get(next, path, schema))
			return !isPutBack && !p.isRemoved(path, before)
		}
		return len(t.Before) == 0 || slices.ContainsFunc(t.Before, neverHadIt)
	})
}

// content returns the part of an object that people edit.
func content(object map[string]any) map[string]any {
	part := maps.Clone(object)
	delete(part, "status")
	metadata := map[string]any{}
	for _, field := range fields.EnforcedMetadata {
		metadata[field] = jsonvalue.Map(object, "metadata")[field]
	}
	// It repeats the whole object, with any secret values that this once had.
	annotations := maps.Clone(jsonvalue.Map(metadata, "annotations"))
	delete(annotations, corev1.LastAppliedConfigAnnotation)
	metadata["annotations"] = annotations
	part["metadata"] = metadata
	return part
}

// EstimateUpdate stands in for a dry run of a visible part. It takes every difference that is no edit for a default or a normalisation.
func (p *Pair) EstimateUpdate(sent map[string]any) map[string]any {
	schema := p.View.Schema
	estimate := jsonvalue.Clone(p.View.Of(p.View.Live))
	edits := slices.DeleteFunc(fields.Diff(estimate, sent, schema), func(path fields.Path) bool {
		return !p.isEdited(path) && !p.isRemoved(path, sent)
	})
	fields.Remove(estimate, edits, sent, schema)
	fields.Copy(estimate, edits, sent, schema)
	return estimate
}
