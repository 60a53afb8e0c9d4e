package release

import (
	"testing"
	"time"
)

var now = time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)

// world is all that [Plan] is given. It begins as a release that is up to date.
type world struct {
	target   Target
	history  *History
	attempts map[Step]Attempts
}

type change func(*world)

func newWorld(changes ...change) *world {
	w := &world{
		target:   Target{Inputs: "inputs", Values: "values", Retries: -1},
		history:  &History{Deployed: &Revision{Number: 3, Sealed: true, Named: true, Owned: true, SameChart: true, Values: "values", Inputs: &Inputs{Data: &Data{}}}, Since: now},
		attempts: map[Step]Attempts{},
	}
	for _, apply := range changes {
		apply(w)
	}
	return w
}

func newValues(w *world)   { w.target.Values = "other" }
func unusable(w *world)    { w.target.Values, w.target.Unusable = "", true }
func unread(w *world)      { w.target.Values = "" }
func paused(w *world)      { w.target.Paused = true }
func deleting(w *world)    { w.target.Deleting = true }
func unknown(w *world)     { w.history = nil }
func undeployed(w *world)  { w.history.Deployed = nil }
func unsealed(w *world)    { w.history.Deployed.Sealed = false }
func unpruned(w *world)    { w.history.NeedsPruning = true }
func crdsPending(w *world) { w.target.CRDsPending = true }
func unblocked(w *world)   { w.target.Unblocked = true }
func lookedUp(w *world)    { w.target.LookupsChanged = true }
func halfway(w *world)     { w.history.Unfinished = []Revision{{Number: 4, Owned: true, Pending: true}} }
func byTheCLI(w *world)    { w.history.Unfinished = []Revision{{Number: 4, Pending: true}} }
func oneRetry(w *world)    { w.target.Retries = 1 }

func protected(w *world) { w.target.Protected = true }

// incomplete makes the deployed record one of format 2.
func incomplete(w *world) {
	w.history.Deployed.Inputs = &Inputs{}
	w.history.Unprotected = true
}

func regeneration(asked string) change { return func(w *world) { w.target.Regeneration = asked } }
func regenerated(done string) change {
	return func(w *world) { w.history.Deployed.Inputs.Regenerated = done }
}
func reviewed(r Review) change      { return func(w *world) { w.history.Review = r } }
func lookups(s LookupChange) change { return func(w *world) { w.target.Lookups = s } }

// failed is some attempts, of which the next is due after a wait.
func failed(step Step, count int, wait time.Duration, failure Failure) change {
	return func(w *world) {
		w.attempts[step] = Attempts{Inputs: "inputs", Count: count, Last: now.Add(-time.Minute), Next: now.Add(wait), Failure: failure}
		if failure.Cause == Transient {
			w.attempts[step] = Attempts{Inputs: "inputs", Wait: Wait{Tries: count, Next: now.Add(wait)}}
		}
	}
}

// retried is an attempt with the new values that has not ended. The last failure was a minute ago.
func retried(ago time.Duration) change {
	return func(w *world) {
		w.history.Unfinished = []Revision{{Number: 4, Sealed: true, Owned: true, Pending: true, SameChart: true, Values: "other", Begun: now.Add(-ago)}}
	}
}

