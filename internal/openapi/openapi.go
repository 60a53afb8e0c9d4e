// Package openapi reads from an API server's OpenAPI v3 document what a comparison of objects needs:
// the keys of lists, atomic maps, unions and quantities. It is pure.
package openapi

import (
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/skeg-operator/skeg/internal/jsonvalue"
	"github.com/skeg-operator/skeg/plugins/strategy"
)

// Schema is what is known of a kind's fields.
type Schema struct {
	// Fields is nil if the server publishes none. It is shared, and may be cyclic.
	Fields *strategy.Schema
	// Digest changes with the schema of a kind that extends the API. It is empty for one that is built in.
	Digest string
}

// Parse returns the schemas of a group version's kinds, by the kind's name.
func Parse(text []byte, version schema.GroupVersion) (map[string]Schema, error) {
	var published document
	if err := json.Unmarshal(text, &published, jsonvalue.Lenient); err != nil {
		return nil, err
	}
	return published.kinds(version), nil
}

// document is the part of an OpenAPI v3 document that comparisons need. Decoding
// only this takes a small fraction of the time and memory of a full model.
type document struct {
	Components struct {
		Schemas map[string]*typeSchema `json:"schemas"`
	} `json:"components"`
	converted map[string]*strategy.Schema
}

type typeSchema struct {
	Ref         string                 `json:"$ref"`
	AllOf       []*typeSchema          `json:"allOf"`
	Properties  map[string]*typeSchema `json:"properties"`
	Additional  typeOrBool             `json:"additionalProperties"`
	Items       *typeSchema            `json:"items"`
	Default     any                    `json:"default"`
	Pattern     string                 `json:"pattern"`
	IntOrString bool                   `json:"x-kubernetes-int-or-string"`
	KeepUnknown bool                   `json:"x-kubernetes-preserve-unknown-fields"`
	Nullable    bool                   `json:"nullable"`
	ListType    string                 `json:"x-kubernetes-list-type"`
	ListKeys    []string               `json:"x-kubernetes-list-map-keys"`
	MapType     string                 `json:"x-kubernetes-map-type"`
	MergeKey    string                 `json:"x-kubernetes-patch-merge-key"`
	Patch       string                 `json:"x-kubernetes-patch-strategy"`
	Kinds       []struct {
		Group   string `json:"group"`
		Version string `json:"version"`
		Kind    string `json:"kind"`
	} `json:"x-kubernetes-group-version-kind"`
}

// typeOrBool is a type, or whether any value is allowed.
type typeOrBool struct {
	Of  *typeSchema
	Any bool
}

// UnmarshalJSON implements [json.Unmarshaler].
func (t *typeOrBool) UnmarshalJSON(text []byte) error {
	if text[0] != '{' {
		return json.Unmarshal(text, &t.Any)
	}
	return json.Unmarshal(text, &t.Of, jsonvalue.Lenient)
}

// builtIn matches the names under which the API server publishes its own types.
var builtIn = regexp.MustCompile(`^io\.k8s\.(api|apimachinery|apiextensions-apiserver|kube-aggregator)\.`)

func (d *document) kinds(version schema.GroupVersion) map[string]Schema {
	d.converted = map[string]*strategy.Schema{}
	kinds := map[string]Schema{}
	for name, published := range d.Components.Schemas {
		for _, kind := range published.Kinds {
			if kind.Group != version.Group || kind.Version != version.Version {
				continue
			}
			found := Schema{Fields: d.named(name)}
			if !builtIn.MatchString(name) {
				// What was decoded from JSON can be encoded.
				found.Digest, _ = jsonvalue.Digest(published)
			}
			kinds[kind.Kind] = found
		}
	}
	return kinds
}

func (d *document) named(name string) *strategy.Schema {
	if done, ok := d.converted[name]; ok {
		return done
	}
	// A type that contains itself finds this value, which is filled in below.
	result := &strategy.Schema{Quantity: strings.HasSuffix(name, "api.resource.Quantity")}
	d.converted[name] = result
	if converted := d.convert(d.Components.Schemas[name]); converted != nil {
		*result = *converted
	} else if !result.Quantity {
		d.converted[name] = nil
	}
	return d.converted[name]
}

// convert returns nil for a type with nothing to say, which most are.
func (d *document) convert(t *typeSchema) *strategy.Schema {
	switch {
	case t == nil:
		return nil
	case t.Ref != "":
		return d.named(strings.TrimPrefix(t.Ref, "#/components/schemas/"))
	case len(t.AllOf) == 1 && t.AllOf[0].Ref != "":
		referred := d.convert(t.AllOf[0])
		if t.MapType == "" && !strings.Contains(t.Patch, "retainKeys") {
			return referred
		}
		return refine(referred, t)
	case t.Items != nil:
		return d.list(t)
	}
	// controller-gen writes a quantity as a pattern that has the binary suffixes.
	result := &strategy.Schema{Elem: d.convert(t.Additional.Of), Quantity: t.IntOrString && strings.Contains(t.Pattern, "[KMGTPE]i")}
	for name, property := range t.Properties {
		if field := d.convert(property); field != nil {
			if result.Fields == nil {
				result.Fields = map[string]*strategy.Schema{}
			}
			result.Fields[name] = field
		}
	}
	result.Atomic = t.MapType == "atomic"
	if !result.Atomic && !result.Quantity && result.Elem == nil && result.Fields == nil {
		return nil
	}
	return result
}

// refine returns a copy of a shared type, with what one field of that type adds.
func refine(shared *strategy.Schema, field *typeSchema) *strategy.Schema {
	refined := &strategy.Schema{}
	if shared != nil {
		*refined = *shared
	}
	if field.MapType != "" {
		refined.Atomic = field.MapType == "atomic"
	}
	refined.Union = strings.Contains(field.Patch, "retainKeys")
	return refined
}

func (d *document) list(t *typeSchema) *strategy.Schema {
	result := &strategy.Schema{Elem: d.convert(t.Items), Keys: slices.Sorted(slices.Values(t.ListKeys)), Set: t.ListType == "set"}
	if t.ListType == "" && t.MergeKey != "" && strings.Contains(t.Patch, "merge") {
		result.Keys = []string{t.MergeKey}
	}
	if !result.Keyed() {
		if result.Elem == nil {
			return nil
		}
		return result
	}
	item := t.Items
	for item != nil && item.Properties == nil && (item.Ref != "" || len(item.AllOf) == 1) {
		if item.Ref == "" {
			item = item.AllOf[0]
		} else {
			item = d.Components.Schemas[strings.TrimPrefix(item.Ref, "#/components/schemas/")]
		}
	}
	result.Elem = refine(result.Elem, t)
	for _, key := range result.Keys {
		if item == nil || item.Properties[key] == nil || item.Properties[key].Default == nil {
			continue
		}
		if value := item.Properties[key].Default; value != "" && value != 0.0 {
			fields := map[string]*strategy.Schema{key: {Default: value}}
			for name, field := range result.Elem.Fields {
				if name != key {
					fields[name] = field
				}
			}
			result.Elem.Fields = fields
		}
	}
	return result
}
