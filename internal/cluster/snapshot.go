package cluster

import (
	"fmt"
	"hash/maphash"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/cli-utils/pkg/kstatus/status"

	"github.com/skeg-operator/skeg/internal/jsonvalue"
)

// The annotations with which Helm marks a release's objects.
const (
	ReleaseNameAnnotation      = "meta.helm.sh/release-name"
	ReleaseNamespaceAnnotation = "meta.helm.sh/release-namespace"
)

// Snapshot is one version of an object. It is never changed once shared.
type Snapshot struct {
	Namespace, Name string
	UID             types.UID
	ResourceVersion string
	Terminating     bool
	// Release is the Helm release that the object's annotations name.
	Release types.NamespacedName
	// Digest changes with the object's content and with who owns it, but not with its
	// status. It means nothing to another process.
	Digest uint64
	// JSON is the object as the server sent it, unless a [View] dropped it.
	JSON []byte

	labels     jsontext.Value
	kind       schema.GroupVersionKind
	hasStatus  bool
	healthOnce sync.Once
	health     status.Status
}

// Ownership is the part of an object that one field manager has set.
type Ownership struct {
	Manager     string         `json:"manager"`
	Operation   string         `json:"operation"`
	Subresource string         `json:"subresource"`
	Fields      jsontext.Value `json:"fieldsV1"`
}

var digestSeed = maphash.MakeSeed()

// parseSnapshot takes ownership of text.
func parseSnapshot(resource Resource, text []byte) (*Snapshot, error) {
	s := &Snapshot{JSON: text, kind: resource.GroupVersionKind}
	var digest maphash.Hash
	digest.SetSeed(digestSeed)
	err := jsonvalue.Scan(text, func(decoder *jsontext.Decoder) error {
		return jsonvalue.Members(decoder, func(key string) error {
			switch key {
			case "metadata":
				return jsonvalue.Members(decoder, func(key string) error { return s.readMetadata(decoder, key, &digest) })
			case "status", "apiVersion", "kind": // Items of a list lack the last two.
				s.hasStatus = s.hasStatus || key == "status"
				return decoder.SkipValue()
			}
			value, err := decoder.ReadValue()
			_, _ = digest.WriteString(key)
			_, _ = digest.Write(value)
			return err
		})
	})
	if err != nil {
		return nil, fmt.Errorf("reading a %s from the API server: %w", resource.Kind, err)
	}
	s.Digest = digest.Sum64()
	return s, nil
}

func (s *Snapshot) readMetadata(decoder *jsontext.Decoder, key string, digest *maphash.Hash) error {
	switch key {
	case "resourceVersion":
		return json.UnmarshalDecode(decoder, &s.ResourceVersion)
	case "managedFields":
		owners, err := readOwnership(decoder)
		// The server orders managers by the time of their last write, which is no change.
		var sum uint64
		for _, owner := range owners {
			sum += maphash.Bytes(digestSeed, owner.Fields) ^ maphash.String(digestSeed, owner.Manager)
		}
		maphash.WriteComparable(digest, sum)
		return err
	}
	value, err := decoder.ReadValue()
	if err != nil {
		return err
	}
	_, _ = digest.Write(value)
	switch key {
	case "name":
		return json.Unmarshal(value, &s.Name)
	case "namespace":
		return json.Unmarshal(value, &s.Namespace)
	case "uid":
		return json.Unmarshal(value, &s.UID)
	case "labels":
		s.labels = value
	case "deletionTimestamp":
		s.Terminating = value.Kind() != 'n'
	case "annotations":
		var release struct {
			Namespace string `json:"meta.helm.sh/release-namespace"`
			Name      string `json:"meta.helm.sh/release-name"`
		}
		err = json.Unmarshal(value, &release, jsonvalue.Lenient)
		s.Release = types.NamespacedName(release)
	}
	return err
}

// readOwnership reads managedFields, less the managers of status.
func readOwnership(decoder *jsontext.Decoder) (owners []Ownership, err error) {
	err = jsonvalue.Items(decoder, func() error {
		var owner Ownership
		err := json.UnmarshalDecode(decoder, &owner)
		if owner.Subresource != "status" {
			owners = append(owners, owner)
		}
		return err
	})
	return owners, err
}

// Decode returns a copy of the object without its managedFields, and those apart.
func (s *Snapshot) Decode() (object map[string]any, owners []Ownership, err error) {
	object, metadata := map[string]any{}, map[string]any{}
	err = jsonvalue.Scan(s.JSON, func(decoder *jsontext.Decoder) error {
		return jsonvalue.Members(decoder, func(key string) (err error) {
			if key != "metadata" {
				object[key], err = jsonvalue.Read(decoder)
				return err
			}
			return jsonvalue.Members(decoder, func(key string) (err error) {
				if key == "managedFields" {
					owners, err = readOwnership(decoder)
				} else {
					metadata[key], err = jsonvalue.Read(decoder)
				}
				return err
			})
		})
	})
	object["apiVersion"], object["kind"] = s.kind.ToAPIVersionAndKind()
	object["metadata"] = metadata
	return object, owners, err
}

// Label returns the value of one of the object's labels.
func (s *Snapshot) Label(name string) string {
	var labels map[string]string
	// With no labels there is no value.
	_ = json.Unmarshal(s.labels, &labels)
	return labels[name]
}

// Unstructured returns a copy of the object without its managedFields.
func (s *Snapshot) Unstructured() (*unstructured.Unstructured, error) {
	object, _, err := s.Decode()
	return &unstructured.Unstructured{Object: object}, err
}

// Health returns the object's state by the kstatus conventions.
func (s *Snapshot) Health() status.Status {
	s.healthOnce.Do(func() {
		s.health = status.CurrentStatus
		if !s.hasStatus && !s.Terminating {
			return
		}
		s.health = status.UnknownStatus
		if object, err := s.Unstructured(); err == nil {
			if result, err := status.Compute(object); err == nil {
				s.health = result.Status
			}
		}
	})
	return s.health
}

// GetObjectMeta lets a reflector follow snapshots.
func (s *Snapshot) GetObjectMeta() metav1.Object {
	return &metav1.ObjectMeta{Namespace: s.Namespace, Name: s.Name, UID: s.UID, ResourceVersion: s.ResourceVersion}
}

// GetObjectKind implements [runtime.Object].
func (s *Snapshot) GetObjectKind() schema.ObjectKind { return schema.EmptyObjectKind }

// DeepCopyObject implements [runtime.Object]. A value that never changes is its own copy.
func (s *Snapshot) DeepCopyObject() runtime.Object { return s }
