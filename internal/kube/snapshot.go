package kube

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

	"github.com/skeg-operator/skeg/internal/health"
	"github.com/skeg-operator/skeg/internal/jsonvalue"
	"github.com/skeg-operator/skeg/internal/object"
)

// Snapshot is one version of an object. It is never changed once shared.
type Snapshot struct {
	Namespace, Name string
	UID             types.UID
	ResourceVersion string
	Terminating     bool
	// Release is the Helm release that the object's annotations name, and Chart its chart label.
	Release types.NamespacedName
	Chart   string
	// Digest changes with the object's content and with who manages it, but not with its
	// status. It means nothing to another process.
	Digest uint64
	// JSON is the object as the server sent it, unless a [View] dropped it.
	JSON []byte

	kind       schema.GroupVersionKind
	hasStatus  bool
	healthOnce sync.Once
	health     health.State
	// trouble is set by a [View] that looks for it.
	trouble health.Trouble
}

// outline is an object with only its managers decoded.
//
//nolint:staticcheck // it knows only the tag options of encoding/json
type outline struct {
	Metadata struct {
		Managers []object.Manager          `json:"managedFields"`
		Rest     map[string]jsontext.Value `json:",embed"`
	} `json:"metadata"`
	Rest map[string]jsontext.Value `json:",embed"`
}

// managers leaves out those of the status.
func (o *outline) managers() []object.Manager {
	var managers []object.Manager
	for _, manager := range o.Metadata.Managers {
		if manager.Subresource != "status" {
			managers = append(managers, manager)
		}
	}
	return managers
}

var digestSeed = maphash.MakeSeed()

// digest sums its parts, since neither the order of keys nor that of managers is a change.
func (o *outline) digest() uint64 {
	var sum uint64
	add := func(place, key string, value []byte) {
		sum += maphash.Comparable(digestSeed, struct {
			place, key string
			value      uint64
		}{place, key, maphash.Bytes(digestSeed, value)})
	}
	for key, value := range o.Rest {
		// The items of a list have no apiVersion and kind.
		if key != "status" && key != "apiVersion" && key != "kind" {
			add("content", key, value)
		}
	}
	for key, value := range o.Metadata.Rest {
		if key != "resourceVersion" {
			add("metadata", key, value)
		}
	}
	for _, manager := range o.managers() {
		add("manager", manager.Name, manager.Fields)
	}
	return sum
}

// parseSnapshot takes ownership of text.
func parseSnapshot(resource object.Resource, text []byte) (*Snapshot, error) {
	var parts outline
	err := json.Unmarshal(text, &parts, jsonvalue.Lenient)
	s := &Snapshot{JSON: text, kind: resource.GroupVersionKind, Digest: parts.digest(), hasStatus: parts.Rest["status"] != nil}
	var labels, annotations map[string]string
	var deleted *string
	for key, target := range map[string]any{
		"name": &s.Name, "namespace": &s.Namespace, "uid": &s.UID, "resourceVersion": &s.ResourceVersion,
		"labels": &labels, "annotations": &annotations, "deletionTimestamp": &deleted,
	} {
		if value := parts.Metadata.Rest[key]; value != nil && err == nil {
			err = json.Unmarshal(value, target, jsonvalue.Lenient)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("reading a %s from the API server: %w", resource.Kind, err)
	}
	s.Terminating, s.Chart = deleted != nil, labels[object.ChartLabel]
	s.Release = types.NamespacedName{Namespace: annotations[object.ReleaseNamespaceAnnotation], Name: annotations[object.ReleaseNameAnnotation]}
	return s, nil
}

// Decode returns a copy of the object without its managedFields, and those apart.
func (s *Snapshot) Decode() (object.Live, error) {
	var parts outline
	if err := json.Unmarshal(s.JSON, &parts, jsonvalue.Lenient); err != nil {
		return object.Live{}, err
	}
	content, err := decodeMembers(parts.Rest)
	if err != nil {
		return object.Live{}, err
	}
	content["apiVersion"], content["kind"] = s.kind.ToAPIVersionAndKind()
	content["metadata"], err = decodeMembers(parts.Metadata.Rest)
	return object.Live{Object: content, Managers: parts.managers()}, err
}

func decodeMembers(texts map[string]jsontext.Value) (map[string]any, error) {
	members := make(map[string]any, len(texts)+1)
	for key, text := range texts {
		var member any
		if err := jsonvalue.DecodeInto(text, &member); err != nil {
			return nil, err
		}
		members[key] = member
	}
	return members, nil
}

// Unstructured returns a copy of the object without its managedFields.
func (s *Snapshot) Unstructured() (*unstructured.Unstructured, error) {
	live, err := s.Decode()
	return &unstructured.Unstructured{Object: live.Object}, err
}

// Marks returns the metadata that says whose the object is.
func (s *Snapshot) Marks() (metav1.Object, error) {
	var parts struct {
		Metadata struct {
			Labels      map[string]string       `json:"labels"`
			Annotations map[string]string       `json:"annotations"`
			Owners      []metav1.OwnerReference `json:"ownerReferences"`
		} `json:"metadata"`
	}
	err := json.Unmarshal(s.JSON, &parts, jsonvalue.Lenient)
	return &metav1.ObjectMeta{
		Namespace: s.Namespace, Name: s.Name,
		Labels: parts.Metadata.Labels, Annotations: parts.Metadata.Annotations, OwnerReferences: parts.Metadata.Owners,
	}, err
}

// Health returns the object's health, which is worked out once.
func (s *Snapshot) Health() health.State {
	s.healthOnce.Do(func() {
		if !s.hasStatus && !s.Terminating {
			return
		}
		s.health.Verdict = health.Unknown
		if live, err := s.Unstructured(); err == nil {
			s.health = health.Of(live)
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
