package kube

import (
	"fmt"
	"slices"
	"sync"

	"github.com/go-json-experiment/json"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/skeg-operator/skeg/internal/health"
	"github.com/skeg-operator/skeg/internal/jsonvalue"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/summary"
)

// Snapshot is one version of an object. It is never changed once shared.
type Snapshot struct {
	Namespace, Name string
	UID             types.UID
	ResourceVersion string
	Terminating     bool
	// HasOtherManagers is set if anyone but the operator has set a field, outside the status.
	HasOtherManagers bool
	// Release is the Helm release that the object's annotations name, and Chart its chart label.
	Release types.NamespacedName
	Chart   string
	// RetainedFrom is the value of [object.RetainedFromAnnotation].
	RetainedFrom string
	// Annotations are those that begin with skeg.dev/, bar the strategies' hashes. Most objects have none.
	Annotations map[string]string
	// Digest changes with the object's content and with who manages it, but not with its
	// status. It means nothing to another process.
	Digest uint64
	// JSON is the object as the server sent it, unless a [View] dropped it.
	JSON []byte
	// Reason is set by a [View] that looks for it.
	Reason health.Reason

	kind       schema.GroupVersionKind
	hasStatus  bool
	healthOnce sync.Once
	health     health.State
}

// outline is a decoded object with its managers apart.
//
//nolint:staticcheck // it knows only the tag options of encoding/json
type outline struct {
	Metadata struct {
		Managers []object.Manager             `json:"managedFields"`
		Rest     map[string]jsonvalue.Untyped `json:",embed"`
	} `json:"metadata"`
	Rest map[string]jsonvalue.Untyped `json:",embed"`
}

// parseSnapshot takes ownership of text.
func parseSnapshot(resource object.Resource, text []byte) (*Snapshot, error) {
	parts, err := summary.Parse(text)
	if err != nil {
		return nil, fmt.Errorf("reading a %s from the API server: %w", resource.Kind, err)
	}
	m := &parts.Metadata
	return &Snapshot{
		Namespace: m.Namespace, Name: m.Name, UID: m.UID, ResourceVersion: m.ResourceVersion, Terminating: m.Deleted != "",
		Release: types.NamespacedName{Namespace: m.Annotations[object.ReleaseNamespaceAnnotation], Name: m.Annotations[object.ReleaseNameAnnotation]},
		Chart:   m.Labels[object.ChartLabel], Digest: parts.Digest(), JSON: text, kind: resource.GroupVersionKind, hasStatus: parts.HasStatus(),
		HasOtherManagers: parts.HasOtherManagers(), RetainedFrom: m.Annotations[object.RetainedFromAnnotation], Annotations: object.OwnAnnotations(m.Annotations),
	}, nil
}

// Decode returns a copy of the object without its managedFields, and those apart.
func (s *Snapshot) Decode() (object.Live, error) {
	var parts outline
	if err := json.Unmarshal(s.JSON, &parts, jsonvalue.Lenient); err != nil {
		return object.Live{}, err
	}
	content := valuesOf(parts.Rest)
	content["apiVersion"], content["kind"] = s.kind.ToAPIVersionAndKind()
	content["metadata"] = valuesOf(parts.Metadata.Rest)
	managers := slices.DeleteFunc(parts.Metadata.Managers, func(m object.Manager) bool { return m.Subresource == summary.StatusSubresource })
	return object.Live{Object: content, Managers: managers}, nil
}

func valuesOf(members map[string]jsonvalue.Untyped) map[string]any {
	values := make(map[string]any, len(members)+1)
	for key, member := range members {
		values[key] = member.Value
	}
	return values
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

// GetObjectMeta lets a reflector follow snapshots.
func (s *Snapshot) GetObjectMeta() metav1.Object {
	return &metav1.ObjectMeta{Namespace: s.Namespace, Name: s.Name, UID: s.UID, ResourceVersion: s.ResourceVersion}
}

// GetObjectKind implements [runtime.Object].
func (s *Snapshot) GetObjectKind() schema.ObjectKind { return schema.EmptyObjectKind }

// DeepCopyObject implements [runtime.Object]. A value that never changes is its own copy.
func (s *Snapshot) DeepCopyObject() runtime.Object { return s }
