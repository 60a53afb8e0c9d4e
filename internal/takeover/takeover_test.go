package takeover

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/skeg-operator/skeg/internal/inventory"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/release"
	"github.com/skeg-operator/skeg/internal/rendering"
)

func TestIsConfirmed(t *testing.T) {
	ref := object.Ref{Resource: object.ConfigMaps, Namespace: "ns", Name: "a"}
	a := inventory.Object{Ref: ref, Body: ref.Stub()}
	placed := []inventory.Object{a}
	trusted := map[object.Key]bool{a.Ref.Key(): true}
	differs := &rendering.Comparison{Given: []bool{false}}
	tests := []struct {
		name    string
		named   bool
		objects []inventory.Object
		trusted map[object.Key]bool
		fresh   *rendering.Comparison
		want    bool
	}{
		{"the render gives the record", false, placed, nil, &rendering.Comparison{Given: []bool{true}}, true},
		{"the render has more objects", true, placed, trusted, &rendering.Comparison{Given: []bool{true}, Lacking: true}, false},
		{"an operator's release runs as recorded", true, placed, trusted, differs, true},
		{"so it does with no render", true, placed, trusted, nil, true},
		{"the Helm CLI's release differs", false, placed, trusted, differs, false},
		{"an object is not trusted", true, placed, nil, differs, false},
		{"an object cannot be placed", true, nil, trusted, differs, false},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			stored := []*unstructured.Unstructured{a.Body}
			if got := isConfirmed(release.Revision{Named: test.named}, test.objects, stored, test.trusted, test.fresh); got != test.want {
				t.Errorf("got %t", got)
			}
		})
	}
}

func TestInputsToNote(t *testing.T) {
	stored := []*unstructured.Unstructured{object.Ref{Resource: object.Secrets, Namespace: "ns", Name: "password"}.Stub()}
	inputs := func(chart string, credentials ...string) *release.Inputs {
		return &release.Inputs{Chart: chart, Data: &release.Data{Credentials: credentials}}
	}
	fresh := func(matches bool, objects []*unstructured.Unstructured) *rendering.Comparison {
		return &rendering.Comparison{Inputs: inputs("fresh"), Given: []bool{matches}, Renders: object.Renders{First: objects}}
	}
	tests := []struct {
		name  string
		noted *release.Inputs
		fresh *rendering.Comparison
		want  *release.Inputs
	}{
		{"nothing is known", nil, nil, nil},
		{"no render", inputs("noted"), nil, inputs("noted")},
		{"the render matches", inputs("noted"), fresh(true, stored), inputs("fresh")},
		{"a render that differs only completes them", &release.Inputs{Chart: "noted"}, fresh(false, stored), inputs("noted")},
		{"a Secret that is not rendered counts as credentials", nil, fresh(false, nil), inputs("fresh", "ns/password")},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			if diff := cmp.Diff(test.want, inputsToNote(test.noted, stored, test.fresh, "ns")); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
		})
	}
}
