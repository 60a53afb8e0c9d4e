package harness

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"
)

// Fields gives the value that is expected at each path (see Field): a Matcher, nil for no value,
// or else anything with the same JSON.
type Fields map[string]any

// Matcher accepts or refuses a field's value.
type Matcher struct {
	Description string
	Accepts     func(value any) bool
}

// Present accepts any value.
var Present = Matcher{"any value", func(value any) bool { return value != nil }}

// Containing accepts a value whose text, or else whose JSON, contains every part.
func Containing(parts ...string) Matcher {
	return Matcher{fmt.Sprintf("a value containing %q", parts), func(value any) bool {
		text, isText := value.(string)
		if !isText {
			text = JSON(value)
		}
		return value != nil && !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(text, part) })
	}}
}

// YAML accepts the value that the text spells.
func YAML(text string) Matcher {
	var want any
	err := yaml.Unmarshal([]byte(text), &want)
	return Matcher{text, func(value any) bool { return err == nil && JSON(value) == JSON(want) }}
}

// JSON prints a value with its keys in order.
func JSON(value any) string {
	text, err := json.Marshal(value)
	if err != nil {
		return err.Error()
	}
	return string(text)
}

// Field returns the value at a JSON pointer, or nil. A step may also be [key=value], for the first list
// item with that key, and the last step may be #, for the length of a list or map.
func Field(object *unstructured.Unstructured, path string) any {
	if object == nil {
		return nil
	}
	var value any = object.Object
	for _, step := range strings.Split(path, "/")[1:] {
		value = child(value, strings.NewReplacer("~1", "/", "~0", "~").Replace(step))
	}
	return value
}

func child(value any, step string) any {
	fields, _ := value.(map[string]any)
	items, isList := value.([]any)
	if step == "#" {
		return len(fields) + len(items)
	}
	if !isList {
		return fields[step]
	}
	key, want, isKeyed := strings.Cut(strings.Trim(step, "[]"), "=")
	for i, item := range items {
		if step == strconv.Itoa(i) || isKeyed && fmt.Sprint(child(item, key)) == want {
			return item
		}
	}
	return nil
}

// Check returns every mismatch, or nil.
func (f Fields) Check(object *unstructured.Unstructured) error {
	if object == nil {
		return errors.New("there is no such object")
	}
	var mismatches []error
	for _, path := range slices.Sorted(maps.Keys(f)) {
		want, isMatcher := f[path].(Matcher)
		if !isMatcher {
			text := JSON(f[path])
			want = Matcher{text, func(value any) bool { return JSON(value) == text }}
		}
		if got := Field(object, path); !want.Accepts(got) {
			mismatches = append(mismatches, fmt.Errorf("%s is %.2000s, want %s", path, JSON(got), want.Description))
		}
	}
	return errors.Join(mismatches...)
}
