package fields

import (
	"maps"
	"slices"

	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/skeg-operator/skeg/internal/jsonvalue"
	"github.com/skeg-operator/skeg/plugins/strategy"
)

// Owner is the fields that one of an object's managers has set.
type Owner struct {
	Fields *fieldpath.Set
	// Applied is set for a server-side apply. The server fills in defaults after it
	// has recorded one, so unlike those of an update they have no owner.
	Applied bool
}

// Owners are all of an object's managers.
type Owners []Owner

// below returns what is owned under a step, and whether the step itself is.
func (o Owners) below(step fieldpath.PathElement) (children Owners, owned bool) {
	for _, owner := range o {
		owned = owned || owner.Fields.Members.Has(step)
		if child, ok := owner.Fields.Children.Get(step); ok {
			children = append(children, Owner{child, owner.Applied})
		}
	}
	return children, owned
}

// applied reports whether a server-side apply set the field at a step, or a part of it.
func (o Owners) applied(step fieldpath.PathElement) bool {
	return slices.ContainsFunc(o, func(owner Owner) bool { return owner.Applied && owner.Touches(Path{step}) })
}

// aliases are fields that the server fills in from each other, so that one which is
// left in brings the other back.
var aliases = map[string]string{"serviceAccount": "serviceAccountName", "serviceAccountName": "serviceAccount"}

// plainMaps are maps in which the server fills in no defaults.
var plainMaps = []string{"labels", "annotations", "data"}

// followsFromApply reports whether an undeclared field is there only because of a
// server-side apply, though it may have no owner, or parts that have none.
func followsFromApply(key string, desired, live map[string]any, owners Owners) bool {
	if alias, ok := aliases[key]; ok {
		return owners.applied(Key(alias))
	}
	_, isMap := live[key].(map[string]any)
	// By convention `type` picks one of a struct's members, for which the server then makes defaults.
	switched := owners.applied(Key("type")) && !jsonvalue.Equal(desired["type"], live["type"])
	return isMap && key != "metadata" && !slices.Contains(plainMaps, key) && (switched || owners.applied(Key(key)))
}

// Touches reports whether the manager owns the field at a path, a part of it, or an
// atomic value that holds it.
func (o Owner) Touches(path Path) bool {
	owners := Owners{o}
	for i, step := range path {
		children, owned := owners.below(step)
		if children == nil {
			return owned
		}
		owners = children
		if i == len(path)-1 {
			return true
		}
	}
	return false
}

// Candidate returns desired plus the undeclared fields of live that nobody owns.
//
// The field manager runs after defaulting and before mutating admission. So a field
// with no owner was injected or allocated, and is kept. One with any owner is a
// default, a field of an earlier revision or an addition; it is dropped, and the server brings a default
// back. The result shares parts with the arguments.
func Candidate(desired, live map[string]any, owners Owners, schema *strategy.Schema) map[string]any {
	result := make(map[string]any, len(desired))
	maps.Copy(result, desired)
	for key, liveField := range live {
		if desired[key] == nil && followsFromApply(key, desired, live, owners) {
			continue
		}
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
