package controller

import (
	"testing"
	"time"
)

func TestWhenTheLatestStampIsKnown(t *testing.T) {
	afterJob := stamps{trail: []string{"1", "1,2", "3"}}
	for name, c := range map[string]struct {
		known         stamps
		watched, want string
		isKnown       bool
	}{
		"for a new resource":               {stamps{}, "", "", false},
		"after a restart":                  {stamps{isInherited: true}, "7", "7", true},
		"with the watch before a job":      {afterJob, "1", "3", true},
		"with the watch amid a job":        {afterJob, "1,2", "3", true},
		"with the watch after a job":       {afterJob, "3", "3", true},
		"after another's write":            {afterJob, "3,4", "", false},
		"after another's deletion":         {afterJob, "", "", false},
		"after a write that had no answer": {stamps{}, "1", "", false},
	} {
		if got, isKnown := c.known.latest(c.watched); got != c.want || isKnown != c.isKnown {
			t.Errorf("%s: got %q, %t", name, got, isKnown)
		}
	}
}

func TestHowLongAReadHolds(t *testing.T) {
	readAt := time.Now()
	afterJob := stamps{trail: []string{"0", "1", "1,2", "3"}}
	for name, c := range map[string]struct {
		found string
		// shown is what the watch shows in turn. It showed 1 at the read.
		shown []string
		after time.Duration
		holds bool
	}{
		"the watch has caught up":            {"3", []string{"3"}, time.Hour, true},
		"it has not moved yet":               {"3", []string{"1"}, time.Second, true},
		"it is on its way":                   {"3", []string{"1,2"}, time.Second, true},
		"it is behind for too long":          {"3", []string{"1,2"}, informerLag, false},
		"it has gone back":                   {"3", []string{"0"}, time.Second, false},
		"it has caught up, and gone back":    {"3", []string{"3", "1"}, time.Second, false},
		"it shows another's write":           {"3", []string{"4"}, time.Second, false},
		"the read has found another's write": {"4", []string{"3"}, time.Second, false},
	} {
		known, holds := afterJob.afterRead(c.found, "1", readAt), false
		for _, watched := range c.shown {
			holds = known.holds(watched, readAt.Add(c.after))
		}
		if holds != c.holds {
			t.Errorf("%s: got %t", name, holds)
		}
	}
}
