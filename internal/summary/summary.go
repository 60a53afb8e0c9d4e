// Package summary reads an object's metadata from its JSON, and hashes the rest without decoding it. It is pure.
package summary

import (
	"hash/maphash"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"k8s.io/apimachinery/pkg/types"

	"github.com/skeg-operator/skeg/internal/jsonvalue"
	"github.com/skeg-operator/skeg/internal/object"
)

// StatusSubresource names the managers of an object's status. They have no say in its content.
const StatusSubresource = "status"

var digestSeed = maphash.MakeSeed()

// Object is what every event and response is decoded to. All that is not needed at once is only hashed.
//
//nolint:staticcheck // it knows only the tag options of encoding/json
type Object struct {
	Metadata struct {
		Namespace       string            `json:"namespace"`
		Name            string            `json:"name"`
		UID             types.UID         `json:"uid"`
		ResourceVersion string            `json:"resourceVersion"`
		Deleted         string            `json:"deletionTimestamp"`
		Labels          map[string]string `json:"labels"`
		Annotations     map[string]string `json:"annotations"`
		Managers        []struct {
			Name        string `json:"manager"`
			Subresource string `json:"subresource"`
			Fields      hashed `json:"fieldsV1"`
		} `json:"managedFields"`
		Rest map[string]hashed `json:",embed"`
	} `json:"metadata"`
	// These are no part of the digest. The items of a list have no apiVersion and kind.
	APIVersion hashed `json:"apiVersion"`
	Kind       hashed `json:"kind"`
	Status     hashed `json:"status"`

	Content map[string]hashed `json:",embed"`
}

// Parse summarizes an object's JSON.
func Parse(text []byte) (*Object, error) {
	var s Object
	err := json.Unmarshal(text, &s, jsonvalue.Lenient)
	return &s, err
}

// HasStatus reports whether the object has a status field.
func (s *Object) HasStatus() bool {
	return s.Status != 0
}

// hashed is the hash of a JSON value's text.
type hashed uint64

// UnmarshalJSONFrom implements json.UnmarshalerFrom.
func (h *hashed) UnmarshalJSONFrom(in *jsontext.Decoder) error {
	text, err := in.ReadValue()
	*h = hashed(maphash.Bytes(digestSeed, text))
	return err
}

// Digest changes with the object's content and with who manages it, but not with its status. It means nothing
// to another process. It sums its parts, since neither the order of keys nor that of managers is a change.
func (s *Object) Digest() uint64 {
	m := &s.Metadata
	sum := part("identity", string(m.UID), m.Deleted) +
		parts("content", s.Content) + parts("metadata", m.Rest) + parts("label", m.Labels) + parts("annotation", m.Annotations)
	for _, manager := range m.Managers {
		if manager.Subresource != StatusSubresource {
			sum += part("manager", manager.Name, manager.Fields)
		}
	}
	return sum
}

// HasOtherManagers reports whether anyone but the operator has set a field, outside the status.
func (s *Object) HasOtherManagers() bool {
	for _, manager := range s.Metadata.Managers {
		if manager.Subresource != StatusSubresource && manager.Name != object.FieldManager {
			return true
		}
	}
	return false
}

func parts[V comparable](place string, members map[string]V) (sum uint64) {
	for key, value := range members {
		sum += part(place, key, value)
	}
	return sum
}

func part[V comparable](place, key string, value V) uint64 {
	return maphash.Comparable(digestSeed, struct {
		place, key string
		value      V
	}{place, key, value})
}
