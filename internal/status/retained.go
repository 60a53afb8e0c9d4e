package status

import (
	"slices"

	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/skeg-operator/skeg/internal/jsonvalue"
	"github.com/skeg-operator/skeg/internal/object"
)

// maxRetained keeps the status small. The label finds all retained objects.
const maxRetained = 100

// Retained returns the objects that a resource's status lists as retained.
func Retained(resource *unstructured.Unstructured) []object.Ref {
	entries, _ := jsonvalue.Map(resource.Object, "status")["retained"].([]any)
	var refs []object.Ref
	for _, entry := range entries[:min(len(entries), maxRetained)] {
		fields := jsonvalue.Map(entry)
		kind := schema.FromAPIVersionAndKind(textAt(fields, "apiVersion"), textAt(fields, "kind"))
		at := slices.IndexFunc(object.Retainable, func(known object.Resource) bool { return known.GroupVersionKind == kind })
		ref := object.Ref{Namespace: textAt(fields, "namespace"), Name: textAt(fields, "name")}
		// Anyone may have written the status, and these names go into a request's path.
		isAddress := ref.Name != "" && len(content.IsPathSegmentName(ref.Name))+len(content.IsPathSegmentName(ref.Namespace)) == 0
		if at >= 0 && isAddress {
			ref.Resource = object.Retainable[at]
			refs = append(refs, ref)
		}
	}
	return refs
}

func (s *Status) describeRetained(refs []object.Ref) {
	var entries []map[string]any
	for _, ref := range refs[:min(len(refs), maxRetained)] {
		entries = append(entries, s.entry(ref, nil, ""))
	}
	setList(s.fields, "retained", entries)
}
