package recipe

import (
	"testing"

	"helm.sh/helm/v3/pkg/chart"
)

// Helm heeds the conditions of nested subcharts under an empty list of dependencies, and not under none.
func TestACopyKeepsAnEmptyListOfDependenciesApartFromNone(t *testing.T) {
	for _, dependencies := range [][]*chart.Dependency{nil, {}} {
		copied := Copy(&chart.Chart{Metadata: &chart.Metadata{Dependencies: dependencies}})
		if got := copied.Metadata.Dependencies; (got == nil) != (dependencies == nil) {
			t.Errorf("%#v became %#v", dependencies, got)
		}
	}
}
