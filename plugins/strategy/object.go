package strategy

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/skeg-operator/skeg/internal/jsonvalue"
	"github.com/skeg-operator/skeg/internal/object/pointer"
)

// Clone returns a deep copy of a JSON value.
func Clone[T any](value T) T {
	if options, ok := any(value).(Options); ok {
		copied, _ := any(Options(jsonvalue.Clone(Object(options)))).(T)
		return copied
	}
	return jsonvalue.Clone(value)
}

// Equal reports whether two JSON values are the same. Numbers are compared by
// value, and a null field is the same as an absent one.
func Equal(a, b any) bool {
	return jsonvalue.Equal(a, b)
}

// Hash returns the HMAC-SHA-256, in hexadecimal, of a value's canonical JSON:
// keys sorted, no white space, no null fields, and a final line break.
// The form never changes between releases, so a hash can be stored.
func Hash(key []byte, value any) (string, error) {
	return jsonvalue.Hash(key, value)
}

// ChangedPaths returns the sorted paths at which two objects differ, written like
// `ignore` paths. Items of a list are told apart by name where each has its own;
// any other list is one field.
func ChangedPaths(a, b Object) []string {
	paths := changedPaths(nil, "", a, b)
	slices.Sort(paths)
	return paths
}

func changedPaths(paths []string, at string, a, b any) []string {
	if Equal(a, b) {
		return paths
	}
	before := len(paths)
	aParts, aOK := parts(a)
	bParts, bOK := parts(b)
	if aOK && bOK {
		for step, part := range aParts {
			paths = changedPaths(paths, at+"/"+step, part, bParts[step])
		}
		for step, part := range bParts {
			if _, shared := aParts[step]; !shared && part != nil {
				paths = append(paths, at+"/"+step)
			}
		}
	}
	if len(paths) == before {
		paths = append(paths, at)
	}
	return paths
}

// parts splits a map, or a list of named items, by the path step to each part.
func parts(value any) (map[string]any, bool) {
	found := map[string]any{}
	switch value := value.(type) {
	case map[string]any:
		for key, field := range value {
			found[EscapeKey(key)] = field
		}
		return found, true
	case []any:
		for _, item := range value {
			fields, _ := item.(map[string]any)
			name, _ := fields["name"].(string)
			step := "[name=" + EscapeKey(name) + "]"
			if name == "" || found[step] != nil {
				return nil, false
			}
			found[step] = item
		}
		return found, true
	}
	return nil, false
}

// EscapeKey writes a map key as one step of a path.
func EscapeKey(key string) string {
	return pointer.EscapeKey(key)
}

// Keyed reports whether a list's items have identities, so that others may add
// items to it without changing the declared ones.
func (s *Schema) Keyed() bool {
	return s != nil && (len(s.Keys) > 0 || s.Set)
}

// Pair finds, for each item of the keyed list from, the index of the same item in
// to, or -1. Items that share a key are paired in their order.
func (s *Schema) Pair(from, to []any) []int {
	waiting := make(map[string][]int, len(to))
	for i, item := range to {
		id := s.identity(item)
		waiting[id] = append(waiting[id], i)
	}
	pairs := make([]int, len(from))
	for i, item := range from {
		id := s.identity(item)
		pairs[i] = -1
		if found := waiting[id]; len(found) > 0 {
			pairs[i], waiting[id] = found[0], found[1:]
		}
	}
	return pairs
}

// KeyOf returns the value of one of a list's [Schema.Keys] in an item, or its default.
func (s *Schema) KeyOf(item any, key string) any {
	fields, _ := item.(map[string]any)
	if value := fields[key]; value != nil && value != "" {
		return value
	}
	if field := s.Item().Field(key); field != nil && field.Default != nil {
		return field.Default
	}
	return fields[key]
}

func (s *Schema) identity(item any) string {
	if len(s.Keys) == 0 {
		return fmt.Sprint(item)
	}
	var id []byte
	for _, key := range s.Keys {
		id = strconv.AppendQuote(id, fmt.Sprint(s.KeyOf(item, key)))
	}
	return string(id)
}

// Interleave merges a keyed list. It returns the declared items in their order and,
// each in its place among them, the other items of live that keep accepts.
func (s *Schema) Interleave(declared, live []any, keep func(item any) bool) []any {
	merged := make([]any, 0, len(declared))
	next := 0
	for i, at := range s.Pair(live, declared) {
		switch {
		case at < 0 && keep(live[i]):
			merged = append(merged, live[i])
		case at >= next:
			merged = append(merged, declared[next:at+1]...)
			next = at + 1
		}
	}
	return append(merged, declared[next:]...)
}
