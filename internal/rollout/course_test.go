package rollout

import (
	"testing"

	"github.com/skeg-operator/skeg/internal/release"
)

var (
	flying     = Slot{Recipe: "new", InFlight: true}
	grounded   = Slot{Recipe: "new", Failed: true}
	sickTicket = Slot{Recipe: "new", WasUnhealthy: true}
)

func TestChoose(t *testing.T) {
	for name, c := range map[string]struct {
		standing Standing
		want     Target
	}{
		"with no rollout":            {Standing{Deployed: true, Running: "old"}, Target{Recipe: "new"}},
		"up to date":                 {Standing{Deployed: true, Running: "new", Paced: true, Halted: true}, Target{Recipe: "new"}},
		"waiting":                    {Standing{Deployed: true, Running: "old", Paced: true}, Target{"old", NotAdmitted, false}},
		"waiting, its recipe lost":   {Standing{Deployed: true, Paced: true}, Target{"new", NotAdmitted, true}},
		"admitted":                   {Standing{Deployed: true, Running: "old", Paced: true, Slot: flying}, Target{Recipe: "new"}},
		"admitted as sick":           {Standing{Deployed: true, Running: "old", Paced: true, Slot: sickTicket}, Target{Recipe: "new"}},
		"failed":                     {Standing{Deployed: true, Running: "old", Paced: true, Slot: grounded}, Target{Recipe: "new", Queued: true}},
		"new":                        {Standing{Paced: true, LastGood: "old"}, Target{Recipe: "new"}},
		"new in a halt":              {Standing{Paced: true, Halted: true, LastGood: "old"}, Target{"old", NotAdmitted, false}},
		"new in a halt, none good":   {Standing{Paced: true, Halted: true}, Target{"new", NotAdmitted, true}},
		"pinned":                     {Standing{Deployed: true, Running: "new", IsPinned: true, Pinned: "old", Slot: flying}, Target{"old", Pinned, false}},
		"pinned to what is not kept": {Standing{Deployed: true, Running: "old", IsPinned: true}, Target{"old", Pinned, false}},
		"and not yet installed":      {Standing{IsPinned: true}, Target{"new", Pinned, true}},
	} {
		c.standing.Latest = "new"
		if got := Choose(c.standing); got != c.want {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
}

func upgrade(hold release.Hold, attempts int, cause release.Cause) release.Decision {
	return release.Decision{Step: release.Upgrade, Hold: hold, Attempts: release.Attempts{Count: attempts, Failure: release.Failure{Cause: cause}}}
}

func onTrial(d release.Decision) release.Decision {
	d.Gate = release.GatePending
	return d
}

func TestATicketFollowsItsUpgrade(t *testing.T) {
	retry := Slot{Recipe: "new", InFlight: true, Failed: true}
	for name, c := range map[string]struct {
		before   Slot
		progress Progress
		want     Slot
	}{
		"under way":                {flying, Progress{Decision: upgrade(release.Due, 0, release.Refused)}, flying},
		"on trial":                 {flying, Progress{Arrived: true, Decision: release.Decision{Gate: release.GatePending}}, flying},
		"passed":                   {flying, Progress{Arrived: true, Decision: release.Decision{Step: release.Accept, Gate: release.GatePassed}}, Slot{}},
		"unhealthy":                {flying, Progress{Arrived: true, Decision: release.Decision{Gate: release.GateFailed}}, grounded},
		"being rolled back":        {flying, Progress{Arrived: true, Decision: release.Decision{Step: release.Abandon, Gate: release.GateFailed}}, retry},
		"an earlier trial fails":   {flying, Progress{Decision: release.Decision{Step: release.Upgrade, Gate: release.GateFailed}}, flying},
		"refused amid a trial":     {flying, Progress{Decision: onTrial(upgrade(release.Exhausted, 1, release.Refused))}, grounded},
		"refused":                  {flying, Progress{Decision: upgrade(release.BackingOff, 1, release.Refused)}, grounded},
		"left with no values":      {flying, Progress{Unusable: true}, grounded},
		"an outage is no failure":  {flying, Progress{Decision: upgrade(release.BackingOff, 3, release.Transient)}, flying},
		"nor is not knowing":       {flying, Progress{Unknown: true}, flying},
		"paused before it began":   {flying, Progress{Decision: upgrade(release.Paused, 0, release.Refused)}, Slot{}},
		"a pause ends no failure":  {grounded, Progress{Decision: upgrade(release.Paused, 0, release.Refused)}, grounded},
		"nor do new values":        {retry, Progress{Decision: upgrade(release.Due, 0, release.Refused)}, retry},
		"a success does":           {retry, Progress{Arrived: true}, Slot{}},
		"the sick one cannot fail": {sickTicket, Progress{Arrived: true, Decision: release.Decision{Gate: release.GateFailed}}, sickTicket},
	} {
		if got := c.before.After(c.progress); got != c.want {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
	failure := Slot{Recipe: Token("all", "mine"), Failed: true, InFlight: true}
	if got := failure.For(Token("newer", "mine")); got != (Slot{}) {
		t.Errorf("a failure outlasts the fleet's recipe: %+v", got)
	}
	if token := Token("all", "patched"); failure.For(token) != (Slot{Recipe: token, Failed: true}) {
		t.Errorf("a patch of its own leaves %+v", failure.For(token))
	}
}

func TestMemberOf(t *testing.T) {
	held := Target{Reason: NotAdmitted}
	for name, c := range map[string]struct {
		target    Target
		slot      Slot
		condition Condition
		want      Member
	}{
		"up to date":            {Target{}, Slot{}, Condition{}, settled},
		"waiting":               {held, Slot{}, Condition{First: true}, canary(waiting)},
		"paused":                {held, Slot{}, Condition{Paused: true}, settled},
		"sick":                  {held, Slot{}, Condition{Unhealthy: true}, unwell},
		"sick during an outage": {held, Slot{}, Condition{Unhealthy: true, Outage: true}, busy},
		"taking new values":     {held, Slot{}, Condition{Decision: upgrade(release.Due, 0, release.Refused)}, busy},
		"trying new values":     {held, Slot{}, Condition{Unhealthy: true, Decision: onTrial(release.Decision{})}, busy},
		"trying an old recipe":  {held, Slot{}, Condition{Unhealthy: true, Overtaken: true, Decision: onTrial(release.Decision{})}, waiting},
		"in flight":             {Target{}, flying, Condition{Unhealthy: true}, inFlight},
		"failed":                {Target{}, grounded, Condition{Decision: upgrade(release.BackingOff, 1, release.Refused)}, failed},
		"due for a retry":       {Target{}, grounded, Condition{Decision: upgrade(release.Queued, 1, release.Refused)}, retrying},
		"pinned after failing":  {Target{Reason: Pinned}, grounded, Condition{First: true}, settled},
	} {
		c.condition.Deployed = true
		if got := MemberOf(c.target, c.slot, c.condition); got != c.want {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
}
