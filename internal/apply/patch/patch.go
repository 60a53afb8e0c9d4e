// Package patch builds the JSON patches by which package apply writes an object without a resource version.
// Each tests what it relies on, so that it does not conflict with updates of the status.
package patch

import (
	"k8s.io/apimachinery/pkg/types"

	"github.com/skeg-operator/skeg/internal/jsonvalue"
	"github.com/skeg-operator/skeg/internal/kube"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/object/fields"
	"github.com/skeg-operator/skeg/internal/object/pointer"
)

// StillHeld tests that an object has been neither replaced nor handed to another release. A test for null is one for absence.
func StillHeld(uid types.UID, annotations map[string]string) []kube.Operation {
	tests := []kube.Operation{{Op: "test", Path: "/metadata/uid", Value: uid}}
	for _, name := range []string{object.ReleaseNameAnnotation, object.ReleaseNamespaceAnnotation} {
		test := kube.Operation{Op: "test", Path: metadataPath("annotations", name)}
		if value, ok := annotations[name]; ok {
			test.Value = value
		}
		tests = append(tests, test)
	}
	return tests
}

// Replacing sets an object's content, and the labels and annotations of its visible part. The
// generation is no precondition: on some kinds it is set, and never advances.
func Replacing(live, visible, whole map[string]any) []kube.Operation {
	var patch []kube.Operation
	for _, key := range jsonvalue.Keys(live, whole) {
		if key == "metadata" || jsonvalue.Equal(live[key], whole[key]) {
			continue
		}
		path := "/" + pointer.EscapeKey(key)
		change := kube.Operation{Op: "add", Path: path, Value: whole[key]}
		if whole[key] == nil {
			change.Op = "remove"
		}
		patch = append(patch, kube.Operation{Op: "test", Path: path, Value: live[key]}, change)
	}
	for _, field := range fields.EnforcedMetadata {
		for key, value := range jsonvalue.Map(visible, "metadata", field) {
			patch = append(patch, kube.Operation{Op: "add", Path: metadataPath(field, key), Value: value})
		}
	}
	return patch
}

func metadataPath(field, key string) string {
	return "/metadata/" + field + "/" + pointer.EscapeKey(key)
}

// Annotating sets one annotation.
func Annotating(name, value string) kube.Operation {
	return kube.Operation{Op: "add", Path: metadataPath("annotations", name), Value: value}
}
