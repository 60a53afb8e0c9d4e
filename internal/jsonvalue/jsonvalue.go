// Package jsonvalue converts between JSON text and the untyped maps that hold
// Kubernetes objects. Unlike encoding/json it keeps whole numbers as int64, so an
// object survives a round trip.
package jsonvalue

import (
	"bytes"
	"errors"
	"io"
	"strconv"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Lenient is what the API server's own JSON handling allows.
var Lenient = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

var decoders = sync.Pool{New: func() any { return new(jsontext.Decoder) }}

// Scan lends a decoder of text to read. Values that it returns point into text.
func Scan(text []byte, read func(*jsontext.Decoder) error) error {
	decoder, _ := decoders.Get().(*jsontext.Decoder)
	defer decoders.Put(decoder)
	decoder.Reset(bytes.NewBuffer(text), Lenient)
	return read(decoder)
}

// Members reads a JSON object, calling member to read each key's value. Null has no members.
func Members(decoder *jsontext.Decoder, member func(key string) error) error {
	start, err := decoder.ReadToken()
	if err != nil || start.Kind() == 'n' {
		return err
	}
	if start.Kind() != '{' {
		return errors.New("the JSON is not an object")
	}
	for decoder.PeekKind() != '}' {
		key, err := decoder.ReadToken()
		if err != nil {
			return err
		}
		if err := member(key.String()); err != nil {
			return err
		}
	}
	_, err = decoder.ReadToken()
	return err
}

// Items reads a JSON array, calling item to read each of its values. Null has no items.
func Items(decoder *jsontext.Decoder, item func() error) error {
	start, err := decoder.ReadToken()
	if err != nil || start.Kind() == 'n' {
		return err
	}
	if start.Kind() != '[' {
		return errors.New("the JSON is not an array")
	}
	for decoder.PeekKind() != ']' {
		if err := item(); err != nil {
			return err
		}
	}
	_, err = decoder.ReadToken()
	return err
}

// Decode parses a JSON object.
func Decode(text []byte) (object map[string]any, err error) {
	err = Scan(text, func(decoder *jsontext.Decoder) error {
		if object, err = ReadObject(decoder); err != nil {
			return err
		}
		if _, err := decoder.ReadToken(); !errors.Is(err, io.EOF) {
			return errors.New("text follows the JSON object")
		}
		return nil
	})
	return object, err
}

// ReadObject reads the next value, which is a JSON object.
func ReadObject(decoder *jsontext.Decoder) (map[string]any, error) {
	object := map[string]any{}
	return object, Members(decoder, func(key string) (err error) {
		object[key], err = Read(decoder)
		return err
	})
}

// Read reads the next value.
func Read(decoder *jsontext.Decoder) (any, error) {
	switch decoder.PeekKind() {
	case '{':
		return ReadObject(decoder)
	case '[':
		list := []any{}
		err := Items(decoder, func() error {
			item, err := Read(decoder)
			list = append(list, item)
			return err
		})
		return list, err
	}
	token, err := decoder.ReadToken()
	if err != nil {
		return nil, err
	}
	switch token.Kind() {
	case '"':
		return token.String(), nil
	case '0':
		if whole, err := strconv.ParseInt(token.String(), 10, 64); err == nil {
			return whole, nil
		}
		return strconv.ParseFloat(token.String(), 64)
	case 't', 'f':
		return token.Bool(), nil
	}
	return nil, nil
}
