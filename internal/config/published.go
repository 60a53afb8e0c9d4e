package config

import (
	"slices"

	"go.yaml.in/yaml/v3"
)

// withoutRecipe returns [Watch.WithoutRecipe].
func withoutRecipe(fields map[string]*yaml.Node) string {
	watch := &yaml.Node{Kind: yaml.MappingNode}
	for _, key := range watchShape.keys() {
		if fields[key] != nil && !slices.Contains(recipeKeys, key) && key != "olderCharts" {
			watch.Content = append(watch.Content, &yaml.Node{Kind: yaml.ScalarNode, Value: key}, selfContained(fields[key]))
		}
	}
	// It has been YAML before.
	text, _ := yaml.Marshal([]*yaml.Node{watch})
	return string(text)
}

// selfContained returns a copy of a node with its aliases expanded, and with no comments.
func selfContained(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	copied := &yaml.Node{Kind: node.Kind, Style: node.Style, Tag: node.Tag, Value: node.Value}
	for _, child := range node.Content {
		copied.Content = append(copied.Content, selfContained(child))
	}
	return copied
}
