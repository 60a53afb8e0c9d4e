package controller

import (
	"testing"
	"time"

	"github.com/skeg-operator/skeg/internal/status"
)

func TestTimedPassesComeInBunchesAndNeverLate(t *testing.T) {
	noon := time.Date(2027, 1, 1, 12, 0, 0, 0, time.UTC)
	for name, c := range map[string]struct {
		settings  settings
		now, want time.Duration
	}{
		"on the beat":              {settings{period: time.Minute}, 0, time.Minute},
		"a pass that began late":   {settings{period: time.Minute}, 2900 * time.Millisecond, time.Minute},
		"the next bunch":           {settings{period: time.Minute}, 3100 * time.Millisecond, 63 * time.Second},
		"the shortest period":      {settings{period: minPeriod}, 70 * time.Millisecond, 1050 * time.Millisecond},
		"a pause that ends sooner": {settings{period: time.Minute, pause: &status.Pause{Until: noon.Add(time.Second)}}, 0, time.Second},
		"a pause with no end":      {settings{period: time.Minute, pause: &status.Pause{}}, time.Second, time.Minute},
	} {
		if got := c.settings.nextPass(noon.Add(c.now)).Sub(noon); got != c.want {
			t.Errorf("%s: the next pass is at %v, want %v", name, got, c.want)
		}
	}
}
