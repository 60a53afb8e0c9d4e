package rendering

import (
	"testing"

	"github.com/skeg-operator/skeg/internal/helm"
	"github.com/skeg-operator/skeg/internal/release"
)

func TestRegenerated(t *testing.T) {
	noted := &helm.Record{Revision: release.Revision{Inputs: &release.Inputs{Data: &release.Data{}, Regenerated: "old"}}}
	tests := []struct {
		name        string
		deployed    *helm.Record
		regenerates bool
		want        string
	}{
		{"an install", nil, false, "asked"},
		{"a record that does not tell", &helm.Record{}, false, "asked"},
		{"the values are kept", noted, false, "old"},
		{"the values are drawn anew", noted, true, "asked"},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			if got := regenerated(test.deployed, "asked", test.regenerates); got != test.want {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}
