package config

import (
	"strings"
	"testing"
	"time"
)

func TestWhatAResourcesAnnotationsMayDo(t *testing.T) {
	type notes = map[string]string
	const earlier, later = "2030-01-01T11:00:00Z", "2030-01-01T14:00:00+01:00"
	now := time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)
	for _, c := range []struct {
		annotations     notes
		locked          bool
		mode            Mode
		wait            time.Duration
		pin, idle, fail string
	}{
		{annotations: notes{PausedUntilAnnotation: later}, mode: Warn, wait: time.Hour},
		{annotations: notes{PausedUntilAnnotation: earlier}, mode: Correct},
		{annotations: notes{PausedUntilAnnotation: later, PausedAnnotation: "true"}, mode: Warn},
		{annotations: notes{PausedUntilAnnotation: "tomorrow"}, mode: Warn, fail: "a pause with no end"},
		{annotations: notes{PinAnnotation: " 1.0.0"}, mode: Correct, pin: "1.0.0"},
		{annotations: notes{PinAnnotation: "1.0.0"}, locked: true, mode: Correct, idle: "skeg.dev/pin has no effect, because the drift policy is locked"},
		{annotations: notes{PausedUntilAnnotation: later}, locked: true, mode: Correct, idle: "paused-until"},
		{annotations: notes{ModeAnnotation: "disabled"}, locked: true, mode: Correct, idle: "locked"},
		{annotations: notes{"skeg.dev/pasued": "true"}, mode: Correct, idle: `did you mean "paused"?`},
		{annotations: notes{"skeg.dev/strategy": "semantic"}, mode: Correct, idle: "for the objects in a chart's templates"},
	} {
		got, err := (&Watch{Locked: c.locked}).CeilingOf(c.annotations, now)
		idle := strings.Join(got.Idle, "\n")
		if got.Mode != c.mode || got.Pin != c.pin || max(got.Until.Sub(now), 0) != c.wait || !strings.Contains(idle, c.idle) || (idle == "") != (c.idle == "") {
			t.Errorf("%+v: got %+v", c, got)
		}
		if (err == nil) != (c.fail == "") || err != nil && !strings.Contains(err.Error(), c.fail) {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}
