package rollout

import (
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/skeg-operator/skeg/internal/config"
	"github.com/skeg-operator/skeg/test/property"
)

var (
	waiting, busy, settled = Member{State: Waiting}, Member{State: Busy}, Member{State: Settled}
	inFlight, unhealthy    = Member{State: InFlight}, Member{State: Unhealthy}
	failed, retrying       = Member{State: Settled, Failed: true}, Member{State: Retrying, Failed: true}
)

func canary(m Member) Member {
	m.First = true
	return m
}

// fleetOf names the members a, b, c and so on.
func fleetOf(members ...Member) *Fleet {
	var f Fleet
	for i, m := range members {
		f.Set(string(rune('a'+i)), m)
	}
	return &f
}

func TestWhoIsInvited(t *testing.T) {
	one, two := config.Rollout{MaxConcurrent: 1, MaxFailures: 1}, config.Rollout{MaxConcurrent: 2, MaxFailures: 1}
	for name, c := range map[string]struct {
		pace  config.Rollout
		fleet *Fleet
		want  []string
	}{
		"in the order of their names":       {two, fleetOf(waiting, waiting, waiting), []string{"a", "b"}},
		"as slots are free":                 {two, fleetOf(inFlight, waiting, waiting), []string{"b"}},
		"a share is rounded down":           {config.Rollout{MaxConcurrent: 70, IsShare: true, MaxFailures: 1}, fleetOf(waiting, waiting, waiting, settled), []string{"a", "b"}},
		"but not to nothing":                {config.Rollout{MaxConcurrent: 1, IsShare: true, MaxFailures: 1}, fleetOf(waiting, waiting), []string{"a"}},
		"canaries alone at first":           {two, fleetOf(waiting, canary(waiting)), []string{"b"}},
		"a canary has to finish":            {two, fleetOf(waiting, canary(inFlight)), nil},
		"a busy canary is waited for":       {two, fleetOf(waiting, canary(busy)), nil},
		"an unhealthy canary is not":        {two, fleetOf(waiting, canary(unhealthy), canary(settled)), []string{"a"}},
		"the unhealthy wait for the others": {two, fleetOf(unhealthy, inFlight), nil},
		"and then need a slot too":          {one, fleetOf(unhealthy, unhealthy, settled), []string{"a"}},
		"but do not wait for each other":    {two, fleetOf(Member{State: InFlight, WasUnhealthy: true}, unhealthy, unhealthy), []string{"b"}},
		"one not looked at is waited for":   {two, fleetOf(Member{State: Unseen}, waiting), nil},
		"one that is busy is not":           {two, fleetOf(busy, waiting), []string{"b"}},
		"a halt":                            {two, fleetOf(failed, waiting, unhealthy), nil},
		"a failure within the limit":        {config.Rollout{MaxConcurrent: 1, MaxFailures: 2}, fleetOf(canary(failed), waiting), []string{"b"}},
		"a retry during a halt":             {two, fleetOf(waiting, retrying), []string{"b"}},
		"a retry needs a slot":              {one, fleetOf(inFlight, retrying), nil},
		"a pause":                           {config.Rollout{MaxConcurrent: 1, MaxFailures: 2, Paused: true}, fleetOf(waiting, retrying), nil},
	} {
		if got := c.fleet.Invite(&c.pace); !slices.Equal(got, c.want) {
			t.Errorf("%s: %q are invited, want %q", name, got, c.want)
		}
		if again := c.fleet.Invite(&c.pace); again != nil {
			t.Errorf("%s: %q are invited with no change", name, again)
		}
	}
}

func TestWhenARecipeIsProven(t *testing.T) {
	arrived := Member{State: Settled, Arrived: true}
	for f, want := range map[*Fleet]bool{
		fleetOf(): true, fleetOf(arrived, settled, unhealthy): true, fleetOf(arrived, waiting): false, fleetOf(settled, unhealthy): false, fleetOf(arrived, failed): false,
	} {
		if f.Proven(&config.Rollout{MaxFailures: 2}) != want {
			t.Errorf("%+v: want %t", f.members, want)
		}
	}
}

