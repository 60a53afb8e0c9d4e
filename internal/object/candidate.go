package object

import (
	"slices"

	"github.com/skeg-operator/skeg/internal/object/fields"
)

// Candidates returns what to write in order to undo every edit and addition: the visible part
// of the desired object, plus the live fields that were injected or allocated. Its arguments
// are the visible parts of the two objects.
//
// Usually managedFields tells those fields, and there is one candidate. Where it cannot,
// the first keeps none of the fields in question, and a second, for when the API server
// refuses the first, keeps them.
func (p *Pair) Candidates(desired, live map[string]any) []map[string]any {
	schema := p.View.Schema
	switch {
	case p.OwnershipUnknown():
		return []map[string]any{withDeclaredData(fields.Candidate(desired, live, nil, schema), desired)}
	case p.editedInAnotherShape():
		return []map[string]any{desired, fields.Candidate(desired, live, p.owners, schema)}
	case slices.ContainsFunc(p.managers, func(m Manager) bool { return m.Name == unknownManager }):
		known := p.ownersWhere(func(m Manager) bool { return m.Name != unknownManager })
		return []map[string]any{fields.Candidate(desired, live, p.owners, schema), withDeclaredData(fields.Candidate(desired, live, known, schema), desired)}
	}
	return []map[string]any{fields.Candidate(desired, live, p.owners, schema)}
}

// withDeclaredData drops added keys from a ConfigMap or Secret. The server defaults and allocates none there.
func withDeclaredData(candidate, desired map[string]any) map[string]any {
	for _, field := range []string{"data", "binaryData"} {
		delete(candidate, field)
		if declared, ok := desired[field]; ok {
			candidate[field] = declared
		}
	}
	return candidate
}

// editedInAnotherShape reports whether someone has set, through another API version, a field that
// this version keeps elsewhere. There it has no manager, and looks as if it had been injected.
func (p *Pair) editedInAnotherShape() bool {
	version := p.Ref.GroupVersion().String()
	for _, owner := range p.ownersWhere(func(m Manager) bool { return m.APIVersion != version && !m.writesReleases() }) {
		for path := range owner.Fields.Leaves().All() {
			if p.liveAt(path) == nil {
				return true
			}
		}
	}
	return false
}

// AsLastWritten returns the visible part of the object as it would be if the desired one were
// what a release had last written: all that others have added since stays.
func (p *Pair) AsLastWritten() map[string]any {
	written := p.ownersWhere(func(m Manager) bool { return m.writesReleases() || m.Name == mergedManager })
	return fields.Candidate(p.View.Of(p.View.Desired), p.View.Of(p.View.Live), written, p.View.Schema)
}
