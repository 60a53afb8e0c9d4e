// Package outline notes what a chart's users depend on, and says how that has changed with its next version.
package outline

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/skeg-operator/skeg/internal/jsonvalue"
	"github.com/skeg-operator/skeg/internal/recipe"
)

// Outline is kept in the project, so fields may only be added to it.
type Outline struct {
	Version string `json:"version"`
	// Values has the type of each value by its path, from the schema or else from its default. Unknown is for a null.
	Values map[string]string `json:"values"`
	// CRDs are those of crds/, by name.
	CRDs map[string]Definition `json:"definitions,omitempty"`
	// Schema is the part of the CRD's schema that comes from the chart.
	Schema map[string]any `json:"schema"`
}

// Definition is one CustomResourceDefinition.
type Definition struct {
	Versions []string `json:"versions"`
	Digest   string   `json:"digest"`
}

const unknown = "unknown"

// Of outlines a chart, whose resources have a schema.
func Of(c *chart.Chart, schema map[string]any) (Outline, error) {
	o := Outline{Version: c.Metadata.Version, Values: map[string]string{}, CRDs: map[string]Definition{}, Schema: schema}
	defaults, err := chartutil.MergeValues(withAliases(recipe.Copy(c)), map[string]any{})
	if err != nil {
		return o, err
	}
	o.addDefaults("", defaults)
	o.addSchema("", jsonvalue.Map(schema, "properties", "spec"))
	for _, file := range recipe.New(c, c.Name(), recipe.Settings{}).AllCRDs() {
		objects, err := file.Objects()
		if err != nil {
			return o, err
		}
		for _, object := range objects {
			o.CRDs[object.GetName()] = definitionOf(object)
		}
	}
	return o, nil
}

// withAliases gives each subchart the names that its values are set under. Helm's own way also drops those that are switched off.
func withAliases(c *chart.Chart) *chart.Chart {
	var subcharts []*chart.Chart
	for _, subchart := range c.Dependencies() {
		var names []string
		for _, dependency := range c.Metadata.Dependencies {
			if dependency != nil && dependency.Name == subchart.Name() {
				names = append(names, cmp.Or(dependency.Alias, dependency.Name))
			}
		}
		if names == nil {
			names = []string{subchart.Name()}
		}
		for _, name := range names {
			renamed := withAliases(recipe.Copy(subchart))
			renamed.Metadata.Name, subcharts = name, append(subcharts, renamed)
		}
	}
	c.SetDependencies(subcharts...)
	return c
}

func definitionOf(object *unstructured.Unstructured) Definition {
	var d Definition
	// It has been JSON before.
	digest, _ := jsonvalue.Digest(object.Object["spec"])
	d.Digest = digest[:16]
	versions, _ := jsonvalue.Map(object.Object, "spec")["versions"].([]any)
	for _, version := range versions {
		d.Versions = append(d.Versions, fmt.Sprint(jsonvalue.Map(version)["name"]))
	}
	return d
}

func step(prefix, key string) string {
	return prefix + strings.ReplaceAll(key, ".", `\.`)
}

func (o Outline) addDefaults(prefix string, values map[string]any) {
	for key, value := range values {
		path := step(prefix, key)
		switch value := value.(type) {
		case map[string]any:
			o.Values[path] = "object"
			o.addDefaults(path+".", value)
		case []any:
			o.Values[path] = "array"
		case string:
			o.Values[path] = "string"
		case bool:
			o.Values[path] = "boolean"
		case nil:
			o.Values[path] = unknown
		default:
			o.Values[path] = "number"
		}
	}
}

func (o Outline) addSchema(prefix string, schema map[string]any) {
	for key, property := range jsonvalue.Map(schema, "properties") {
		path := step(prefix, key)
		declared, _ := jsonvalue.Map(property)["type"].(string)
		o.Values[path] = cmp.Or(strings.Replace(declared, "integer", "number", 1), o.Values[path], unknown)
		o.addSchema(path+".", jsonvalue.Map(property))
	}
}

// ValueChanges has a line for each value that the next outline lacks or has with another type, and none for those inside it.
func (o Outline) ValueChanges(next Outline) []string {
	var lines, reported []string
	for _, path := range slices.Sorted(maps.Keys(o.Values)) {
		was, is := o.Values[path], next.Values[path]
		if was == is || is == unknown || was == unknown && is != "" || slices.ContainsFunc(reported, func(outer string) bool { return strings.HasPrefix(path, outer+".") }) {
			continue
		}
		reported = append(reported, path)
		if is == "" {
			lines = append(lines, "removed: "+path)
		} else {
			lines = append(lines, fmt.Sprintf("retyped: %s, from %s to %s", path, was, is))
		}
	}
	return lines
}

// CRDChanges has a line for each CRD that differs.
func (o Outline) CRDChanges(next Outline) []string {
	var lines []string
	all := slices.Concat(slices.Collect(maps.Keys(o.CRDs)), slices.Collect(maps.Keys(next.CRDs)))
	for _, name := range slices.Compact(slices.Sorted(slices.Values(all))) {
		was, is := o.CRDs[name], next.CRDs[name]
		dropped := slices.DeleteFunc(slices.Clone(was.Versions), func(version string) bool { return slices.Contains(is.Versions, version) })
		switch {
		case was.Digest == is.Digest:
		case was.Digest == "":
			lines = append(lines, "added:   "+name)
		case is.Digest == "":
			lines = append(lines, "removed: "+name+", which stays in clusters that have it")
		case len(dropped) > 0:
			lines = append(lines, fmt.Sprintf("changed: %s, which no longer has %s", name, strings.Join(dropped, ", ")))
		default:
			lines = append(lines, "changed: "+name)
		}
	}
	return lines
}
