package config

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// reader turns YAML nodes into settings. It notes each problem and carries on, so
// that one run lists them all. Its methods take a nil node for an absent value.
type reader struct {
	file     string
	problems Problems
}

func (r *reader) position(node *yaml.Node) Position {
	return Position{File: r.file, Line: node.Line, Column: node.Column}
}

func (r *reader) note(severity Severity, node *yaml.Node, format string, args ...any) {
	r.problems = append(r.problems, Problem{r.position(node), severity, fmt.Sprintf(format, args...)})
}

func (r *reader) fail(node *yaml.Node, format string, args ...any) {
	r.note(Fatal, node, format, args...)
}

// value follows an alias, and returns nil for null.
func value(node *yaml.Node) *yaml.Node {
	if node != nil && node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	if node == nil || node.Kind == yaml.ScalarNode && node.ShortTag() == "!!null" {
		return nil
	}
	return node
}

var kindNames = map[yaml.Kind]string{yaml.ScalarNode: "a single value", yaml.SequenceNode: "a list", yaml.MappingNode: "a map"}

// is reports whether a value is present and of the wanted kind.
func (r *reader) is(want yaml.Kind, what string, node *yaml.Node) bool {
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
	r.fail(node, "%s must be %s, not %s%s", what, kindNames[want], found, advice)
	return false
}

// text returns a scalar as it is written, less surrounding space.
func (r *reader) text(what string, node *yaml.Node) (string, bool) {
	if !r.is(yaml.ScalarNode, what, node) {
		return "", false
	}
	return strings.TrimSpace(node.Value), true
}

func (r *reader) boolean(what string, node *yaml.Node, absent bool) bool {
	text, ok := r.text(what, node)
	switch strings.ToLower(text) {
	case "true", "yes", "y", "on":
		return true
	case "false", "no", "n", "off":
		return false
	}
	if ok {
		r.fail(node, "%s must be true or false, not %q", what, text)
	}
	return absent
}

func (r *reader) number(what string, node *yaml.Node, least, absent int) int {
	text, ok := r.text(what, node)
	if !ok {
		return absent
	}
	number, err := strconv.Atoi(strings.TrimSuffix(text, ".0"))
	if err != nil || number < least {
		r.fail(node, "%s must be a whole number, %d or more, not %q", what, least, text)
		return absent
	}
	return number
}

// items returns a list's items, less the empty ones.
func (r *reader) items(what string, node *yaml.Node) []*yaml.Node {
	if !r.is(yaml.SequenceNode, what, node) {
		return nil
	}
	var items []*yaml.Node
	for _, item := range node.Content {
		item = value(item)
		if item != nil {
			items = append(items, item)
		}
	}
	return items
}

func (r *reader) limitedItems(what string, node *yaml.Node, limit int) []*yaml.Node {
	items := r.items(what, node)
	if len(items) > limit {
		r.fail(node, "%s has %d entries; the limit is %d", what, len(items), limit)
		return nil
	}
	return items
}

// entry is one key of a map. Its value is nil for null.
type entry struct {
	name       string
	key, value *yaml.Node
}

// naming gives the name under which a key counts, and how bad it is to repeat it.
type naming func(key string) (name string, repeated Severity)

// verbatim is the naming of a map whose keys are the user's data.
func verbatim(repeated Severity) naming {
	return func(key string) (string, Severity) { return key, repeated }
}

// entries returns a map's keys, each once, with those that `<<` merges in.
func (r *reader) entries(what string, node *yaml.Node, named naming) []entry {
	if !r.is(yaml.MappingNode, what, node) {
		return nil
	}
	var entries, merged []entry
	index := map[string]int{}
	for pair := range slices.Chunk(node.Content, 2) {
		key, content := value(pair[0]), value(pair[1])
		if key == nil {
			key = pair[0]
		}
		if key.ShortTag() == "!!merge" {
			for _, inherited := range r.merged(content, named) {
				i, earlier := index[inherited.name]
				if _, severity := named(inherited.key.Value); earlier && severity != Fatal {
					r.note(Advice, entries[i].key, "%q beats the one that << merges in below it, though helm-operator took the merged one; put << first", inherited.name)
				}
				merged = append(merged, inherited)
			}
			continue
		}
		if !r.is(yaml.ScalarNode, "a key", key) {
			continue
		}
		name, severity := named(key.Value)
		if i, repeated := index[name]; repeated {
			r.repeated(severity, entries[i].key, key)
			entries[i] = entry{name, key, content}
			continue
		}
		index[name] = len(entries)
		entries = append(entries, entry{name, key, content})
	}
	for _, inherited := range merged {
		if _, set := index[inherited.name]; !set {
			index[inherited.name] = len(entries)
			entries = append(entries, inherited)
		}
	}
	return entries
}

func (r *reader) repeated(severity Severity, first, again *yaml.Node) {
	effect := ""
	if severity != Fatal {
		effect = ", and only this one counts"
	}
	r.note(severity, again, `duplicate key %q: it is already set on line %d%s; keep one, or start a new list item with "- "`,
		again.Value, first.Line, effect)
}

func (r *reader) merged(node *yaml.Node, named naming) []entry {
	sources := []*yaml.Node{node}
	if node != nil && node.Kind == yaml.SequenceNode {
		sources = r.items("<<", node)
	}
	var entries []entry
	for _, source := range sources {
		entries = append(entries, r.entries("what << merges", source, named)...)
	}
	return entries
}
