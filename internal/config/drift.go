package config

import (
	"path"
	"strings"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/util/json"
	kubeyaml "sigs.k8s.io/yaml"

	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/object/pointer"
	"github.com/skeg-operator/skeg/internal/yamlfile"
	"github.com/skeg-operator/skeg/plugins/strategy"
)

// MaxRules is for one watch, and MaxIgnores for one `ignore` list or annotation.
const (
	MaxRules   = 2000
	MaxIgnores = 2000
)

// drift also returns the value of `locked`, or nil.
func (r *reader) drift(node *yaml.Node) (drift Drift, locked *bool) {
	fields := r.fields(driftShape, node)
	drift.base = r.settings(fields)
	if fields["locked"] != nil {
		locked = new(r.Boolean("locked", fields["locked"], false))
	}
	if maxHold, ok := r.Duration("maxHold", fields["maxHold"]); ok {
		drift.maxHold = &maxHold
	}
	for _, item := range r.LimitedItems("rules", fields["rules"], MaxRules) {
		if fields := r.fields(ruleShape, item); fields != nil {
			drift.Rules = append(drift.Rules, Rule{Position: r.Position(item), Match: r.match(fields["match"]), settings: r.settings(fields)})
		}
	}
	return drift, locked
}

func (r *reader) settings(fields map[string]*yaml.Node) settings {
	var s settings
	origin := func(key string) Origin { return Origin{Position: r.Position(fields[key])} }
	if name, ok := r.Text("strategy", fields["strategy"]); ok && name != "" {
		s.strategy = &Setting[string]{StrategyName(name), origin("strategy")}
	}
	if r.Is(yaml.MappingNode, "options", fields["options"]) {
		s.options = &Setting[strategy.Options]{r.jsonMap("options", fields["options"]), origin("options")}
	}
	if text, ok := r.Text("mode", fields["mode"]); ok {
		if mode, err := ParseMode(text); err != nil {
			r.Fail(fields["mode"], "%v", err)
		} else {
			s.mode = &Setting[Mode]{mode, origin("mode")}
		}
	}
	if i, ok := r.Choice("onImmutable", fields["onImmutable"], immutableActions); ok {
		s.recreate = &Setting[bool]{immutableActions[i] == recreate, origin("onImmutable")}
	}
	for _, item := range r.LimitedItems("ignore", fields["ignore"], MaxIgnores) {
		if ignore, ok := r.ignore(item); ok {
			s.ignore = append(s.ignore, Setting[object.Ignore]{ignore, Origin{Position: r.Position(item)}})
		}
	}
	return s
}

// ignore reads an entry, or a bare path in its place.
func (r *reader) ignore(node *yaml.Node) (object.Ignore, bool) {
	before := len(r.Problems)
	fields := map[string]*yaml.Node{"path": node}
	if node.Kind != yaml.ScalarNode {
		fields = r.fields(ignoreShape, node)
	}
	var ignore object.Ignore
	if text, ok := r.Text("path", fields["path"]); ok {
		var err error
		ignore.Path, err = pointer.Parse(text)
		if err != nil {
			r.Fail(fields["path"], "%v", err)
		}
	}
	ignore.Manager, _ = r.Text("manager", fields["manager"])
	if len(r.Problems) == before && ignore.Path == nil && ignore.Manager == "" {
		r.Fail(node, "an ignore entry needs a path, a manager or both")
	}
	return ignore, len(r.Problems) == before
}

func (r *reader) match(node *yaml.Node) Match {
	fields := r.fields(matchShape, node)
	glob := func(key string) string {
		text, ok := r.Text(key, fields[key])
		if !ok {
			return anything
		}
		if _, err := path.Match(text, ""); err != nil {
			r.Fail(fields[key], "%s %q is not a valid pattern; it can use *, ? and [a-z]", key, text)
		}
		return text
	}
	match := Match{
		Group:     strings.ToLower(glob("group")),
		Kind:      strings.ToLower(glob("kind")),
		Name:      glob("name"),
		Namespace: glob("namespace"),
		Selector:  r.ruleSelector(fields["selector"]),
	}
	if group, _, joined := strings.Cut(match.Group, "/"); joined {
		r.Fail(fields["group"], "a group has no version in it; write group: %s", group)
	}
	switch match.Group {
	case "core":
		match.Group = ""
	case "v1":
		r.Fail(fields["group"], `v1 is a version; the core group is written group: ""`)
	}
	return match
}

func (r *reader) jsonMap(what string, node *yaml.Node) map[string]any {
	fields := map[string]any{}
	for _, entry := range r.Entries(what, node, yamlfile.Verbatim(yamlfile.Fatal)) {
		fields[entry.Name] = r.jsonValue(what, entry.Value)
	}
	return fields
}

// jsonValue types scalars as kubectl and Helm do.
func (r *reader) jsonValue(what string, node *yaml.Node) any {
	switch {
	case node == nil:
		return nil
	case node.Kind == yaml.MappingNode:
		return r.jsonMap(what, node)
	case node.Kind == yaml.SequenceNode:
		items := make([]any, len(node.Content))
		for i, item := range node.Content {
			items[i] = r.jsonValue(what, yamlfile.Value(item))
		}
		return items
	case isBare(node):
		var typed map[string]any
		if encoded, err := kubeyaml.YAMLToJSON([]byte("v: " + node.Value)); err == nil && json.Unmarshal(encoded, &typed) == nil {
			return typed["v"]
		}
	}
	return node.Value
}