func TestWhoseFailureCounts(t *testing.T) {
	arrived := Member{State: Settled, Arrived: true}
	for f, want := range map[*Fleet]bool{
		fleetOf(unhealthy, settled): true,
		fleetOf(unhealthy, arrived): false,
		fleetOf(unhealthy, failed):  false,
		fleetOf(unhealthy, Member{State: Settled, Arrived: true, WasUnhealthy: true}): true,
	} {
		slot := Slot{}.Admitted("new", unhealthy, f.NoneWasHealthy())
		slot.Failed = true
		if retry := slot.Admitted("new", retrying, !want); slot.CountsAsFailure() != want || retry.CountsAsFailure() != want {
			t.Errorf("%+v: want %t", f.members, want)
		}
	}
}

func TestAnInvitationLapsesWithAHalt(t *testing.T) {
	f, pace := fleetOf(inFlight, waiting), &config.Rollout{MaxConcurrent: 2, MaxFailures: 1}
	f.Invite(pace)
	f.Set("a", failed)
	if f.Take("b", waiting, pace) {
		t.Error("a release went ahead after the halt")
	}
}

// Whatever happens between an invitation and its taking up, nobody starts before it may.
func TestNobodyStartsBeforeItMay(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		pace := &config.Rollout{MaxConcurrent: rapid.IntRange(1, 3).Draw(t, "slots"), MaxFailures: rapid.IntRange(1, 2).Draw(t, "limit")}
		names := rapid.SampledFrom([]string{"a", "b", "c", "d", "e", "f"})
		members := rapid.SampledFrom([]Member{waiting, waiting, canary(waiting), busy, canary(busy), settled, unhealthy, failed, retrying})
		var f Fleet
		count := func(is func(Member) bool) (number int) {
			for _, m := range f.members {
				if is(m) {
					number++
				}
			}
			return number
		}
		t.Repeat(map[string]func(*rapid.T){
			"change": func(t *rapid.T) { f.Set(names.Draw(t, "name"), members.Draw(t, "member")) },
			"remove": func(t *rapid.T) { f.Remove(names.Draw(t, "name")) },
			"invite": func(*rapid.T) { f.Invite(pace) },
			"take": func(t *rapid.T) {
				name := names.Draw(t, "name")
				m, _ := f.Member(name)
				halted := count(func(m Member) bool { return m.Failed }) >= pace.MaxFailures
				canaries := count(func(m Member) bool { return m.First && m.State != Settled })
				if f.Take(name, m, pace) && m.State != Retrying && (halted || !m.First && canaries > 0) {
					t.Fatalf("%s started in %+v", name, f.members)
				}
			},
			"": func(t *rapid.T) {
				if count(func(m Member) bool { return m.State == InFlight }) > pace.MaxConcurrent {
					t.Fatalf("too many are in flight: %+v", f.members)
				}
			},
		})

		// No slot has leaked, so a fresh start gets everyone through.
		for name := range f.members {
			f.Set(name, waiting)
		}
		if rollOut(&f, pace); !f.Finished(pace) {
			t.Fatalf("the rollout is stuck: %+v", f)
		}
	})
}

func rollOut(f *Fleet, pace *config.Rollout) {
	for next := f.Invite(pace); len(next) > 0; next = append(next[1:], f.Invite(pace)...) {
		if f.Take(next[0], waiting, pace) {
			f.Set(next[0], settled)
		}
	}
}

func BenchmarkARollout(b *testing.B) {
	for _, size := range []int{100, 1000, 10_000} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			for b.Loop() {
				var f Fleet
				for i := range size {
					f.Set(fmt.Sprintf("shop%05d", i), waiting)
				}
				rollOut(&f, &config.Rollout{MaxConcurrent: 10, IsShare: true, MaxFailures: 1})
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*size), "ns/release")
		})
	}
}
