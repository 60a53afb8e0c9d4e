package policy

import (
	"testing"
	"time"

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