func TestPlan(t *testing.T) {
	with := func(changes ...change) []change { return changes }
	waiting, overdue := failed(Upgrade, 2, time.Minute, Failure{}), failed(Upgrade, 2, -time.Second, Failure{})
	for name, c := range map[string]struct {
		changes []change
		step    Step
		hold    Hold
		repair  bool
	}{
		"up to date":          {nil, None, Due, true},
		"no record":           {with(undeployed), Install, Due, false},
		"no record or values": {with(undeployed, unusable), None, Due, false},
		"unknown history":     {with(unknown, newValues), None, Due, false},
		"another's name":      {with(func(w *world) { w.history.Foreign = "taken" }), None, Due, false},
		"new values":          {with(newValues), Upgrade, Due, true},
		"a new chart":         {with(func(w *world) { w.history.Deployed.SameChart = false }), Upgrade, Due, true},
		"unusable values":     {with(unusable), None, Due, true},

		"new lookups":                 {with(lookups(Changed)), Rerender, Due, true},
		"lookups that matter":         {with(lookups(ChangedRender)), Upgrade, Due, true},
		"new values need no rerender": {with(newValues, lookups(Changed)), Upgrade, Due, true},
		"CRDs before pruning":         {with(crdsPending, unpruned), ApplyCRDs, Due, true},
		"pruning while CRDs fail":     {with(crdsPending, unpruned, failed(ApplyCRDs, 1, time.Minute, Failure{})), Prune, Due, true},

		"an unsealed record":                {with(unsealed, newValues), TakeOver, Due, false},
		"a record that lost its owner":      {with(func(w *world) { w.history.Deployed.Owned = false }), TakeOver, Due, false},
		"a verified record":                 {with(unsealed, reviewed(Verified)), None, Due, true},
		"an unverified record":              {with(unsealed, reviewed(Unverified)), Upgrade, Due, true},
		"an unverified record of the CLI's": {with(unsealed, reviewed(Unverified), func(w *world) { w.history.Deployed.Named = false }), Upgrade, Due, false},

		"an interrupted upgrade":            {with(halfway, newValues), Upgrade, Due, false},
		"one that is no longer wanted":      {with(halfway), Rollback, Due, false},
		"one whose values are unusable":     {with(halfway, unusable), Rollback, Due, false},
		"one whose values cannot be read":   {with(halfway, unread), None, Due, false},
		"one that an outage has cut short":  {with(halfway, newValues, failed(Upgrade, 1, time.Minute, Failure{Cause: Transient})), Upgrade, BackingOff, false},
		"one whose rollback has failed too": {with(halfway, newValues, waiting), Upgrade, BackingOff, true},
		"the CLI at work":                   {with(byTheCLI), Rollback, HelmCLI, false},
		"the CLI long gone":                 {with(byTheCLI, func(w *world) { w.history.Since = now.Add(-time.Minute) }), Rollback, Due, false},

		"an early retry is interrupted":    {with(newValues, waiting, retried(time.Second)), Upgrade, Due, false},
		"so is one past the limit":         {with(newValues, waiting, oneRetry, retried(time.Second)), Upgrade, Due, false},
		"it has lost its rollout slot":     {with(newValues, waiting, retried(time.Second), func(w *world) { w.target.Queued = true }), Rollback, Due, false},
		"the record of the failure itself": {with(newValues, waiting, retried(time.Hour)), Upgrade, BackingOff, true},

		"backing off":                      {with(newValues, waiting), Upgrade, BackingOff, true},
		"the wait is over":                 {with(newValues, overdue), Upgrade, Due, true},
		"other inputs start afresh":        {with(newValues, waiting, oneRetry, func(w *world) { w.target.Inputs = "new" }), Upgrade, Due, true},
		"a lookup ends the wait":           {with(newValues, waiting, lookedUp), Upgrade, Due, true},
		"a retry is left":                  {with(newValues, oneRetry, failed(Upgrade, 1, 0, Failure{})), Upgrade, Due, true},
		"no retry is left":                 {with(newValues, oneRetry, overdue), Upgrade, Exhausted, true},
		"a transient error is not the end": {with(newValues, oneRetry, failed(Upgrade, 2, 0, Failure{Cause: Transient})), Upgrade, Due, true},
		"the blocker is deleted":           {with(newValues, oneRetry, waiting, unblocked), Upgrade, Due, true},
		"a lookup reruns no hook":          {with(newValues, oneRetry, overdue, lookedUp), Upgrade, Exhausted, true},
		"a lookup renews a render":         {with(newValues, oneRetry, lookedUp, failed(Upgrade, 2, time.Minute, Failure{Harmless: true})), Upgrade, Due, true},
		"an install has no limit":          {with(undeployed, oneRetry, failed(Install, 9, 0, Failure{})), Install, Due, false},

		"a request for new passwords":       {with(regeneration("new")), Upgrade, Due, true},
		"one that has been acted on":        {with(regeneration("old"), regenerated("old")), None, Due, true},
		"one that has been withdrawn":       {with(regenerated("old")), None, Due, true},
		"a record of an earlier version":    {with(incomplete, protected), TakeOver, Due, false},
		"its data is protected first":       {with(incomplete, newValues), Protect, Due, false},
		"also under a pause":                {with(incomplete, paused), Protect, Due, true},
		"but not for ever":                  {with(incomplete, failed(Protect, 1, time.Minute, Failure{})), TakeOver, Due, false},
		"it cannot tell what is new":        {with(incomplete, protected, reviewed(Verified), regeneration("new")), None, Due, true},
		"dropped data waits for new values": {with(unpruned, newValues), Upgrade, Due, true},
		"and for a later recipe":            {with(unpruned, func(w *world) { w.target.Behind = true }), None, Due, true},

		"paused":                    {with(paused, newValues), Upgrade, Paused, true},
		"paused before a take-over": {with(paused, unsealed), TakeOver, Paused, true},
		"deleted while paused":      {with(paused, deleting), Uninstall, Due, false},
		"deleted, history unknown":  {with(unknown, deleting), Uninstall, Due, false},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(c.changes...)
			d := Plan(w.target, w.history, w.attempts, now)
			if d.Step != c.step || d.Hold != c.hold || d.Repair != c.repair || d.Reason == "" {
				t.Errorf("got %+v, want the step %q, the hold %d and repair %t", d, c.step, c.hold, c.repair)
			}
			if timed := d.Hold == BackingOff || d.Hold == HelmCLI; timed != d.Until.After(now) {
				t.Errorf("the hold %d lasts until %s", d.Hold, d.Until)
			}
		})
	}
}

func TestBackoff(t *testing.T) {
	for name, c := range map[string]struct {
		step        Step
		count       int
		inputs      string
		cause       Cause
		wantedCount int
		wait        time.Duration
	}{
		"the first failure": {Upgrade, 0, "same", Refused, 1, 5 * time.Second},
		"the third":         {Upgrade, 2, "same", Invalid, 3, 20 * time.Second},
		"the thousandth":    {Install, 999, "same", Refused, 1000, MaxWait},
		"new inputs":        {Upgrade, 7, "other", Refused, 1, 5 * time.Second},
		"a deletion":        {Uninstall, 20, "same", Refused, 21, time.Minute},
	} {
		got := Attempts{Inputs: "same", Count: c.count}.Failed(c.step, c.inputs, Failure{Cause: c.cause}, now)
		if got.Count != c.wantedCount || got.Last != now || got.Next.Sub(now) != c.wait || got.Inputs != c.inputs {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}
