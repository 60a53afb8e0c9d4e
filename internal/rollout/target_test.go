package rollout

import (
	"testing"

	"github.com/skeg-operator/skeg/internal/release"
)

var (
	inFlightSlot  = Slot{Recipe: "new", InFlight: true}
	failedSlot    = Slot{Recipe: "new", Failed: true}
	unhealthySlot = Slot{Recipe: "new", InFlight: true, WasUnhealthy: true}
)

func TestChoose(t *testing.T) {
	for name, c := range map[string]struct {
		standing Facts
		want     Target
	}{
		"with no rollout":             {Facts{Deployed: true, Running: "old"}, Target{Recipe: "new"}},
		"up to date":                  {Facts{Deployed: true, Running: "new", NeedsSlot: true, Halted: true}, Target{Recipe: "new"}},
		"waiting":                     {Facts{Deployed: true, Running: "old", NeedsSlot: true}, Target{Recipe: "old", Reason: NotAdmitted}},
		"waiting, its recipe lost":    {Facts{Deployed: true, NeedsSlot: true}, Target{Recipe: "new", Reason: NotAdmitted, Queued: true}},
		"admitted":                    {Facts{Deployed: true, Running: "old", NeedsSlot: true, Slot: inFlightSlot}, Target{Recipe: "new"}},
		"admitted as unhealthy":       {Facts{Deployed: true, Running: "old", NeedsSlot: true, Slot: unhealthySlot}, Target{Recipe: "new"}},
		"failed":                      {Facts{Deployed: true, Running: "old", NeedsSlot: true, Slot: failedSlot}, Target{Recipe: "new", Queued: true}},
		"midway with no slot":         {Facts{Deployed: true, Running: "old", NeedsSlot: true, Midway: true}, Target{Recipe: "new", ClaimsSlot: true}},
		"midway with new values":      {Facts{Deployed: true, Running: "new", NeedsSlot: true, Midway: true}, Target{Recipe: "new"}},
		"midway on request":           {Facts{Deployed: true, Running: "old", NeedsSlot: true, Midway: true, Requested: true}, Target{Recipe: "new"}},
		"midway after a failure":      {Facts{Deployed: true, Running: "old", NeedsSlot: true, Midway: true, Slot: failedSlot}, Target{Recipe: "new", Queued: true}},
		"rolled back":                 {Facts{Deployed: true, Running: "old", RolledBack: true, Slot: failedSlot}, Target{Recipe: "old", Reason: RolledBack}},
		"rolled back over its values": {Facts{Deployed: true, Running: "new", RolledBack: true}, Target{Recipe: "new"}},
		"new":                         {Facts{NeedsSlot: true, LastGood: "old"}, Target{Recipe: "new"}},
		"new in a halt":               {Facts{NeedsSlot: true, Halted: true, LastGood: "old"}, Target{Recipe: "old", Reason: NotAdmitted}},
		"new in a halt, none good":    {Facts{NeedsSlot: true, Halted: true}, Target{Recipe: "new", Reason: NotAdmitted, Queued: true}},
		"pinned":                      {Facts{Deployed: true, Running: "new", IsPinned: true, Pinned: "old", Slot: inFlightSlot}, Target{Recipe: "old", Reason: Pinned}},
		"pinned to what is not kept":  {Facts{Deployed: true, Running: "old", IsPinned: true}, Target{Recipe: "old", Reason: Pinned}},
		"its window closes in flight": {Facts{Deployed: true, Running: "old", NeedsSlot: true, OutsideWindow: true, Slot: inFlightSlot}, Target{Recipe: "new"}},
		"and not yet installed":       {Facts{IsPinned: true}, Target{Recipe: "new", Reason: Pinned, Queued: true}},
	} {
		c.standing.Next = "new"
		if got := Choose(c.standing); got != c.want {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
}

func upgrade(hold release.Hold, attempts int, cause release.Cause) release.Decision {
	if cause == release.Transient {
		return release.Decision{Step: release.Upgrade, Hold: hold, Attempts: release.Attempts{Wait: release.Wait{Tries: attempts}}}
	}
	return release.Decision{Step: release.Upgrade, Hold: hold, Attempts: release.Attempts{Count: attempts, Failure: release.Failure{Cause: cause}}}
}

func atGate(d release.Decision) release.Decision {
	d.Gate = release.GatePending
	return d
}

func underWay(d release.Decision) release.Decision {
	d.UnderWay = true
	return d
}

func TestASlotFollowsItsUpgrade(t *testing.T) {
	retry := Slot{Recipe: "new", InFlight: true, Failed: true}
	for name, c := range map[string]struct {
		before   Slot
		progress Progress
		want     Slot
	}{
		"under way":                     {inFlightSlot, Progress{Decision: upgrade(release.Due, 0, release.Refused)}, inFlightSlot},
		"at the gate":                   {inFlightSlot, Progress{Arrived: true, Decision: release.Decision{Gate: release.GatePending}}, inFlightSlot},
		"passed":                        {inFlightSlot, Progress{Arrived: true, Decision: release.Decision{Step: release.Accept, Gate: release.GatePassed}}, Slot{}},
		"unhealthy":                     {inFlightSlot, Progress{Arrived: true, Decision: release.Decision{Gate: release.GateFailed}}, failedSlot},
		"being rolled back":             {inFlightSlot, Progress{Arrived: true, Decision: release.Decision{Step: release.Abandon, Gate: release.GateFailed}}, retry},
		"an earlier gate fails":         {inFlightSlot, Progress{Decision: release.Decision{Step: release.Upgrade, Gate: release.GateFailed}}, inFlightSlot},
		"refused at the gate":           {inFlightSlot, Progress{Decision: atGate(upgrade(release.Exhausted, 1, release.Refused))}, failedSlot},
		"refused":                       {inFlightSlot, Progress{Decision: upgrade(release.BackingOff, 1, release.Refused)}, failedSlot},
		"left with no values":           {inFlightSlot, Progress{Unusable: true}, failedSlot},
		"an outage is no failure":       {inFlightSlot, Progress{Decision: upgrade(release.BackingOff, 3, release.Transient)}, inFlightSlot},
		"nor is not knowing":            {inFlightSlot, Progress{Unknown: true}, inFlightSlot},
		"paused before it began":        {inFlightSlot, Progress{Decision: upgrade(release.Paused, 0, release.Refused)}, Slot{}},
		"paused midway":                 {inFlightSlot, Progress{Decision: underWay(upgrade(release.Paused, 0, release.Refused))}, inFlightSlot},
		"a retry is paused midway":      {retry, Progress{Decision: underWay(upgrade(release.Paused, 1, release.Refused))}, retry},
		"failed midway":                 {inFlightSlot, Progress{Decision: underWay(upgrade(release.BackingOff, 1, release.Refused))}, failedSlot},
		"a pause ends no failure":       {failedSlot, Progress{Decision: upgrade(release.Paused, 0, release.Refused)}, failedSlot},
		"nor do new values":             {retry, Progress{Decision: upgrade(release.Due, 0, release.Refused)}, retry},
		"a success does":                {retry, Progress{Arrived: true}, Slot{}},
		"its source goes at the gate":   {inFlightSlot, Progress{Arrived: true, Unusable: true, Decision: atGate(release.Decision{})}, inFlightSlot},
		"an unhealthy one cannot begin": {unhealthySlot, Progress{}, Slot{Recipe: "new", WasUnhealthy: true, Failed: true}},
	} {
		if got := c.before.After(c.progress); got != c.want {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
	failure := Slot{Recipe: Token("all", "mine"), Failed: true, InFlight: true}
	if got := failure.For(Token("newer", "mine")); got != (Slot{}) {
		t.Errorf("a failure outlasts the fleet's recipe: %+v", got)
	}
	if token := Token("all", "patched"); failure.For(token) != (Slot{Recipe: token, Failed: true, InFlight: true}) {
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
		"up to date":                   {Target{}, Slot{}, Condition{}, settled},
		"being taken over":             {held, Slot{}, Condition{Decision: release.Decision{Step: release.TakeOver}}, Member{State: Unseen}},
		"a relabelled canary":          {Target{}, Slot{Recipe: "new", InFlight: true, Canary: true}, Condition{}, canary(inFlight)},
		"rolled back":                  {Target{Reason: RolledBack}, failedSlot, Condition{Decision: upgrade(release.Queued, 0, release.Refused)}, failed},
		"waiting":                      {held, Slot{}, Condition{First: true}, canary(waiting)},
		"paused":                       {held, Slot{}, Condition{Paused: true}, settled},
		"unhealthy":                    {held, Slot{}, Condition{Unhealthy: true}, unhealthy},
		"unhealthy during an outage":   {held, Slot{}, Condition{Unhealthy: true, Outage: true}, busy},
		"taking new values":            {held, Slot{}, Condition{Decision: upgrade(release.Due, 0, release.Refused)}, busy},
		"trying new values":            {held, Slot{}, Condition{Unhealthy: true, Decision: atGate(release.Decision{})}, busy},
		"trying an old recipe":         {held, Slot{}, Condition{Unhealthy: true, Overtaken: true, Decision: atGate(release.Decision{})}, waiting},
		"in flight":                    {Target{}, inFlightSlot, Condition{Unhealthy: true}, inFlight},
		"failed":                       {Target{}, failedSlot, Condition{Decision: upgrade(release.BackingOff, 1, release.Refused)}, failed},
		"due for a retry":              {Target{}, failedSlot, Condition{Decision: upgrade(release.Queued, 1, release.Refused)}, retrying},
		"a canary outside its window":  {Target{Reason: OutsideWindow}, Slot{}, Condition{First: true}, canary(busy)},
		"between two stops":            {Target{}, Slot{}, Condition{OnItsWay: true}, busy},
		"as it passes the gate of one": {Target{}, Slot{}, Condition{OnItsWay: true, Unhealthy: true, Decision: release.Decision{Step: release.Accept}}, busy},
		"with no upgrade path":         {Target{Reason: NoPath}, Slot{}, Condition{}, settled},
		"pinned after failing":         {Target{Reason: Pinned}, failedSlot, Condition{First: true}, settled},
	} {
		c.condition.Deployed = true
		if got := MemberOf(c.target, c.slot, c.condition); got != c.want {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
}
