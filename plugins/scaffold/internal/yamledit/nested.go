package yamledit

import (
	"slices"
	"strconv"

	"go.yaml.in/yaml/v3"
)

// AppendToField adds items, written as a block list with no indentation, to the list at a key of a block mapping.
func AppendToField(text string, mapping *yaml.Node, name, items string) string {
	key, list := Field(mapping, name)
	if IsBlock(list, yaml.SequenceNode) {
		lines := split(text)
		last := list.Content[len(list.Content)-1]
		return insert(lines, fieldEnd(lines, mapping, key.Value), indentation(lines[last.Line-1]), items)
	}
	return SetField(text, mapping, name, name+":\n"+asBlock(list)+items)
}

// SetInField sets a key to some text, in the mapping at a key of a block mapping.
func SetInField(text string, mapping *yaml.Node, name, innerName, value string) string {
	line := innerName + ": " + strconv.Quote(value) + "\n"
	_, inner := Field(mapping, name)
	if IsBlock(inner, yaml.MappingNode) {
		return SetField(text, inner, innerName, line)
	}
	others := &yaml.Node{Kind: yaml.MappingNode}
	for i := 0; inner != nil && i < len(inner.Content); i += 2 {
		if inner.Content[i].Value != innerName {
			others.Content = append(others.Content, inner.Content[i:i+2]...)
		}
	}
	head := name + ":"
	if inner != nil && inner.LineComment != "" {
		head += " " + inner.LineComment
	}
	return SetField(text, mapping, name, head+"\n"+indented(asBlock(others)+line, 2))
}

// IsShared reports whether a mapping has a merge key, or any of some keys has a value with an anchor or an alias.
// An edit of such a key may change what it does not show.
func IsShared(mapping *yaml.Node, names ...string) bool {
	merged, _ := Field(mapping, "<<")
	return merged != nil || slices.ContainsFunc(names, func(name string) bool {
		_, value := Field(mapping, name)
		return value != nil && (value.Anchor != "" || value.Kind == yaml.AliasNode)
	})
}

// asBlock writes a list or a mapping that is in brackets with one item to a line. The node may be nil.
func asBlock(node *yaml.Node) string {
	if node == nil || len(node.Content) == 0 {
		return ""
	}
	// It has been YAML before.
	encoded, _ := yaml.Marshal(&yaml.Node{Kind: node.Kind, Content: node.Content})
	return string(encoded)
}
