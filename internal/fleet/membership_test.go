package fleet

import (
	"errors"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/skeg-operator/skeg/internal/release"
	"github.com/skeg-operator/skeg/internal/rollout"
)

var (
	inFlight = rollout.Slot{Recipe: "a-b", InFlight: true}
	failed   = rollout.Slot{Recipe: "a-b", Failed: true}
)

func TestWhatAReportLeavesOfASlot(t *testing.T) {
	upgrading := release.Decision{Step: release.Upgrade}
	pinned := rollout.Target{Reason: rollout.Pinned}
	claiming := rollout.Target{ClaimsSlot: true}
	failing := rollout.Slot{Recipe: "a-b", InFlight: true, Failed: true}
	for name, c := range map[string]struct {
		slot, stored rollout.Slot
		report       Report
		want         rollout.Slot
	}{
		"the upgrade is under way":       {inFlight, inFlight, Report{Deployed: true, Decision: upgrading}, inFlight},
		"it has begun with no slot":      {rollout.Slot{}, rollout.Slot{}, Report{Deployed: true, Target: claiming, Decision: upgrading}, inFlight},
		"it has succeeded":               {inFlight, inFlight, Report{Deployed: true, Arrived: true}, rollout.Slot{}},
		"the slot is not stored yet":     {inFlight, rollout.Slot{}, Report{Deployed: true}, inFlight},
		"the values cannot be read":      {inFlight, inFlight, Report{Deployed: true, ValuesUnknown: true}, inFlight},
		"the values cannot be used":      {inFlight, inFlight, Report{Deployed: true, ValuesUnusable: true}, failed},
		"the records are gone":           {inFlight, inFlight, Report{}, rollout.Slot{}},
		"it is pinned to an older one":   {failing, failing, Report{Deployed: true, Target: pinned, HasPin: true}, rollout.Slot{}},
		"it is pinned after it's failed": {failing, failing, Report{Deployed: true, Target: pinned, HasPin: true, PinIsLatest: true}, failed},
	} {
		if got := (slotState{token: "a-b", slot: c.slot, stored: c.stored}).after(c.report).slot; got != c.want {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestANewRecipeVoidsASlot(t *testing.T) {
	if got := (slotState{}).renewed("latest", "a-b", inFlight); got.slot != inFlight || got.stored != inFlight || got.overtaken {
		t.Errorf("a new process has %+v of the slot in the status", got)
	}
	if got := (slotState{}).renewed("later", "c-d", inFlight); got.slot != (rollout.Slot{}) || !got.overtaken {
		t.Errorf("a later recipe leaves %+v", got)
	}
}

func TestASlotCountsAsStoredOnlyAfterItsWrite(t *testing.T) {
	refusal := apierrors.NewForbidden(schema.GroupResource{}, "", errors.New("no"))
	for name, c := range map[string]struct {
		err          error
		slot, stored rollout.Slot
	}{
		"the status is written": {nil, inFlight, inFlight},
		"the answer is lost":    {errors.New("no answer"), inFlight, rollout.Slot{}},
		"the server refuses":    {refusal, rollout.Slot{}, rollout.Slot{}},
	} {
		m := &Membership{slotState: slotState{slot: inFlight}}
		if changed := m.NoteStatusWrite(c.err); m.slot != c.slot || m.stored != c.stored || changed != (c.err == nil) {
			t.Errorf("%s: got %+v", name, m.slotState)
		}
	}
}

func TestAReleaseThatCannotBeReadIsWaitedForOnlyInAnOutage(t *testing.T) {
	for name, c := range map[string]struct {
		slot   rollout.Slot
		outage bool
		want   rollout.State
	}{
		"in an outage":    {rollout.Slot{}, true, rollout.Busy},
		"after a refusal": {rollout.Slot{}, false, rollout.Settled},
		"with a slot":     {inFlight, false, rollout.InFlight},
	} {
		if got := (slotState{slot: c.slot}).unknownMember(Report{Outage: c.outage}).State; got != c.want {
			t.Errorf("%s: got %d", name, got)
		}
	}
}

func TestASlotThatIsGivenUpAdmitsToNothingMore(t *testing.T) {
	m := &Membership{slotState: slotState{slot: inFlight, stored: inFlight}}
	m.slotState = m.after(Report{Deployed: true, Arrived: true, OnItsWay: true})
	if got := m.StoredSlot(); got != (rollout.Slot{}) {
		t.Errorf("until its status is written, it has %+v", got)
	}
}
