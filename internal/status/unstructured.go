package status

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/skeg-operator/skeg/internal/jsonvalue"
)

// This file is the edge between the typed status and the untyped one that the API server stores.

const conditionsField = "conditions"

// ownFields are the JSON names of the fields of [Status].
var ownFields = func() []string {
	var names []string
	for field := range reflect.TypeFor[Status]().Fields() {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "-" {
			names = append(names, name)
		}
	}
	return names
}()

// Of returns Skeg's part of a resource's status. It passes over a field that has the wrong type.
func Of(resource *unstructured.Unstructured) Status {
	stored := jsonvalue.Map(resource.Object, "status")
	s, err := decode[Status](stored)
	if err != nil {
		readable := maps.Clone(stored)
		maps.DeleteFunc(readable, func(name string, value any) bool {
			_, err := decode[Status](map[string]any{name: value})
			return err != nil
		})
		s, _ = decode[Status](readable)
	}
	s.Conditions = nil
	for _, entry := range conditionsOf(stored) {
		if !isOwnCondition(entry) || s.indexOf(typeOf(entry)) >= 0 {
			continue
		}
		if condition, err := decode[Condition](jsonvalue.Map(entry)); err == nil {
			s.Conditions = append(s.Conditions, condition)
		}
	}
	return s
}

func decode[T any](fields map[string]any) (T, error) {
	var value T
	err := runtime.DefaultUnstructuredConverter.FromUnstructured(fields, &value)
	return value, err
}

func encode[T any](value T) map[string]any {
	// The types of this package hold nothing that JSON cannot.
	fields, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(&value)
	return fields
}

// over returns an untyped status with s in place of Skeg's part. Each condition keeps its position.
func (s Status) over(base map[string]any) map[string]any {
	merged := encode(s)
	for name, value := range base {
		if name != conditionsField && !slices.Contains(ownFields, name) {
			merged[name] = value
		}
	}
	var conditions []any
	unplaced := Status{Conditions: slices.Clone(s.Conditions)}
	for _, entry := range conditionsOf(base) {
		if !isOwnCondition(entry) {
			conditions = append(conditions, entry)
		} else if at := unplaced.indexOf(typeOf(entry)); at >= 0 {
			conditions = append(conditions, encode(unplaced.Conditions[at]))
			unplaced.Conditions = slices.Delete(unplaced.Conditions, at, at+1)
		}
	}
	for _, condition := range unplaced.Conditions {
		conditions = append(conditions, encode(condition))
	}
	if len(conditions) > 0 {
		merged[conditionsField] = conditions
	}
	return merged
}

func conditionsOf(fields map[string]any) []any {
	conditions, _ := fields[conditionsField].([]any)
	return conditions
}

func typeOf(condition any) string {
	name, _ := jsonvalue.Map(condition)["type"].(string)
	return name
}

func isOwnCondition(condition any) bool {
	return slices.Contains(ownConditions, typeOf(condition))
}

// mergePatch returns the JSON merge patch between two untyped statuses.
func mergePatch(from, to map[string]any) map[string]any {
	patch := map[string]any{}
	for _, key := range jsonvalue.Keys(from, to) {
		before, after := jsonvalue.Map(from, key), jsonvalue.Map(to, key)
		switch {
		case jsonvalue.Equal(from[key], to[key]):
		case before != nil && after != nil:
			patch[key] = mergePatch(before, after)
		default:
			patch[key] = to[key]
		}
	}
	return patch
}
