package crd

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"k8s.io/apiserver/pkg/cel"

	"github.com/skeg-operator/skeg/internal/jsonvalue"
	"github.com/skeg-operator/skeg/plugins/scaffold/internal/yamledit"
)

// merger carries a change of the derived schema over to a CRD that people may have edited.
type merger struct {
	// rules is the text of the validation rules and the required fields that people have added to the CRD.
	rules   string
	changed bool
	kept    []string
}

// Update changes the schema of one version in a CRD's text as the derived schema has changed, from
// base to next. Where people have edited the same place, their edit stays, and the place is returned.
func Update(text, version string, base, next map[string]any) (updated string, kept []string, err error) {
	var document yaml.Node
	roots, err := yamledit.Documents(text)
	if err := errors.Join(err, yaml.Unmarshal([]byte(text), &document)); err != nil {
		return "", nil, err
	}
	if len(roots) != 1 {
		return "", nil, errors.New("it must hold one CRD and nothing else")
	}
	schema := schemaOf(document.Content[0], version)
	if schema == nil {
		return "", nil, fmt.Errorf("it has no schema for the version %s", version)
	}
	var derived yaml.Node
	if err := derived.Encode(base); err != nil {
		return "", nil, err
	}
	derivedRules := rulesIn(&derived)
	added := slices.DeleteFunc(rulesIn(schema), func(rule string) bool { return slices.Contains(derivedRules, rule) })
	m := &merger{rules: strings.Join(added, "\n") + "\n"}
	if err := m.merge(schema, nil, base, next); err != nil || !m.changed {
		return text, m.kept, err
	}
	var result strings.Builder
	encoder := yaml.NewEncoder(&result)
	encoder.SetIndent(2)
	encoder.CompactSeqIndent()
	err = errors.Join(encoder.Encode(&document), encoder.Close())
	return result.String(), m.kept, err
}

func field(node *yaml.Node, names ...string) *yaml.Node {
	for _, name := range names {
		_, node = yamledit.Field(node, name)
	}
	return node
}

func schemaOf(definition *yaml.Node, version string) *yaml.Node {
	if versions := field(definition, "spec", "versions"); versions != nil {
		for _, candidate := range versions.Content {
			if name := field(candidate, "name"); name != nil && name.Value == version {
				return field(candidate, "schema", "openAPIV3Schema")
			}
		}
	}
	return nil
}

func rulesIn(node *yaml.Node) (rules []string) {
	if rule := field(node, "rule"); rule != nil {
		rules = append(rules, rule.Value)
	}
	if required := field(node, "required"); required != nil && required.Kind == yaml.SequenceNode {
		for _, name := range required.Content {
			rules = append(rules, "."+name.Value)
		}
	}
	for _, child := range node.Content {
		rules = append(rules, rulesIn(child)...)
	}
	return rules
}

// names reports whether a rule may name a field. The API server refuses a CRD whose rule names one that the schema lacks.
func (m *merger) names(key string) bool {
	escaped, _ := cel.Escape(key)
	return regexp.MustCompile(`\.\??(` + regexp.QuoteMeta(key) + `|` + regexp.QuoteMeta(cmp.Or(escaped, key)) + `)[^\w(]`).MatchString(m.rules)
}

func (m *merger) merge(mapping *yaml.Node, path []string, base, next map[string]any) error {
	for _, key := range jsonvalue.Keys(base, next) {
		was, is, at := base[key], next[key], append(slices.Clip(path), key)
		keyNode, node := yamledit.Field(mapping, key)
		has, err := valueOf(node)
		isNamed := len(path) > 0 && path[len(path)-1] == "properties" && m.names(key)
		sameType := jsonvalue.Equal(jsonvalue.Map(was)["type"], jsonvalue.Map(is)["type"]) || key == "properties"
		switch {
		case err != nil:
		case jsonvalue.Equal(was, is), jsonvalue.Equal(has, is), node == nil && was != nil:
		case node != nil && node.Kind == yaml.MappingNode && sameType && (jsonvalue.Map(is) != nil || key == "properties"):
			err = m.merge(node, at, jsonvalue.Map(was), jsonvalue.Map(is))
		case !jsonvalue.Equal(has, was), isNamed && was != nil:
			m.kept = append(m.kept, strings.ReplaceAll(strings.Join(at, "."), "properties.", ""))
		case is == nil:
			i := slices.Index(mapping.Content, keyNode)
			mapping.Content, m.changed = slices.Delete(mapping.Content, i, i+2), true
		default:
			m.changed, err = true, set(mapping, key, is)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func valueOf(node *yaml.Node) (any, error) {
	if node == nil {
		return nil, nil
	}
	var value any
	if err := node.Decode(&value); err != nil {
		return nil, err
	}
	return jsonvalue.NormalizeValue(value)
}

func set(mapping *yaml.Node, key string, value any) error {
	var entry yaml.Node
	if err := entry.Encode(map[string]any{key: value}); err != nil {
		return err
	}
	if _, old := yamledit.Field(mapping, key); old != nil {
		*old = *entry.Content[1]
	} else {
		mapping.Content = append(mapping.Content, entry.Content...)
	}
	return nil
}
