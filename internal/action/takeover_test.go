package action

import (
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/skeg-operator/skeg/internal/inventory"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/release"
)

func TestIsConfirmed(t *testing.T) {
	a := configMap("a")
	placed := []inventory.Object{a}
	trusted := map[object.Key]bool{a.Ref.Key(): true}
	differs := &freshRender{given: []bool{false}}
	tests := []struct {
		name    string
		named   bool
		objects []inventory.Object
		trusted map[object.Key]bool
		fresh   *freshRender
		want    bool
	}{
		{"the render gives the record", false, placed, nil, &freshRender{given: []bool{true}}, true},
		{"the render has more objects", true, placed, trusted, &freshRender{given: []bool{true}, lacking: true}, false},
		{"an operator's release runs as recorded", true, placed, trusted, differs, true},
		{"so it does with no render", true, placed, trusted, nil, true},
		{"the Helm CLI's release differs", false, placed, trusted, differs, false},
		{"an object is not trusted", true, placed, nil, differs, false},
		{"an object cannot be placed", true, nil, trusted, differs, false},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			stored := []*unstructured.Unstructured{a.Body}
			expect(t, isConfirmed(release.Revision{Named: test.named}, test.objects, stored, test.trusted, test.fresh), test.want)
		})
	}
}

func TestInputsToNote(t *testing.T) {
	stored := []*unstructured.Unstructured{refTo(object.Secrets, "password").Stub()}
	inputs := func(chart string, credentials ...string) *release.Inputs {
		return &release.Inputs{Chart: chart, Data: &release.Data{Credentials: credentials}}
	}
	fresh := func(matches bool, objects []*unstructured.Unstructured) *freshRender {
		return &freshRender{inputs: inputs("fresh"), given: []bool{matches}, renders: object.Renders{First: objects}}
	}
	tests := []struct {
		name  string
		noted *release.Inputs
		fresh *freshRender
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
			expect(t, inputsToNote(test.noted, stored, test.fresh, "ns"), test.want)
		})
	}
}
