package config

import (
	"fmt"
	"maps"
	"strings"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"

	"github.com/skeg-operator/skeg/internal/expression"
	"github.com/skeg-operator/skeg/internal/mapping"
	"github.com/skeg-operator/skeg/internal/route"
	"github.com/skeg-operator/skeg/internal/yamlfile"
)

// This file reads the keys that belong to a recipe, for a watch and for each of its older charts.

// Expression is one in a watch's `values`.
type Expression struct {
	Position yamlfile.Position
	*expression.Expression
}

// MaxOlderCharts is for one watch.
const MaxOlderCharts = 50

// readRecipe sets all such keys but the chart and upgrade.from.
func (r *reader) readRecipe(watch *Watch, fields map[string]*yaml.Node, input Input) {
	watch.Helm = ptr.Deref(input.Helm, r.helm(fields["helm"]))
	watch.OverrideValues = r.overrides(fields["overrideValues"])
	watch.FixedValues = r.jsonMap("fixedValues", fields["fixedValues"])
	watch.Patches = append(r.patches(fields["patches"]), r.relatedImages(fields["relatedImages"])...)
	watch.Values = nil
	// With nothing below it, the key still keeps the spec from the chart.
	if _, isGiven := fields["values"]; isGiven {
		watch.Values = r.jsonMap("values", fields["values"])
	}
	watch.Expressions = r.expressionsIn(fields["values"])
}

// expressionsIn compiles each string below a node, so that a fault has its line.
func (r *reader) expressionsIn(node *yaml.Node) []Expression {
	var found []Expression
	switch {
	case node == nil:
	case node.Kind == yaml.MappingNode:
		for _, entry := range r.Entries("values", node, yamlfile.Verbatim(yamlfile.Fatal)) {
			found = append(found, r.expressionsIn(entry.Value)...)
		}
	case node.Kind == yaml.SequenceNode:
		for _, item := range node.Content {
			found = append(found, r.expressionsIn(yamlfile.Value(item))...)
		}
	default:
		text, err := mapping.ParseText(node.Value)
		if err != nil {
			r.Fail(node, "%v", err)
		}
		for _, compiled := range text.Expressions() {
			found = append(found, Expression{r.Position(node), compiled})
		}
	}
	return found
}

// olderCharts gives each entry the watch's settings, but for those that it restates.
func (r *reader) olderCharts(watch Watch, inherited map[string]*yaml.Node, input Input) []Watch {
	var all []Watch
	for _, item := range r.LimitedItems("olderCharts", inherited["olderCharts"], MaxOlderCharts) {
		own := r.fields(olderShape, item)
		location, _ := r.Text("chart", own["chart"])
		if location == "" {
			r.Fail(item, "the entry of olderCharts has no chart")
			continue
		}
		fields := maps.Clone(inherited)
		maps.Copy(fields, own)
		older := watch
		r.readRecipe(&older, fields, input)
		older.Upgrade.From = r.versionRange(r.fields(olderUpgradeShape, own["upgrade"])["from"])
		older.Chart = location
		older.ChartPath = r.chart(own["chart"], location)
		older.ChartFS = nil
		older.ChartPosition = r.Position(own["chart"])
		all = append(all, older)
	}
	if len(all) > 0 && watch.Upgrade.From != "" && watch.HealthTimeout() == 0 {
		r.Note(yamlfile.Advice, inherited["olderCharts"], "with no upgrade.healthTimeout, a release leaves each stop without waiting for its pods")
	}
	return all
}

func (r *reader) versionRange(node *yaml.Node) string {
	text, _ := r.Text("from", node)
	if _, err := route.ParseRange(text); err != nil {
		r.Fail(node, "from: %v", err)
	}
	return text
}

// RequestedVersion returns the version or range that a resource asks for, or "" if it asks for none.
func (w *Watch) RequestedVersion(resource *unstructured.Unstructured) (string, error) {
	if w.VersionFrom == nil {
		return "", nil
	}
	field := strings.Join(w.VersionFrom, ".")
	switch value, _, _ := unstructured.NestedFieldNoCopy(resource.Object, w.VersionFrom...); value.(type) {
	case nil:
		return "", nil
	case string, int64:
		text := strings.TrimSpace(fmt.Sprint(value))
		if _, err := route.ParseRange(text); err != nil {
			return "", fmt.Errorf("%s: %w", field, err)
		}
		return text, nil
	}
	// As a number, 1.10 is 1.1.
	return "", fmt.Errorf(`%s must be a version in quotes, such as "2.1"`, field)
}
