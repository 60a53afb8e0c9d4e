package drift

import (
	"bytes"
	"fmt"
	"reflect"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/skeg-operator/skeg/internal/apply"
	"github.com/skeg-operator/skeg/internal/baseline"
	"github.com/skeg-operator/skeg/internal/config"
	"github.com/skeg-operator/skeg/internal/inventory"
	"github.com/skeg-operator/skeg/internal/jsonvalue"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/release"
)

// Desired is one object of the deployed manifest, with its policy. It is never changed.
type Desired struct {
	ref object.Ref
	// kind is as the manifest has it. Its version may no longer be served, and is then not that of ref.
	kind schema.GroupVersionKind
	// text is JSON, which takes a fifth of the memory of maps.
	text   []byte
	policy config.Policy
	// fault is why the object cannot be checked, such as a bad annotation.
	fault                 error
	expires, mayHaveCount bool
	// annotations are those of Skeg's that the chart gives the object.
	annotations map[string]string
	// referenced is set if the object is placed with an owner reference.
	referenced bool
}

// NewDesired returns some objects to keep as they are, each with its policy. Inputs are those of their revision, and may be nil.
func NewDesired(objects []inventory.Object, watch *config.Watch, inputs *release.Inputs) []*Desired {
	desired := make([]*Desired, len(objects))
	for i, o := range objects {
		desired[i] = newDesired(o, watch, inputs)
	}
	return desired
}

func newDesired(o inventory.Object, watch *config.Watch, inputs *release.Inputs) *Desired {
	d := &Desired{
		ref:          o.Ref,
		kind:         o.Body.GroupVersionKind(),
		expires:      object.Expires(o.Ref.GroupKind(), o.Body.Object),
		mayHaveCount: apply.MayHaveCount(o.Ref, o.Body.Object),
		annotations:  object.OwnAnnotations(o.Body.GetAnnotations()),
		referenced:   len(o.Body.GetOwnerReferences()) > 0,
	}
	d.policy, d.fault = baseline.PolicyOf(watch, o, inputs)
	text, err := jsonvalue.Encode(o.Body.Object)
	d.text = bytes.Clone(text)
	if err != nil {
		d.fault = err
	}
	return d
}

// Ref returns the object's address.
func (d *Desired) Ref() object.Ref {
	return d.ref
}

// isAlike reports whether a verdict on one object holds for the other.
func (d *Desired) isAlike(other *Desired) bool {
	mine, theirs := d.policy, other.policy
	mine.Origin = theirs.Origin
	return bytes.Equal(d.text, other.text) && reflect.DeepEqual(mine, theirs)
}

// unserved returns an error if the object cannot be compared in the version that it is written in.
func (d *Desired) unserved() error {
	switch {
	case !d.ref.Served():
		return &meta.NoKindMatchError{GroupKind: d.kind.GroupKind(), SearchedVersions: []string{d.kind.Version}}
	case d.ref.Version != d.kind.Version:
		return fmt.Errorf("the release has it as %s, which is no longer served; upgrade to a chart that uses %s", d.kind.GroupVersion(), d.ref.GroupVersion())
	}
	return nil
}

func (d *Desired) object() (inventory.Object, error) {
	content, err := jsonvalue.Decode(d.text)
	return inventory.Object{Ref: d.ref, Body: &unstructured.Unstructured{Object: content}}, err
}
