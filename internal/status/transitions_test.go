package status

import (
	"slices"
	"testing"
	"time"

	"github.com/skeg-operator/skeg/internal/history"
	"github.com/skeg-operator/skeg/internal/object"
)

func TestTransitions(t *testing.T) {
	known := Status{Operator: &Operator{}}
	with := func(change func(*Status)) Status {
		s := known
		change(&s)
		return s
	}
	heldUntil := func(hour int) Status {
		return with(func(s *Status) {
			s.Held = []Held{{Reference: object.Reference{Kind: "ConfigMap", Name: "a"}, Until: time.Date(2030, 1, 1, hour, 0, 0, 0, time.UTC)}}
		})
	}
	isPaused := with(func(s *Status) { s.Conditions = []Condition{{Type: paused, Message: "by hand"}} })
	warns := with(func(s *Status) { s.DriftMode = "warn" })
	for name, c := range map[string]struct {
		before, after Status
		want          []history.Cause
	}{
		"no change":           {heldUntil(1), heldUntil(1), nil},
		"a pause":             {known, isPaused, []history.Cause{history.Paused}},
		"created paused":      {Status{}, isPaused, []history.Cause{history.Paused}},
		"its end":             {isPaused, known, []history.Cause{history.Resumed}},
		"a lower mode":        {known, warns, []history.Cause{history.ModeChanged}},
		"a higher mode":       {warns, known, []history.Cause{history.ModeChanged}},
		"a first mode":        {Status{}, warns, nil},
		"a hold":              {known, heldUntil(1), []history.Cause{history.Held}},
		"a hold is renewed":   {heldUntil(1), heldUntil(2), []history.Cause{history.Held}},
		"the end of the hold": {heldUntil(1), known, []history.Cause{history.HoldEnded}},
	} {
		var got []history.Cause
		for _, entry := range Transitions(c.before, c.after) {
			got = append(got, entry.Cause)
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}
