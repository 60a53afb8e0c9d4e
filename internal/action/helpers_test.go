package action

import (
	"errors"
	"testing"

	"github.com/google/go-cmp/cmp"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/skeg-operator/skeg/internal/helm"
	"github.com/skeg-operator/skeg/internal/inventory"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/release"
)

func refTo(kind object.Resource, name string) object.Ref {
	return object.Ref{Resource: kind, Namespace: "ns", Name: name}
}

func objectOf(kind object.Resource, name string) inventory.Object {
	ref := refTo(kind, name)
	return inventory.Object{Ref: ref, Body: ref.Stub()}
}

func configMap(name string) inventory.Object { return objectOf(object.ConfigMaps, name) }

func claim(name string) inventory.Object { return objectOf(object.Claims, name) }

func keysOf(objects ...inventory.Object) []object.Key {
	var keys []object.Key
	for _, o := range objects {
		keys = append(keys, o.Ref.Key())
	}
	return keys
}

func recordsOf(revisions ...release.Revision) []*helm.Record {
	var records []*helm.Record
	for _, revision := range revisions {
		records = append(records, &helm.Record{Revision: revision})
	}
	return records
}

var errForbidden = apierrors.NewForbidden(schema.GroupResource{Resource: "configmaps"}, "a", errors.New("no role allows it"))

func expect[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}
