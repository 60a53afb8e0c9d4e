package recipe

import (
	"slices"

	"helm.sh/helm/v3/pkg/chart"

	"github.com/skeg-operator/skeg/internal/jsonvalue"
)

// Copy returns a chart that Helm may change without touching the original. Helm
// rewrites the values and dependencies of what it renders; it only reads the files,
// so those are shared.
func Copy(original *chart.Chart) *chart.Chart {
	metadata := *original.Metadata
	// Helm treats an empty list and none differently, and the clone keeps them apart.
	metadata.Dependencies = slices.Clone(metadata.Dependencies)
	for i, dependency := range original.Metadata.Dependencies {
		copied := *dependency
		copied.ImportValues = jsonvalue.Clone(dependency.ImportValues)
		metadata.Dependencies[i] = &copied
	}
	copied := &chart.Chart{
		Raw:       original.Raw,
		Metadata:  &metadata,
		Lock:      original.Lock,
		Templates: original.Templates,
		Values:    jsonvalue.Clone(original.Values),
		Schema:    original.Schema,
		Files:     original.Files,
	}
	for _, subchart := range original.Dependencies() {
		copied.AddDependency(Copy(subchart))
	}
	return copied
}
