// Package pointer parses the paths of `ignore` entries: JSON pointers, plus *
// for every key or item and [key=value] for a list item.
package pointer

import "strings"

// Pattern is a parsed path.
type Pattern []Segment

// Segment is one step of a Pattern. Any, Key and Name exclude each other.
type Segment struct {
	// Any is * : every key of a map, or every item of a list.
	Any bool
	// Key and Value are [key=value]: the list items whose field Key, as text, is Value.
	Key, Value string
	// Name is a map key, unescaped, or a list index.
	Name string
}

// Overlap reports whether two paths, as written, name the same field or one within the other.
func Overlap(a, b string) bool {
	return strings.HasPrefix(a+"/", b+"/") || strings.HasPrefix(b+"/", a+"/")
}
