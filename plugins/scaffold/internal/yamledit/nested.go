package yamledit

import (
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
	if inner != nil && inner.Kind == yaml.AliasNode {
		line = "<<: *" + inner.Value + "\n" + line
	}
	return SetField(text, mapping, name, name+":\n"+indented(asBlock(others)+line, 2))
}

// asBlock writes a list or a mapping that is in brackets with one item to a line. The node may be nil.
func asBlock(node *yaml.Node) string {
	if node != nil && node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	if node == nil || len(node.Content) == 0 {
		return ""
	}
	// It has been YAML before.
	encoded, _ := yaml.Marshal(&yaml.Node{Kind: node.Kind, Content: node.Content})
	return string(encoded)
}
