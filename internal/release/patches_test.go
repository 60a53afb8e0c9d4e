package release

import (
	"testing"
	"time"
)

func TestWhatNewPatchesCallFor(t *testing.T) {
	for name, c := range map[string]struct {
		target Target
		atGate bool
		want   Step
	}{
		"they have not been compared":      {Target{Values: "same"}, false, ComparePatches},
		"they change something":            {Target{Values: "same", Patches: HasEffect}, false, Upgrade},
		"the values have changed too":      {Target{Values: "other", Patches: NoEffect}, false, Upgrade},
		"the release waits for a slot":     {Target{Values: "same", Queued: true}, false, Upgrade},
		"they change nothing, at the gate": {Target{Values: "same", Patches: NoEffect}, true, None},
		"and then the gate is passed":      {Target{Values: "same", Patches: NoEffect}, false, ComparePatches},
	} {
		deployed := &Revision{Sealed: true, Owned: true, OtherPatches: true, Values: "same", Inputs: &Inputs{Data: &Data{}}}
		if c.atGate {
			deployed.AtGateSince = time.Unix(100000, 0)
		}
		if got, _ := need(c.target, &History{Deployed: deployed}); got != c.want {
			t.Errorf("%s: got %q", name, got)
		}
	}
}
