package status

import (
	"slices"
	"testing"

	"github.com/skeg-operator/skeg/internal/drift"
	"github.com/skeg-operator/skeg/internal/object"
)

func TestChecksThatAreStillRunningTakeNoDriftOffTheStatus(t *testing.T) {
	report := func(pending bool, names ...string) Facts {
		r := drift.Report{Checked: 3, Pending: pending}
		for _, name := range names {
			ref := object.Ref{Resource: object.ConfigMaps, Namespace: "shop", Name: name}
			r.Findings = append(r.Findings, drift.Finding{Ref: ref, Reason: drift.DriftDetected, Missing: true})
		}
		return Facts{Deployed: true, Drift: &r}
	}
	earlier := described(after(nil, 1), report(false, "a", "b"), now)
	for name, c := range map[string]struct {
		facts Facts
		want  []string
	}{
		"nothing found so far":   {report(true), []string{"a", "b"}},
		"a part found so far":    {report(true, "b"), []string{"a", "b"}},
		"something new is found": {report(true, "b", "c"), []string{"b", "c"}},
		"every check has ended":  {report(false, "b"), []string{"b"}},
	} {
		var got []string
		for _, entry := range described(after(earlier, 1), c.facts, now).Drift {
			got = append(got, entry.Name)
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
