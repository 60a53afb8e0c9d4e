// Package mapping makes a chart's values of a resource, by the `values` of its watch. It is pure.
package mapping

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/skeg-operator/skeg/internal/expression"
	"github.com/skeg-operator/skeg/internal/jsonvalue"
)

// The variables of an expression.
const (
	specVariable     = "spec"
	metadataVariable = "metadata"
)

// metadataFields are those that an expression can read. The others change with every write, which would be an upgrade each time.
var metadataFields = []string{"name", "namespace", "uid", "creationTimestamp", "labels", "annotations"}

// Schemas returns those of the variables, for a resource whose spec has a schema.
func Schemas(spec apiextensionsv1.JSONSchemaProps) expression.Schemas {
	metadata := apiextensionsv1.JSONSchemaProps{Properties: map[string]apiextensionsv1.JSONSchemaProps{}}
	for _, field := range metadataFields {
		metadata.Properties[field] = apiextensionsv1.JSONSchemaProps{}
	}
	return expression.Schemas{specVariable: spec, metadataVariable: metadata}
}

// Mapping is a compiled `values`. It is safe for concurrent use.
type Mapping struct {
	tree map[string]any
	// texts holds each string of the tree.
	texts map[string]Text
}

// New compiles a tree of values, which nobody may change afterwards.
func New(tree map[string]any) (*Mapping, error) {
	m := &Mapping{tree: tree, texts: map[string]Text{}}
	return m, m.compile(tree)
}

func (m *Mapping) compile(node any) (err error) {
	switch node := node.(type) {
	case map[string]any:
		return m.compile(slices.Collect(maps.Values(node)))
	case []any:
		for _, item := range node {
			err = cmp.Or(err, m.compile(item))
		}
	case string:
		m.texts[node], err = ParseText(node)
	}
	return err
}

// Of returns the values that a resource gives.
func (m *Mapping) Of(resource *unstructured.Unstructured) (map[string]any, error) {
	return m.newRun(resource).values()
}

// WithNoSpec returns what the mapping gives by itself for a resource's name. An expression that fails then is left out.
func (m *Mapping) WithNoSpec(namespace, name string) map[string]any {
	resource := &unstructured.Unstructured{}
	resource.SetNamespace(namespace)
	resource.SetName(name)
	r := m.newRun(resource)
	r.isLenient = true
	// A lenient run has no error.
	values, _ := r.values()
	return values
}

// run is one evaluation of a mapping.
type run struct {
	*Mapping
	variables map[string]map[string]any
	isLenient bool
}

func (m *Mapping) newRun(resource *unstructured.Unstructured) *run {
	metadata := map[string]any{"labels": map[string]any{}, "annotations": map[string]any{}}
	for _, field := range metadataFields {
		if value := jsonvalue.Map(resource.Object, "metadata")[field]; value != nil {
			metadata[field] = jsonvalue.Clone(value)
		}
	}
	// It repeats the whole spec.
	delete(jsonvalue.Map(metadata, "annotations"), corev1.LastAppliedConfigAnnotation)
	return &run{Mapping: m, variables: map[string]map[string]any{specVariable: jsonvalue.Map(resource.Object, "spec"), metadataVariable: metadata}}
}

func (r *run) values() (map[string]any, error) {
	values, _, err := r.evaluate("values", r.tree)
	return jsonvalue.Map(values), err
}

// evaluate reports false for a node that is left to the chart's default. So is a map of which nothing is left,
// and a list with such an item: a list replaces the chart's whole, and its other items may make no sense alone.
func (r *run) evaluate(path string, node any) (_ any, isGiven bool, _ error) {
	switch node := node.(type) {
	case map[string]any:
		fields := map[string]any{}
		for _, key := range jsonvalue.Keys(node) {
			value, isGiven, err := r.evaluate(path+"."+key, node[key])
			if err != nil {
				return nil, false, err
			}
			if isGiven {
				fields[key] = value
			}
		}
		return fields, len(fields) > 0 || len(node) == 0, nil
	case []any:
		items := []any{}
		for i, item := range node {
			value, isGiven, err := r.evaluate(fmt.Sprintf("%s[%d]", path, i), item)
			if err != nil || !isGiven {
				return nil, false, err
			}
			items = append(items, value)
		}
		return items, true, nil
	case string:
		value, err := r.texts[node].evaluate(r.variables)
		if err != nil && !errors.Is(err, expression.ErrAbsent) && !r.isLenient {
			return nil, false, fmt.Errorf("%s in watches.yaml fails for this resource: %w", path, err)
		}
		return value, err == nil, nil
	}
	return node, true, nil
}
