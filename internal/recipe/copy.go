package recipe

import (
	"helm.sh/helm/v3/pkg/chart"

	"github.com/skeg-operator/skeg/internal/jsonvalue"
)

// Copy returns a chart that Helm may change without touching the original. Helm
// rewrites the values and dependencies of what it renders; it only reads the files,
// so those are shared.
func Copy(original *chart.Chart) *chart.Chart {
	metadata := *original.Metadata
	metadata.Dependencies = nil
	for _, dependency := range original.Metadata.Dependencies {
		copied := *dependency
		copied.ImportValues = jsonvalue.Clone(dependency.ImportValues)
		metadata.Dependencies = append(metadata.Dependencies, &copied)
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
