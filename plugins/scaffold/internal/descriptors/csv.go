package descriptors

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/skeg-operator/skeg/internal/jsonvalue"
)

// AddTo gives a kind in a ClusterServiceVersion those descriptors whose paths it has none for.
func AddTo(csv *unstructured.Unstructured, kind schema.GroupVersionKind, spec, status []Descriptor) {
	owned, _ := jsonvalue.Map(csv.Object, "spec", "customresourcedefinitions")["owned"].([]any)
	for _, item := range owned {
		entry := jsonvalue.Map(item)
		if entry["kind"] == kind.Kind && entry["version"] == kind.Version {
			addMissing(entry, "specDescriptors", spec)
			addMissing(entry, "statusDescriptors", status)
		}
	}
}

func addMissing(entry map[string]any, key string, derived []Descriptor) {
	given, _ := entry[key].([]any)
	for _, d := range derived {
		if !slices.ContainsFunc(given, func(item any) bool { return jsonvalue.Map(item)["path"] == d.Path }) {
			given = append(given, d)
			entry[key] = given
		}
	}
}
