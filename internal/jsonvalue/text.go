package jsonvalue

import (
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"
)

// Lenient is what the API server's own JSON handling allows.
var Lenient = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

// compact is the form of encoding/json, which Kubernetes' types are written for, less
// the escapes that make markup six times as long.
var compact = json.JoinOptions(jsonv1.DefaultOptionsV1(), jsontext.EscapeForHTML(false), jsontext.EscapeForJS(false))

// Encode writes a value with its keys sorted, and no white space.
func Encode(value any) ([]byte, error) {
	return json.Marshal(value, compact)
}

// Normalize returns a map of any Go values in the form that [Decode] gives.
func Normalize(object map[string]any) (map[string]any, error) {
	if object == nil {
		return map[string]any{}, nil
	}
	value, err := NormalizeValue(object)
	return Map(value), err
}

// NormalizeValue is [Normalize] for a value of any type.
func NormalizeValue(value any) (any, error) {
	text, err := Encode(value)
	if err != nil {
		return nil, err
	}
	var decoded any
	err = DecodeInto(text, &decoded)
	return decoded, err
}
