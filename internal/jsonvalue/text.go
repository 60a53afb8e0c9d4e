package jsonvalue

import (
	"errors"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"
	kubejson "sigs.k8s.io/json"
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

// Decode parses a JSON object.
func Decode(text []byte) (map[string]any, error) {
	var value any
	if err := DecodeInto(text, &value); err != nil {
		return nil, err
	}
	object, isObject := value.(map[string]any)
	if !isObject {
		return nil, errors.New("the JSON is not an object")
	}
	return object, nil
}

// DecodeInto parses JSON into what target points to, keeping whole numbers as int64.
func DecodeInto(text []byte, target any) error {
	return kubejson.UnmarshalCaseSensitivePreserveInts(text, target)
}

// Normalize returns a map of any Go values in the form that [Decode] gives.
func Normalize(object map[string]any) (map[string]any, error) {
	if object == nil {
		return map[string]any{}, nil
	}
	text, err := Encode(object)
	if err != nil {
		return nil, err
	}
	return Decode(text)
}
