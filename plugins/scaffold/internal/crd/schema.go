// Package crd turns a chart's values.schema.json into the schema of a custom resource's spec.
//
// A spec holds only the values that differ from the chart's, and Helm checks the merged whole against
// the original schema. So the result errs towards accepting: it has no defaults, requires nothing,
// prunes nothing, and leaves out whatever a structural schema cannot say.
package crd

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"helm.sh/helm/v3/pkg/chart"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
)

type schema = apiextensionsv1.JSONSchemaProps

const (
	// maxSize keeps a CRD under the 256 KiB of the annotation that `kubectl apply` copies it into.
	maxSize = 200 << 10
	// maxDepth and maxNodes bound schemas whose references multiply.
	maxDepth = 16
	maxNodes = 20_000
)

// SpecSchema returns the schema for a chart and its subcharts. One that would be too large loses
// its descriptions first, and then its deepest levels; trimmed reports that.
func SpecSchema(c *chart.Chart) (spec apiextensionsv1.JSONSchemaProps, trimmed bool, err error) {
	for attempt := 0; ; attempt++ {
		conversion := converter{descriptions: attempt == 0}
		spec, err = conversion.chart(c, maxDepth-max(attempt-1, 0))
		if err != nil {
			return schema{}, false, err
		}
		spec.Nullable, spec.Description = false, ""
		encoded, err := json.Marshal(spec)
		if err != nil || len(encoded) <= maxSize && conversion.nodes <= maxNodes {
			return spec, attempt > 0, err
		}
	}
}

type converter struct {
	descriptions bool
	// root is the document that references point into.
	root any
	// following holds the references being expanded, since a structural schema cannot recurse.
	following []string
	nodes     int
}

func (c *converter) chart(source *chart.Chart, depth int) (schema, error) {
	result := schema{Type: "object", Nullable: true, XPreserveUnknownFields: new(true)}
	if depth <= 0 {
		return result, nil
	}
	if len(source.Schema) > 0 {
		c.root = nil
		if err := json.Unmarshal(source.Schema, &c.root); err != nil {
			return schema{}, fmt.Errorf("%s/values.schema.json is not JSON: %w", source.ChartFullPath(), err)
		}
		// Values are an object, whether or not the schema says so.
		result.Properties = c.convert(map[string]any{"type": "object", "allOf": []any{c.root}}, depth).Properties
	}
	for _, dependency := range source.Metadata.Dependencies {
		key := cmp.Or(dependency.Alias, dependency.Name)
		i := slices.IndexFunc(source.Dependencies(), func(sub *chart.Chart) bool { return sub.Name() == dependency.Name })
		if _, described := result.Properties[key]; described || i < 0 {
			continue
		}
		sub, err := c.chart(source.Dependencies()[i], depth-1)
		if err != nil {
			return schema{}, err
		}
		if len(sub.Properties) > 0 {
			setProperty(&result, key, sub)
		}
	}
	return result, nil
}

func setProperty(s *schema, name string, property schema) {
	if s.Properties == nil {
		s.Properties = map[string]schema{}
	}
	s.Properties[name] = property
}

// convert makes every field nullable, because a null is how values remove a default.
func (c *converter) convert(node any, depth int) schema {
	defer func(following []string) { c.following = following }(c.following)
	keywords := c.flatten(node)
	result := schema{Nullable: true}
	if description, ok := keywords["description"].(string); ok && c.descriptions {
		result.Description = description
	}
	switch types := typesOf(keywords); {
	case depth <= 0:
		result.XPreserveUnknownFields = new(true)
	case types == "object":
		c.object(&result, keywords, depth)
	case types == "array":
		result.Type = "array"
		items := keywords["items"]
		if keywords["prefixItems"] != nil { // Then items only describes the rest.
			items = nil
		}
		result.Items = &apiextensionsv1.JSONSchemaPropsOrArray{Schema: new(c.convert(items, depth-1))}
		result.MinItems, result.MaxItems = count(keywords["minItems"]), count(keywords["maxItems"])
	case types == "integer string":
		result.XIntOrString = true
	case types == "string", types == "integer", types == "number", types == "boolean":
		scalar(&result, types, keywords)
	default:
		result.XPreserveUnknownFields = new(true)
	}
	return result
}

