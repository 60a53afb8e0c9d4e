package fields

import (
	"maps"

	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/skeg-operator/skeg/plugins/strategy"
)

// Owners are the fields that each of an object's managers has set.
type Owners []*fieldpath.Set

// below returns what is owned under a step, and whether the step itself is.
func (o Owners) below(step fieldpath.PathElement) (children Owners, owned bool) {
	for _, set := range o {
		owned = owned || set.Members.Has(step)
		if child, ok := set.Children.Get(step); ok {
			children = append(children, child)
		}
	}
	return children, owned
}

// Touches reports whether a manager owns the field at a path, a part of it, or an
// atomic value that holds it.
func Touches(set *fieldpath.Set, path Path) bool {
	owners := Owners{set}
	for i, step := range path {
		children, owned := owners.below(step)
		if children == nil {
			return owned
		}
		if owners = children; i == len(path)-1 {
			return true
		}
	}
	return false
}

// Candidate returns desired plus the undeclared fields of live that nobody owns.
//
// The field manager runs after defaulting and before mutating admission. So a field
// with no owner was injected or allocated, and is kept. One with any owner is a
// default, a leftover or an addition; it is dropped, and the server brings a default
// back. The result shares parts with the arguments.
func Candidate(desired, live map[string]any, owners Owners, schema *strategy.Schema) map[string]any {
	result := make(map[string]any, len(desired))
	maps.Copy(result, desired)
	for key, liveField := range live {
		children, owned := owners.below(Key(key))
		if merged := candidate(desired[key], liveField, children, owned, schema.Field(key)); merged != nil {
			result[key] = merged
		}
	}
	return result
}

func candidate(desired, live any, children Owners, owned bool, schema *strategy.Schema) any {
	// An empty scalar accepts what the server allocates.
	if !owned && children == nil && (desired == nil || desired == "" || desired == int64(0)) {
		return live
	}
	switch live := live.(type) {
	case map[string]any:
		declared, isMap := desired.(map[string]any)
		if schema != nil && schema.Atomic || !isMap && desired != nil {
			return desired
		}
		if merged := Candidate(declared, live, children, schema); isMap || len(merged) > 0 {
			return merged
		}
	case []any:
		declared, isList := desired.([]any)
		if !schema.Keyed() || !isList && desired != nil {
			return desired
		}
		if merged := candidateItems(declared, live, children, schema); isList || len(merged) > 0 {
			return merged
		}
	}
	return desired
}

func candidateItems(desired, live []any, owners Owners, schema *strategy.Schema) []any {
	declared := make([]any, len(desired))
	for i, at := range schema.Pair(desired, live) {
		declared[i] = desired[i]
		if at < 0 {
			continue
		}
		children, owned := owners.below(item(live, at, schema))
		// Items that share a key are owned as one, with nothing recorded below them.
		if !owned || children != nil {
			declared[i] = candidate(desired[i], live[at], children, true, schema.Item())
		}
	}
	// An item of which anybody owns a part goes whole. If it was injected, admission injects it again.
	return schema.Interleave(declared, live, func(undeclared any) bool {
		children, owned := owners.below(item([]any{undeclared}, 0, schema))
		return !owned && children == nil
	})
}
