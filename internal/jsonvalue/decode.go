package jsonvalue

import (
	"errors"

	kubejson "sigs.k8s.io/json"
)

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

// Untyped is a field that holds any JSON value, as [DecodeInto] gives it. In a field of
// the type any, other JSON libraries would make every number a float64.
type Untyped struct{ Value any }

// UnmarshalJSON replaces the value.
func (u *Untyped) UnmarshalJSON(text []byte) error {
	u.Value = nil
	return DecodeInto(text, &u.Value)
}
