package strategy

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"

	kjson "sigs.k8s.io/json"
)

// Decode stores the options in the struct that target points to, by its json tags.
// A field whose option is absent keeps its value, so set defaults first. The error
// for an unknown key or a value of the wrong type names it, and is fit to return
// from [Strategy.Describe].
func (o Options) Decode(target any) error {
	if len(o) == 0 {
		return nil
	}
	data, err := json.Marshal(o)
	if err != nil {
		return fmt.Errorf("the options are not JSON values: %w", err)
	}
	unknown, err := kjson.UnmarshalStrict(data, target, kjson.DisallowUnknownFields)
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && mismatch.Field != "" {
		return fmt.Errorf("option %q: got %s, want %s", mismatch.Field, mismatch.Value, typeName(mismatch.Type))
	}
	if err != nil {
		return fmt.Errorf("decoding the options: %w", err)
	}
	if len(unknown) == 0 {
		return nil
	}
	problems := make([]string, len(unknown))
	for i, problem := range unknown {
		problems[i] = strings.Replace(problem.Error(), "unknown field", "unknown option", 1)
	}
	hint := "this strategy takes no options"
	if known := optionNames(reflect.TypeOf(target).Elem()); len(known) > 0 {
		hint = "the options are " + strings.Join(known, ", ")
	}
	return fmt.Errorf("%s; %s", strings.Join(problems, ", "), hint)
}

func optionNames(t reflect.Type) []string {
	if t.Kind() != reflect.Struct {
		return nil
	}
	var names []string
	for _, field := range reflect.VisibleFields(t) {
		switch name, _, _ := strings.Cut(field.Tag.Get("json"), ","); {
		case !field.IsExported() || name == "-":
		case name != "":
			names = append(names, name)
		case !field.Anonymous:
			names = append(names, field.Name)
		}
	}
	return names
}

// typeName words a Go type for someone who writes YAML.
func typeName(t reflect.Type) string {
	switch t.Kind() {
	case reflect.Slice, reflect.Array:
		return "a list"
	case reflect.Map, reflect.Struct:
		return "a map"
	case reflect.Bool:
		return "true or false"
	case reflect.String:
		return "a string"
	default:
		return "a value of type " + t.Kind().String()
	}
}
