package jsonvalue

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
)

// Encode writes a value with its keys sorted, and no white space. A value of a type
// that [Decode] does not give is left to encoding/json.
func Encode(value any) ([]byte, error) {
	return encoder{}.append(make([]byte, 0, initialSize), value)
}

// Canonical is [Encode] without the null members of objects. Stored hashes are taken
// over it, so its form must never change.
func Canonical(value any) ([]byte, error) {
	return encoder{dropNulls: true}.append(make([]byte, 0, initialSize), value)
}

// Digest returns the SHA-256 of a value's [Encode]d form, in hexadecimal.
func Digest(value any) (string, error) {
	text, err := Encode(value)
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:]), err
}

// Normalize returns a map of any Go values in the form that [Decode] gives.
func Normalize(object map[string]any) (map[string]any, error) {
	text, err := Encode(object)
	if err != nil {
		return nil, err
	}
	return Decode(text)
}

const initialSize = 1024

// encoder needs no reflection for decoded values, which is most of the cost of a general one.
type encoder struct{ dropNulls bool }

func (e encoder) append(text []byte, value any) (_ []byte, err error) {
	switch value := value.(type) {
	case string:
		return appendString(text, value), nil
	case int64:
		return strconv.AppendInt(text, value, 10), nil
	case bool:
		return strconv.AppendBool(text, value), nil
	case map[string]any:
		if value != nil {
			return e.appendObject(text, value)
		}
	case []any:
		if value == nil {
			break
		}
		text = append(text, '[')
		for i := 0; i < len(value) && err == nil; i++ {
			if i > 0 {
				text = append(text, ',')
			}
			text, err = e.append(text, value[i])
		}
		return append(text, ']'), err
	}
	other, err := json.Marshal(value)
	return append(text, other...), err
}

func (e encoder) appendObject(text []byte, object map[string]any) (_ []byte, err error) {
	keys := make([]string, 0, 16)
	for key, member := range object {
		if member != nil || !e.dropNulls {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	text = append(text, '{')
	for i := 0; i < len(keys) && err == nil; i++ {
		if i > 0 {
			text = append(text, ',')
		}
		text, err = e.append(append(appendString(text, keys[i]), ':'), object[keys[i]])
	}
	return append(text, '}'), err
}

// appendString replaces invalid UTF-8, which is all that AppendQuote reports.
func appendString(text []byte, value string) []byte {
	text, _ = jsontext.AppendQuote(text, value)
	return text
}
