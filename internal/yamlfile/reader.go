// Package yamlfile reads YAML that people write by hand. It bounds what a file may expand to, names the usual
// slips, and gives every [Problem] a line and a column. It knows nothing of what the keys mean.
package yamlfile

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/skeg-operator/skeg/internal/spelling"
)

// Reader reads the nodes of one file. It notes each problem and carries on, so
// that one run lists them all. Its methods take a nil node for an absent value.
type Reader struct {
	File     string
	Problems Problems
}

// Position returns where a node is.
func (r *Reader) Position(node *yaml.Node) Position {
	return Position{File: r.File, Line: node.Line, Column: node.Column}
}

// Note adds a problem at a node.
func (r *Reader) Note(severity Severity, node *yaml.Node, format string, args ...any) {
	r.Problems = append(r.Problems, Problem{r.Position(node), severity, fmt.Sprintf(format, args...)})
}

// Fail adds a [Fatal] problem at a node.
func (r *Reader) Fail(node *yaml.Node, format string, args ...any) {
	r.Note(Fatal, node, format, args...)
}

// Value follows an alias, and returns nil for null.
func Value(node *yaml.Node) *yaml.Node {
	if node != nil && node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	if node == nil || node.Kind == yaml.ScalarNode && node.ShortTag() == "!!null" {
		return nil
	}
	return node
}

var kindNames = map[yaml.Kind]string{yaml.ScalarNode: "a single value", yaml.SequenceNode: "a list", yaml.MappingNode: "a map"}

// Is reports whether a value is present and of the wanted kind.
func (r *Reader) Is(want yaml.Kind, what string, node *yaml.Node) bool {
	if node == nil || node.Kind == want {
		return node != nil
	}
	found, advice := kindNames[node.Kind], ""
	if node.Kind == yaml.ScalarNode {
		found = fmt.Sprintf("%.60q", node.Value)
	}
	switch want {
	case yaml.SequenceNode:
		advice = `; start each item with "- "`
	case yaml.MappingNode:
		advice = `; write "key: value" pairs`
	default:
	}
	r.Fail(node, "%s must be %s, not %s%s", what, kindNames[want], found, advice)
	return false
}

// Text returns a scalar as it is written, less surrounding space.
func (r *Reader) Text(what string, node *yaml.Node) (string, bool) {
	if !r.Is(yaml.ScalarNode, what, node) {
		return "", false
	}
	return strings.TrimSpace(node.Value), true
}

// Boolean returns fallback if there is no Boolean.
func (r *Reader) Boolean(what string, node *yaml.Node, fallback bool) bool {
	text, ok := r.Text(what, node)
	switch strings.ToLower(text) {
	case "true", "yes", "y", "on":
		return true
	case "false", "no", "n", "off":
		return false
	}
	if ok {
		r.Fail(node, "%s must be true or false, not %q", what, text)
	}
	return fallback
}

// Number returns fallback if there is no whole number of at least some size.
func (r *Reader) Number(what string, node *yaml.Node, least, fallback int) int {
	text, ok := r.Text(what, node)
	if !ok {
		return fallback
	}
	number, err := strconv.Atoi(strings.TrimSuffix(text, ".0"))
	if err != nil || number < least {
		r.Fail(node, "%s must be a whole number, %d or more, not %q", what, least, text)
		return fallback
	}
	return number
}

// Items returns a list's items, less the empty ones.
func (r *Reader) Items(what string, node *yaml.Node) []*yaml.Node {
	if !r.Is(yaml.SequenceNode, what, node) {
		return nil
	}
	var items []*yaml.Node
	for _, item := range node.Content {
		item = Value(item)
		if item != nil {
			items = append(items, item)
		}
	}
	return items
}

// LimitedItems is [Reader.Items] for a list that may only be so long.
func (r *Reader) LimitedItems(what string, node *yaml.Node, limit int) []*yaml.Node {
	items := r.Items(what, node)
	if len(items) > limit {
		r.Fail(node, "%s has %d entries; the limit is %d", what, len(items), limit)
		return nil
	}
	return items
}

