package policy

import (
	"errors"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/skeg-operator/skeg/internal/config"
	"github.com/skeg-operator/skeg/internal/engine"
	"github.com/skeg-operator/skeg/internal/status"
)

func TestTimedReconcilesComeInBunchesAndNeverLate(t *testing.T) {
	noon := time.Date(2027, 1, 1, 12, 0, 0, 0, time.UTC)
	for name, c := range map[string]struct {
		settings  Settings
		now, want time.Duration
	}{
		"on the beat":              {Settings{Period: time.Minute}, 0, time.Minute},
		"one that began late":      {Settings{Period: time.Minute}, 2900 * time.Millisecond, time.Minute},
		"the next bunch":           {Settings{Period: time.Minute}, 3100 * time.Millisecond, 63 * time.Second},
		"the shortest period":      {Settings{Period: minPeriod}, 70 * time.Millisecond, 1050 * time.Millisecond},
		"a pause that ends sooner": {Settings{Period: time.Minute, Pause: &status.Pause{Until: noon.Add(time.Second)}}, 0, time.Second},
		"a pause with no end":      {Settings{Period: time.Minute, Pause: &status.Pause{}}, time.Second, time.Minute},
	} {
		if got := c.settings.NextReconcile(noon.Add(c.now)).Sub(noon); got != c.want {
			t.Errorf("%s: the next reconcile is at %v, want %v", name, got, c.want)
		}
	}
}

func TestSettings(t *testing.T) {
	kind := schema.GroupVersionKind{Kind: "Shop"}
	options := &engine.Options{
		MaxMode:         config.Correct,
		ReconcilePeriod: time.Minute,
		Kinds:           map[schema.GroupVersionKind]engine.Hybrid{kind: {PauseAnnotation: "example.com/paused"}},
	}
	type summary struct {
		pausedBy string
		ceiling  config.Mode
		period   time.Duration
		fault    bool
	}
	for _, c := range []struct {
		annotation, value string
		want              summary
	}{
		{"example.com/note", "x", summary{"", config.Correct, time.Minute, false}},
		{config.ModeAnnotation, "warn", summary{"", config.Warn, time.Minute, false}},
		{config.PausedAnnotation, "true", summary{config.PausedAnnotation, config.Warn, time.Minute, false}},
		{"example.com/paused", "true", summary{"example.com/paused", config.Warn, time.Minute, false}},
		{PeriodAnnotation, "5m", summary{"", config.Correct, 5 * time.Minute, false}},
		{PeriodAnnotation, "1ms", summary{"", config.Correct, minPeriod, false}},
		{PeriodAnnotation, "0s", summary{"", config.Correct, untimedPeriod, false}},
		{PeriodAnnotation, "soon", summary{"", config.Correct, time.Minute, true}},
	} {
		s := settingsOf(map[string]string{c.annotation: c.value}, &config.Watch{GVK: kind}, options, nil, time.Time{})
		got := summary{ceiling: s.Ceiling, period: s.Period, fault: s.Err != nil}
		if s.Pause != nil {
			got.pausedBy = s.Pause.Annotation
		}
		if got != c.want {
			t.Errorf("%s: %s gives %+v", c.annotation, c.value, got)
		}
	}
	if s := settingsOf(nil, &config.Watch{GVK: kind}, options, errors.New("no policy"), time.Time{}); s.Pause == nil || s.Ceiling != config.Warn {
		t.Errorf("with no policy to go by, the settings are %+v", s)
	}
}
