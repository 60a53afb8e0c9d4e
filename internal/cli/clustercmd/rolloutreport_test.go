package clustercmd

import (
	"testing"

	"github.com/skeg-operator/skeg/internal/rollout"
	"github.com/skeg-operator/skeg/internal/status"
)

func TestTheStateOfAReleaseInARollout(t *testing.T) {
	inFlight, failed := rollout.Slot{InFlight: true}, rollout.Slot{Failed: true}
	for name, c := range map[string]struct {
		summary status.Summary
		want    string
	}{
		"its status is out of date": {status.Summary{UpToDate: status.Current, Stale: true}, stateUnknown},
		"it is being upgraded":      {status.Summary{UpToDate: status.Upgrading, Slot: inFlight}, status.Upgrading},
		"it has failed":             {status.Summary{UpToDate: status.Halted, Slot: failed}, stateFailed},
		"paused before its turn":    {status.Summary{UpToDate: status.Waiting, Paused: true}, statePaused},
		"paused amid its upgrade":   {status.Summary{UpToDate: status.Waiting, Paused: true, Slot: inFlight}, statePaused},
		"paused when it is done":    {status.Summary{UpToDate: status.Current, Paused: true}, status.Current},
	} {
		if got := stateOf(c.summary, ""); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}
