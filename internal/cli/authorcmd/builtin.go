package authorcmd

import (
	"cmp"
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/skeg-operator/skeg/internal/object/fields"
	"github.com/skeg-operator/skeg/internal/object/pointer"
	"github.com/skeg-operator/skeg/internal/spelling"
	"github.com/skeg-operator/skeg/plugins/strategy"
)

// builtInSchema stands in for the cluster's schema, from the Go type of a built-in kind. It is nil for any other kind.
func builtInSchema(kind schema.GroupVersionKind) *strategy.Schema {
	typed, err := scheme.Scheme.New(kind)
	if err != nil {
		return nil
	}
	return schemaOf(reflect.TypeOf(typed), "")
}

// schemaOf takes the tag of the field that has the type.
func schemaOf(t reflect.Type, tag reflect.StructTag) *strategy.Schema {
	switch {
	case t.Kind() == reflect.Pointer:
		return schemaOf(t.Elem(), tag)
	case t == reflect.TypeFor[resource.Quantity]():
		return &strategy.Schema{Quantity: true}
	case t == reflect.TypeFor[corev1.Protocol]():
		return &strategy.Schema{Default: string(corev1.ProtocolTCP)}
	case reflect.PointerTo(t).Implements(reflect.TypeFor[json.Marshaler]()):
		// Its JSON has nothing to do with its fields.
		return nil
	case t.Kind() == reflect.Map:
		return &strategy.Schema{Elem: cmp.Or(schemaOf(t.Elem(), ""), &strategy.Schema{})}
	case t.Kind() == reflect.Slice:
		list := &strategy.Schema{Elem: schemaOf(t.Elem(), "")}
		if key := tag.Get("patchMergeKey"); key != "" {
			list.Keys = []string{key}
		}
		if list.Keyed() && list.Elem.Field("protocol") != nil {
			list.Keys = append(list.Keys, "protocol")
		}
		return list
	case t.Kind() != reflect.Struct:
		return &strategy.Schema{}
	}
	object := &strategy.Schema{Fields: map[string]*strategy.Schema{}}
	for field := range t.Fields() {
		switch name, _, _ := strings.Cut(field.Tag.Get("json"), ","); {
		case name != "":
			object.Fields[name] = schemaOf(field.Type, field.Tag)
		case field.Anonymous:
			maps.Copy(object.Fields, schemaOf(field.Type, "").Fields)
		}
	}
	return object
}

// canMatch reports whether a path could name a field of an object. If not, nearest may be the field that was meant.
func canMatch(path pointer.Pattern, object *unstructured.Unstructured) (can bool, nearest string) {
	if known := builtInSchema(object.GroupVersionKind()); known != nil {
		return reaches(path, known)
	}
	// Of any other kind, only what the chart renders is known. Others may add a field or two below that.
	const addable = 2
	return len(fields.Expand(object.Object, path[:max(len(path)-addable, 1)], nil)) > 0, ""
}

func reaches(path pointer.Pattern, at *strategy.Schema) (can bool, nearest string) {
	switch {
	case len(path) == 0 || at == nil:
		return true, ""
	case at.Fields == nil:
		if at.Elem == nil {
			return false, ""
		}
		return reaches(path[1:], at.Elem)
	}
	names := slices.Sorted(maps.Keys(at.Fields))
	if path[0].Any {
		return slices.ContainsFunc(names, func(name string) bool {
			can, _ := reaches(path[1:], at.Fields[name])
			return can
		}), ""
	}
	if !slices.Contains(names, path[0].Name) {
		return false, spelling.Nearest(path[0].Name, names)
	}
	return reaches(path[1:], at.Fields[path[0].Name])
}
