package release

import (
	"testing"
	"time"
)

func TestAWaitUsesNoAttempt(t *testing.T) {
	start := time.Unix(1000, 0)
	failed := Attempts{}.Failed(Upgrade, "inputs", Failure{Message: "refused"}, start)
	waiting := failed.Failed(Upgrade, "inputs", Failure{Cause: Transient, Message: "busy"}, start)
	if waiting.Count != 1 || waiting.Failure.Message != "refused" || !waiting.IsWaiting() || waiting.Wait.For != "busy" {
		t.Errorf("got %+v", waiting)
	}
	d := Decision{Step: Upgrade, Attempts: waiting}
	if got, until := hold(Target{}, nil, d, start); got != BackingOff || !until.After(start) {
		t.Errorf("at once: %v until %v", got, until)
	}
	if got, _ := hold(Target{}, nil, d, waiting.Wait.Next); got != Due {
		t.Errorf("the last attempt does not go on after its wait: %v", got)
	}
	if again := waiting.Failed(Upgrade, "inputs", Failure{}, start); again.Count != 2 || again.IsWaiting() {
		t.Errorf("after a failure: %+v", again)
	}
}

func TestWhenAWaitHasLastedTooLong(t *testing.T) {
	slow, outage, advanced := Failure{}, Failure{Outage: true}, Failure{Advanced: true}
	for name, c := range map[string]struct {
		// failures come a minute apart, and the time-out is 90 seconds.
		failures []Failure
		want     bool
	}{
		"the first":            {[]Failure{slow}, false},
		"within the time-out":  {[]Failure{slow, slow}, false},
		"past it":              {[]Failure{slow, slow, slow}, true},
		"in an outage":         {[]Failure{outage, outage, outage}, false},
		"soon after an outage": {[]Failure{slow, outage, slow, slow}, false},
		"long after an outage": {[]Failure{outage, slow, slow, slow}, true},
		"for something else":   {[]Failure{slow, slow, advanced}, false},
	} {
		var wait Wait
		var got bool
		for i, failure := range c.failures {
			now := time.Unix(1000, 0).Add(time.Duration(i) * time.Minute)
			got = wait.Outlasts(90*time.Second, failure, now)
			wait = wait.after(failure, now)
		}
		if got != c.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}

func TestProgress(t *testing.T) {
	progress := Progress{ReconcileNow: "a", Untouched: true, Done: []string{"pre-upgrade"}}
	progress.Note(HookRun{Event: "pre-upgrade", Hook: "one", State: Running})
	progress.Note(HookRun{Event: "post-upgrade", Hook: "one", State: Failed})
	progress.Note(HookRun{Event: "pre-upgrade", Hook: "one", State: Succeeded})
	same := progress.Continued("a")
	if len(same.Runs) != 2 || same.RunOf("pre-upgrade", "one").State != Succeeded || !same.IsDone("pre-upgrade") {
		t.Errorf("with the same annotation: %+v", same)
	}
	if got := progress.Achieved(); got != 2 {
		t.Errorf("a phase and a hook count as %d", got)
	}
	progress.Note(HookRun{Event: "post-upgrade", Hook: "two", State: Running})
	if anew := progress.Continued("b"); len(anew.Runs) != 1 || anew.Runs[0].State != Running || anew.IsDone("pre-upgrade") || !anew.Untouched {
		t.Errorf("with another: %+v", anew)
	}
}

func TestPlanWithAnUnfinishedRevision(t *testing.T) {
	for name, c := range map[string]struct {
		unfinished Revision
		values     string
		want       Step
		repair     bool
	}{
		"it is taken up again":                {Revision{Owned: true}, "new", Upgrade, false},
		"an untouched one stops no repair":    {Revision{Owned: true, Untouched: true}, "new", Upgrade, true},
		"unless its hooks are under way":      {Revision{Owned: true, Untouched: true, Pending: true}, "new", Upgrade, false},
		"it is cleared once it is not wanted": {Revision{Owned: true, Untouched: true}, "old", Rollback, true},
		"a rollback is finished first":        {Revision{Owned: true, RollingBack: true}, "new", Rollback, false},
	} {
		deployed := Revision{Number: 1, Sealed: true, Owned: true, SameChart: true, Values: "old", Inputs: &Inputs{Data: &Data{}}}
		history := &History{Deployed: &deployed, Unfinished: []Revision{c.unfinished}}
		if d := Plan(Target{Values: c.values}, history, nil, time.Unix(1000, 0)); d.Step != c.want || d.Repair != c.repair {
			t.Errorf("%s: got %s, and repair %t", name, d.Step, d.Repair)
		}
	}
}
