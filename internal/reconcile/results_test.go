package reconcile

import (
	"errors"
	"slices"
	"testing"

	"github.com/skeg-operator/skeg/internal/action"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/release"
	"github.com/skeg-operator/skeg/internal/status"
)

func failure(cause release.Cause, blockers ...release.Blocker) action.Result {
	return action.Result{Err: errors.New("it failed"), Failure: release.Failure{Cause: cause, Blockers: blockers}}
}

// after returns the results of some actions, each with the inputs of [upToDate].
func after(step release.Step, outcomes ...action.Result) *results {
	r := &results{}
	r.catchUp(upToDate(), status.Status{})
	for _, outcome := range outcomes {
		r.note(actionIDOf(step, upToDate()), outcome, now)
	}
	return r
}

func TestWhichAttemptsStillCount(t *testing.T) {
	for name, c := range map[string]struct {
		changes []change
		want    int
	}{
		"with the same inputs":           {nil, 2},
		"with new values":                {with(newValues), 0},
		"with a source that is missing":  {with(missingSource), 0},
		"with one that cannot be read":   {with(unreadSource), 2},
		"with new values, but no policy": {with(newValues, noPolicy), 2},
	} {
		r := after(release.Upgrade, failure(release.Refused), failure(release.Refused))
		r.catchUp(upToDate(c.changes...), status.Status{})
		if got := r.attempts[release.Upgrade].Count; got != c.want {
			t.Errorf("%s: %d count", name, got)
		}
	}
	if r := after(release.Upgrade, failure(release.Refused), action.Result{}); len(r.attempts) > 0 {
		t.Errorf("after a success there are %v", r.attempts)
	}
}

func TestABlockerThatIsDeletedStaysOneUntilTheUpgradeIsThrough(t *testing.T) {
	first, second := release.Blocker{Ref: settings, UID: "1"}, release.Blocker{Ref: claim, UID: "2"}
	deleted := release.Blocker{Ref: settings}
	for name, c := range map[string]struct {
		next action.Result
		want []release.Blocker
	}{
		"another still blocks":   {failure(release.Invalid, second), []release.Blocker{second, deleted}},
		"the server is down":     {failure(release.Transient), []release.Blocker{first, second}},
		"something else fails":   {failure(release.Refused), nil},
		"the upgrade is through": {action.Result{}, nil},
	} {
		if got := after(release.Upgrade, failure(release.Invalid, first, second), c.next).blockers(); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestHowLongATakeOverHolds(t *testing.T) {
	r := after(release.TakeOver, action.Result{Review: release.Unverified, Trusted: map[object.Key]bool{settings.Key(): true}})
	for name, c := range map[string]struct {
		changes []change
		review  release.Review
		trusted bool
	}{
		"nothing has changed":         {with(unsealed), release.Unverified, true},
		"the values have":             {with(unsealed, newValues), release.Unreviewed, true},
		"the record was written":      {with(unsealed, func(o *observed) { o.records.versions = "8" }), release.Unreviewed, true},
		"its content is another, too": {with(unsealed, func(o *observed) { o.records.versions, o.records.deployed.content = "8", "forged" }), release.Unreviewed, false},
	} {
		got := r.about(upToDate(c.changes...))
		if got.review != c.review || got.trusted == nil || got.trusted[settings.Key()] != c.trusted {
			t.Errorf("%s: got %+v", name, got)
		}
	}
	if got := r.about(upToDate()).trusted; got != nil {
		t.Errorf("of a sealed record, only %v are trusted", got)
	}
}

func TestFailuresAtTheGateAddUpOverSuccessfulWrites(t *testing.T) {
	o, r := upToDate(), after(release.Upgrade)
	for count := 1; count <= 2; count++ {
		r.note(actionIDOf(release.Upgrade, o), action.Result{}, now)
		if !r.noteGateFailure("first", o) || r.noteGateFailure("second", o) {
			t.Fatal("a failure is new exactly once")
		}
		if got := r.attempts[release.Upgrade]; got.Count != count || got.Failure.Message != "second" {
			t.Fatalf("after %d failures there are %+v", count, got)
		}
	}
	r.forgetGateFailure()
	if len(r.attempts) > 0 {
		t.Errorf("after the objects have recovered there are %v", r.attempts)
	}
}
