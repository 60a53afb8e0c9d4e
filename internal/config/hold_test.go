package config

import (
	"strings"
	"testing"
	"time"
)

func TestHoldOf(t *testing.T) {
	now := time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)
	for name, c := range map[string]struct {
		live, rendered string
		maxHold, lasts time.Duration
		// says is part of the correction or the refusal.
		says string
	}{
		"none":                 {maxHold: time.Hour},
		"within the limit":     {live: "2030-01-01T12:30:00Z", maxHold: time.Hour, lasts: 30 * time.Minute},
		"at the limit":         {live: "2030-01-01T15:00:00+02:00", maxHold: time.Hour, lasts: time.Hour},
		"past the limit":       {live: "2031-01-01T00:00:00Z", maxHold: time.Hour, lasts: time.Hour, says: "shortened"},
		"no time":              {live: "tomorrow", maxHold: time.Hour, lasts: time.Hour, says: `"tomorrow"`},
		"ended":                {live: "2030-01-01T12:00:00Z", maxHold: time.Hour},
		"not allowed":          {live: "2030-01-01T12:30:00Z", says: "drift.maxHold"},
		"no time, not allowed": {live: "tomorrow", says: "drift.maxHold"},
		"from the chart":       {live: "2030-01-01T12:30:00Z", rendered: "2031-01-01T00:00:00Z", maxHold: time.Hour, says: "the chart"},
	} {
		hold := HoldOf(map[string]string{HoldUntilAnnotation: c.live}, map[string]string{HoldUntilAnnotation: c.rendered}, c.maxHold, now)
		said := hold.Corrected + hold.Refused
		if max(hold.Until.Sub(now), 0) != c.lasts || !strings.Contains(said, c.says) || (said == "") != (c.says == "") {
			t.Errorf("%s: got %+v", name, hold)
		}
	}
}

func TestMisplacedOnObject(t *testing.T) {
	for name, advice := range map[string]string{
		PausedAnnotation: "on the custom resource", ModeAnnotation: "on the custom resource", IgnoreAnnotation: "chart's templates",
		"skeg.dev/hold": "did you mean", "skeg.dev/hlod-until": "did you mean",
		HoldUntilAnnotation: "", HoldReasonAnnotation: "", "skeg.dev/adopted": "", StrategyAnnotation: "",
	} {
		got := strings.Join(MisplacedOnObject(map[string]string{name: "x"}, map[string]string{StrategyAnnotation: "y"}), "")
		if !strings.Contains(got, advice) || (got == "") != (advice == "") {
			t.Errorf("%s: got %q", name, got)
		}
	}
}