func (c *converter) object(result *schema, keywords map[string]any, depth int) {
	result.Type = "object"
	properties, _ := keywords["properties"].(map[string]any)
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		setProperty(result, name, c.convert(properties[name], depth-1))
	}
	// A structural schema describes either named properties or a map.
	if values, ok := keywords["additionalProperties"].(map[string]any); ok && len(properties) == 0 && keywords["patternProperties"] == nil {
		result.AdditionalProperties = &apiextensionsv1.JSONSchemaPropsOrBool{Allows: true, Schema: new(c.convert(values, depth-1))}
		return
	}
	result.XPreserveUnknownFields = new(true)
}

func scalar(result *schema, kind string, keywords map[string]any) {
	result.Type = kind
	if options, _ := keywords["enum"].([]any); !slices.ContainsFunc(options, func(option any) bool { return option == nil }) {
		for _, option := range options {
			encoded, _ := json.Marshal(option) // It was decoded from JSON.
			result.Enum = append(result.Enum, apiextensionsv1.JSON{Raw: encoded})
		}
	}
	switch kind {
	case "string":
		result.MinLength, result.MaxLength = count(keywords["minLength"]), count(keywords["maxLength"])
		if pattern, ok := keywords["pattern"].(string); ok {
			if _, err := regexp.Compile(pattern); err == nil {
				result.Pattern = pattern
			}
		}
	case "integer", "number":
		result.Minimum, result.Maximum = bound(keywords["minimum"]), bound(keywords["maximum"])
	}
}

// bound drops what the API server cannot compare an integer with.
func bound(value any) *float64 {
	if number, ok := value.(float64); ok && number == math.Trunc(number) && math.Abs(number) < 1<<53 {
		return &number
	}
	return nil
}

func count(value any) *int64 {
	if number := bound(value); number != nil && *number >= 0 {
		return new(int64(*number))
	}
	return nil
}

// typesOf returns the types that a schema allows, besides null, sorted and joined by spaces.
func typesOf(keywords map[string]any) string {
	listed, ok := keywords["type"].([]any)
	if !ok {
		listed = []any{keywords["type"]}
	}
	var types []string
	for _, item := range listed {
		if name, ok := item.(string); ok && name != "null" {
			types = append(types, name)
		}
	}
	slices.Sort(types)
	return strings.Join(types, " ")
}

// flatten folds $ref and allOf into a schema's own keywords. All of them must hold, so where they
// overlap, either one is safe to keep.
func (c *converter) flatten(node any) map[string]any {
	own, _ := node.(map[string]any)
	keywords := map[string]any{}
	c.nodes++
	if c.nodes > maxNodes {
		return keywords
	}
	parts, _ := own["allOf"].([]any)
	if reference, ok := own["$ref"].(string); ok {
		// Older drafts ignore whatever stands beside a reference.
		own, parts = map[string]any{"description": own["description"]}, nil
		if !slices.Contains(c.following, reference) {
			c.following = append(slices.Clip(c.following), reference)
			parts = []any{c.resolve(reference)}
		}
	}
	merge(keywords, own)
	for _, part := range parts {
		merge(keywords, c.flatten(part))
	}
	return keywords
}

func merge(keywords, more map[string]any) {
	for name, value := range more {
		had, _ := keywords[name].(map[string]any)
		if added, ok := value.(map[string]any); ok && had != nil && name == "properties" {
			both := maps.Clone(added)
			maps.Copy(both, had)
			keywords[name] = both
		} else if keywords[name] == nil {
			keywords[name] = value
		}
	}
}

// resolve follows a reference within the document. Any other gives nil, which allows everything.
func (c *converter) resolve(reference string) any {
	address, err := url.Parse(reference)
	if err != nil || !strings.HasPrefix(reference, "#/") {
		return nil
	}
	node := c.root
	for token := range strings.SplitSeq(address.Fragment[1:], "/") {
		token = strings.NewReplacer("~1", "/", "~0", "~").Replace(token)
		list, _ := node.([]any)
		if i, err := strconv.Atoi(token); err == nil && i >= 0 && i < len(list) {
			node = list[i]
			continue
		}
		fields, _ := node.(map[string]any)
		node = fields[token]
	}
	return node
}
