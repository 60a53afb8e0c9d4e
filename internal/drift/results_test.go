package drift

import (
	"testing"
	"time"

	"github.com/skeg-operator/skeg/internal/config"
	"github.com/skeg-operator/skeg/internal/object"
)

var start = time.Unix(1e9, 0)

func TestFight(t *testing.T) {
	for _, c := range []struct {
		name        string
		repairs     int
		every, wait time.Duration
	}{
		{"five repairs", 5, time.Second, 0},
		{"six repairs", 6, time.Second, 15 * time.Second},
		{"seven repairs", 7, time.Second, 30 * time.Second},
		{"many repairs", 20, time.Second, 5 * time.Minute},
		{"many slow repairs", 20, 13 * time.Second, 0},
	} {
		var fight contest
		now := start
		for range c.repairs {
			now = now.Add(c.every)
			fight.repaired(Finding{}, now)
		}
		if c.wait > 0 {
			if got := fight.inSync(now.Add(c.wait - 1)); got == nil || got.Reason != Contested {
				t.Errorf("%s: just before the wait ends, the finding is %v", c.name, got)
			}
		}
		if got := fight.inSync(now.Add(c.wait)); got != nil || fight.rounds != 0 {
			t.Errorf("%s: after the wait, the finding is %v, in round %d", c.name, got, fight.rounds)
		}
	}
}

func TestSettle(t *testing.T) {
	drifted := &Finding{Reason: DriftDetected, Paths: []string{"/a"}}
	later := start.Add(time.Minute)
	const minute = time.Minute
	for _, c := range []struct {
		name            string
		before          checkResults
		finding         *Finding
		soonest, latest time.Duration
		isNew           bool
	}{
		{"in sync", checkResults{}, nil, 25 * minute, 35 * minute, false},
		{"in sync before it is due", checkResults{due: later}, nil, minute, minute, false},
		{"in sync after a failure", checkResults{due: later, failures: 2}, nil, 25 * minute, 35 * minute, false},
		{"a memo waits", checkResults{memoAfter: later}, nil, minute, minute, false},
		{"the first failure", checkResults{}, &Finding{Reason: CheckFailed}, time.Second, time.Second, true},
		{"the third failure", checkResults{failures: 2}, &Finding{Reason: RepairFailed}, 4 * time.Second, 4 * time.Second, true},
		{"many failures", checkResults{failures: 50}, &Finding{Reason: StrategyUnavailable}, minute, minute, true},
		{"a fight", checkResults{contest: contest{until: later}}, &Finding{Reason: Contested}, minute, minute, true},
		{"the same drift", checkResults{finding: drifted}, drifted, 25 * minute, 35 * minute, false},
		{"other drift", checkResults{finding: drifted}, &Finding{Reason: DriftDetected}, 25 * minute, 35 * minute, true},
	} {
		results := c.before
		isNew := results.settle(state{}, c.finding, start)
		if wait := results.due.Sub(start); wait < c.soonest || wait > c.latest || isNew != c.isNew {
			t.Errorf("%s: due in %s, and new is %t", c.name, wait, isNew)
		}
	}
}

func TestIsHousekeeping(t *testing.T) {
	helm := Finding{Paths: []string{"/metadata/annotations/meta.helm.sh~1release-name"}}
	spec := Finding{Paths: []string{"/spec/replicas"}}
	upgraded := checkResults{upgraded: true}
	for _, c := range []struct {
		name    string
		results checkResults
		finding Finding
		want    bool
	}{
		{"after an upgrade", upgraded, spec, true},
		{"someone's edit after an upgrade", upgraded, Finding{Managers: []string{"kubectl"}}, false},
		{"a deletion after an upgrade", upgraded, Finding{Missing: true}, false},
		{"Helm's annotations at the first check", checkResults{}, helm, true},
		{"Helm's annotations later", checkResults{seen: state{digest: 2}}, helm, false},
		{"the spec at the first check", checkResults{}, spec, false},
	} {
		if got := c.results.isHousekeeping(c.finding); got != c.want {
			t.Errorf("%s: got %t", c.name, got)
		}
	}
}

func TestModeOf(t *testing.T) {
	nothingTrusted := Limits{Ceiling: config.Correct, Trusted: map[object.Key]bool{}}
	for _, c := range []struct {
		limits    Limits
		own, want config.Mode
	}{
		{Limits{Ceiling: config.Correct}, config.Correct, config.Correct},
		{Limits{Ceiling: config.Warn}, config.Correct, config.Warn},
		{nothingTrusted, config.Correct, config.Warn},
		{nothingTrusted, config.Disabled, config.Disabled},
	} {
		if got := c.limits.modeOf(&Desired{policy: config.Policy{Mode: c.own}}); got != c.want {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}
