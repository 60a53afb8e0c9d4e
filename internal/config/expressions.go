package config

import (
	"regexp"

	"github.com/google/cel-go/cel"
	"go.yaml.in/yaml/v3"

	"github.com/skeg-operator/skeg/internal/expression"
	"github.com/skeg-operator/skeg/internal/yamlfile"
)

// ObjectVariable is the live object, in the expressions of health rules and outputs.
const ObjectVariable = "object"

var objectScope = expression.NewScope(expression.Variables{ObjectVariable: expression.Any})

// HealthRule judges the objects that it matches, in place of kstatus. Failed may be nil.
type HealthRule struct {
	Position        yamlfile.Position
	Match           Match
	Healthy, Failed *expression.Expression
}

// Output is a field of status.outputs, from the first live object that it matches.
type Output struct {
	Position yamlfile.Position
	Name     string
	Match    Match
	Value    *expression.Expression
}

// MaxOutputs is for one watch.
const MaxOutputs = 50

func (r *reader) health(node *yaml.Node) []HealthRule {
	var rules []HealthRule
	for _, item := range r.LimitedItems("health", node, MaxRules) {
		fields := r.fields(healthShape, item)
		if fields == nil {
			continue
		}
		if fields["healthy"] == nil {
			r.Fail(item, "the entry has no healthy, such as object.status.phase == 'Up'")
		}
		rules = append(rules, HealthRule{
			Position: r.Position(item), Match: r.match(fields["match"]),
			Healthy: r.expression("healthy", fields["healthy"], expression.Bool), Failed: r.expression("failed", fields["failed"], expression.Bool),
		})
	}
	return rules
}

var outputName = regexp.MustCompile(`^[A-Za-z][\w-]{0,62}$`)

func (r *reader) outputs(node *yaml.Node) []Output {
	entries := r.Entries("outputs", node, yamlfile.Verbatim(yamlfile.Fatal))
	if len(entries) > MaxOutputs {
		r.Fail(node, "outputs has %d entries; the limit is %d", len(entries), MaxOutputs)
		return nil
	}
	var outputs []Output
	for _, entry := range entries {
		fields := r.fields(outputShape, entry.Value)
		if !outputName.MatchString(entry.Name) {
			r.Fail(entry.Key, "an output's name is a letter and then up to 62 letters, digits, - and _, not %q", entry.Name)
		}
		if fields["value"] == nil {
			r.Fail(entry.Key, "the output %s has no value, such as object.spec.clusterIP", entry.Name)
		}
		outputs = append(outputs, Output{
			Position: r.Position(entry.Key), Name: entry.Name, Match: r.match(fields["match"]), Value: r.expression("value", fields["value"], expression.Any),
		})
	}
	return outputs
}

// expression returns nil for one that is absent, or does not compile.
func (r *reader) expression(what string, node *yaml.Node, result *cel.Type) *expression.Expression {
	text, ok := r.Text(what, node)
	if !ok {
		return nil
	}
	compiled, err := objectScope.Compile(text, result)
	if err != nil {
		r.Fail(node, "%s is not a valid expression: %v", what, err)
	}
	return compiled
}
