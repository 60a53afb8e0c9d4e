package kube

import (
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/skeg-operator/skeg/internal/jsonvalue"
	"github.com/skeg-operator/skeg/plugins/strategy"
)

// openAPI is the part of an OpenAPI v3 document that comparisons need. Decoding
// only this takes a small fraction of the time and memory of a full model.
type openAPI struct {
	Components struct {
		Schemas map[string]*openAPIType `json:"schemas"`
	} `json:"components"`
	converted map[string]*strategy.Schema
}

type openAPIType struct {
	Ref         string                  `json:"$ref"`
	AllOf       []*openAPIType          `json:"allOf"`
	Properties  map[string]*openAPIType `json:"properties"`
	Additional  typeOrBool              `json:"additionalProperties"`
	Items       *openAPIType            `json:"items"`
	Default     any                     `json:"default"`
	Pattern     string                  `json:"pattern"`
	IntOrString bool                    `json:"x-kubernetes-int-or-string"`
	KeepUnknown bool                    `json:"x-kubernetes-preserve-unknown-fields"`
	Nullable    bool                    `json:"nullable"`
	ListType    string                  `json:"x-kubernetes-list-type"`
	ListKeys    []string                `json:"x-kubernetes-list-map-keys"`
	MapType     string                  `json:"x-kubernetes-map-type"`
	MergeKey    string                  `json:"x-kubernetes-patch-merge-key"`
	Patch       string                  `json:"x-kubernetes-patch-strategy"`
	Kinds       []struct {
		Group   string `json:"group"`
		Version string `json:"version"`
		Kind    string `json:"kind"`
	} `json:"x-kubernetes-group-version-kind"`
}

// typeOrBool is a type, or whether any value is allowed.
type typeOrBool struct {
	Of  *openAPIType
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

func (o *openAPI) kinds(version schema.GroupVersion) map[string]Schema {
	o.converted = map[string]*strategy.Schema{}
	kinds := map[string]Schema{}
	for name, definition := range o.Components.Schemas {
		for _, kind := range definition.Kinds {
			if kind.Group != version.Group || kind.Version != version.Version {
				continue
			}
			found := Schema{Fields: o.named(name)}
			if !builtIn.MatchString(name) {
				// What was decoded from JSON can be encoded.
				found.Digest, _ = jsonvalue.Digest(definition)
			}
			kinds[kind.Kind] = found
		}
	}
	return kinds
}

func (o *openAPI) named(name string) *strategy.Schema {
	if done, ok := o.converted[name]; ok {
		return done
	}
	// A type that contains itself finds this value, which is filled in below.
	result := &strategy.Schema{Quantity: strings.HasSuffix(name, "api.resource.Quantity")}
	o.converted[name] = result
	if converted := o.convert(o.Components.Schemas[name]); converted != nil {
		*result = *converted
	} else if !result.Quantity {
		o.converted[name] = nil
	}
	return o.converted[name]
}

// convert returns nil for a type with nothing to say, which most are.
func (o *openAPI) convert(t *openAPIType) *strategy.Schema {
	switch {
	case t == nil:
		return nil
	case t.Ref != "":
		return o.named(strings.TrimPrefix(t.Ref, "#/components/schemas/"))
	case len(t.AllOf) == 1 && t.AllOf[0].Ref != "":
		referred := o.convert(t.AllOf[0])
		if t.MapType == "" && !strings.Contains(t.Patch, "retainKeys") {
			return referred
		}
		return refine(referred, t)
	case t.Items != nil:
		return o.list(t)
	}
	// controller-gen writes a quantity as a pattern that has the binary suffixes.
	result := &strategy.Schema{Elem: o.convert(t.Additional.Of), Quantity: t.IntOrString && strings.Contains(t.Pattern, "[KMGTPE]i")}
	for name, property := range t.Properties {
		if field := o.convert(property); field != nil {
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
func refine(shared *strategy.Schema, field *openAPIType) *strategy.Schema {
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

func (o *openAPI) list(t *openAPIType) *strategy.Schema {
	result := &strategy.Schema{Elem: o.convert(t.Items), Keys: slices.Sorted(slices.Values(t.ListKeys)), Set: t.ListType == "set"}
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
			item = o.Components.Schemas[strings.TrimPrefix(item.Ref, "#/components/schemas/")]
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