// Entry is one key of a map. Its value is nil for null.
type Entry struct {
	Name       string
	Key, Value *yaml.Node
}

// Naming gives the name under which a key counts, and how bad it is to repeat it.
type Naming func(key string) (name string, repeated Severity)

// Verbatim is the naming of a map whose keys are the user's data.
func Verbatim(repeated Severity) Naming {
	return func(key string) (string, Severity) { return key, repeated }
}

// Entries returns a map's keys, each once, with those that `<<` merges in.
func (r *Reader) Entries(what string, node *yaml.Node, named Naming) []Entry {
	if !r.Is(yaml.MappingNode, what, node) {
		return nil
	}
	var entries, merged []Entry
	index := map[string]int{}
	for pair := range slices.Chunk(node.Content, 2) {
		key, content := Value(pair[0]), Value(pair[1])
		if key == nil {
			key = pair[0]
		}
		if key.ShortTag() == "!!merge" {
			for _, inherited := range r.merged(content, named) {
				i, earlier := index[inherited.Name]
				if _, severity := named(inherited.Key.Value); earlier && severity != Fatal {
					r.Note(Advice, entries[i].Key, "%q beats the one that << merges in below it, though helm-operator took the merged one; put << first", inherited.Name)
				}
				merged = append(merged, inherited)
			}
			continue
		}
		if !r.Is(yaml.ScalarNode, "a key", key) {
			continue
		}
		name, severity := named(key.Value)
		if i, repeated := index[name]; repeated {
			r.repeated(severity, entries[i].Key, key)
			entries[i] = Entry{name, key, content}
			continue
		}
		index[name] = len(entries)
		entries = append(entries, Entry{name, key, content})
	}
	for _, inherited := range merged {
		if _, set := index[inherited.Name]; !set {
			index[inherited.Name] = len(entries)
			entries = append(entries, inherited)
		}
	}
	return entries
}

func (r *Reader) repeated(severity Severity, first, again *yaml.Node) {
	effect := ""
	if severity != Fatal {
		effect = ", and only this one counts"
	}
	r.Note(severity, again, `duplicate key %q: it is already set on line %d%s; keep one, or start a new list item with "- "`,
		again.Value, first.Line, effect)
}

func (r *Reader) merged(node *yaml.Node, named Naming) []Entry {
	sources := []*yaml.Node{node}
	if node != nil && node.Kind == yaml.SequenceNode {
		sources = r.Items("<<", node)
	}
	var entries []Entry
	for _, source := range sources {
		entries = append(entries, r.Entries("what << merges", source, named)...)
	}
	return entries
}

// Choice returns the index of the choice that a scalar spells.
func (r *Reader) Choice(what string, node *yaml.Node, choices []string) (int, bool) {
	text, ok := r.Text(what, node)
	if !ok {
		return 0, false
	}
	i, err := spelling.Choose(what, text, choices)
	if err != nil {
		r.Fail(node, "%v", err)
	}
	return i, err == nil
}

// ValidText is [Reader.Text] for a text in which a validator finds no faults.
func (r *Reader) ValidText(what string, node *yaml.Node, faults func(string) []string) string {
	text, ok := r.Text(what, node)
	if found := faults(text); ok && len(found) > 0 {
		r.Fail(node, "%q is not a valid %s: %s", text, what, found[0])
	}
	return text
}

// Duration returns a duration that is not negative.
func (r *Reader) Duration(what string, node *yaml.Node) (time.Duration, bool) {
	text, ok := r.Text(what, node)
	if !ok {
		return 0, false
	}
	duration, err := time.ParseDuration(text)
	if err != nil || duration < 0 {
		r.Fail(node, "%s must be a duration with its unit, such as 30s, 5m or 1h30m, not %q", what, text)
		return 0, false
	}
	return duration, true
}
