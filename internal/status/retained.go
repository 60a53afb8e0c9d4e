package status

import (
	"slices"

	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/skeg-operator/skeg/internal/object"
)

// maxRetained keeps the status small. The label finds all retained objects.
const maxRetained = 100

// RetainedRefs returns the objects that the status lists as retained.
func (s Status) RetainedRefs() []object.Ref {
	var refs []object.Ref
	for _, entry := range s.Retained[:min(len(s.Retained), maxRetained)] {
		kind := schema.FromAPIVersionAndKind(entry.APIVersion, entry.Kind)
		at := slices.IndexFunc(object.Retainable, func(known object.Resource) bool { return known.GroupVersionKind == kind })
		// These names go into a request's path.
		isAddress := entry.Name != "" && len(content.IsPathSegmentName(entry.Name))+len(content.IsPathSegmentName(entry.Namespace)) == 0
		if at >= 0 && isAddress {
			refs = append(refs, object.Ref{Resource: object.Retainable[at], Namespace: entry.Namespace, Name: entry.Name})
		}
	}
	return refs
}

func (s *Editor) describeRetained(refs []object.Ref) {
	s.Retained = nil
	for _, ref := range refs[:min(len(refs), maxRetained)] {
		s.Retained = append(s.Retained, ref.Reference())
	}
}
