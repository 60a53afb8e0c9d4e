package config

import (
	"slices"

	"go.yaml.in/yaml/v3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/skeg-operator/skeg/internal/spelling"
	"github.com/skeg-operator/skeg/internal/yamlfile"
)

var operators = []string{"In", "NotIn", "Exists", "DoesNotExist"}

// watchSelector reads the selector of custom resources, as leniently as helm-operator does.
func (r *reader) watchSelector(node *yaml.Node) labels.Selector {
	return r.selector(node, shape{what: "a selector", stock: selectorKeys}, shape{what: "a label expression", stock: expressionKeys}, r.stockText)
}

// ruleSelector reads the selector of rendered objects. It may also be plain labels, as a Service's is.
func (r *reader) ruleSelector(node *yaml.Node) labels.Selector {
	outer := shape{what: "a selector", own: selectorKeys}
	if node != nil && node.Kind == yaml.MappingNode && len(node.Content) > 0 &&
		!slices.ContainsFunc(node.Content, func(part *yaml.Node) bool {
			return yamlfile.Value(part) == nil || yamlfile.Value(part).Kind != yaml.ScalarNode
		}) {
		node = &yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{{Kind: yaml.ScalarNode, Value: "matchLabels"}, node}}
	}
	return r.selector(node, outer, shape{what: "a label expression", own: expressionKeys}, func(what string, node *yaml.Node) string {
		text, _ := r.Text(what, node)
		return text
	})
}

func (r *reader) selector(node *yaml.Node, outer, inner shape, text func(string, *yaml.Node) string) labels.Selector {
	var requirements []labels.Requirement
	require := func(at *yaml.Node, part metav1.LabelSelector) {
		parsed, err := metav1.LabelSelectorAsSelector(&part)
		if err != nil {
			r.Fail(at, "invalid selector: %v", err)
			return
		}
		more, _ := parsed.Requirements()
		requirements = append(requirements, more...)
	}
	fields := r.fields(outer, node)
	for _, label := range r.Entries("matchLabels", fields["matchLabels"], yamlfile.Verbatim(outer.strictness())) {
		require(label.Key, metav1.LabelSelector{MatchLabels: map[string]string{label.Name: text("a label's value", label.Value)}})
	}
	for _, item := range r.Items("matchExpressions", fields["matchExpressions"]) {
		parts := r.fields(inner, item)
		if parts != nil && parts["operator"] == nil {
			r.Fail(item, "the label expression has no operator; use %s", spelling.Either(operators))
		}
		operator, ok := r.Choice("operator", parts["operator"], operators)
		if !ok {
			continue
		}
		expression := metav1.LabelSelectorRequirement{Key: text("key", parts["key"]), Operator: metav1.LabelSelectorOperator(operators[operator])}
		if r.Is(yaml.SequenceNode, "values", parts["values"]) {
			for _, one := range parts["values"].Content {
				expression.Values = append(expression.Values, text("a label's value", yamlfile.Value(one)))
			}
		}
		require(item, metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{expression}})
	}
	return labels.NewSelector().Add(requirements...)
}
