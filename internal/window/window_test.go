package window

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/skeg-operator/skeg/test/property"
)

func TestClosedUntil(t *testing.T) {
	const berlin = "Europe/Berlin"
	// Berlin's clocks go from 02:00 to 03:00 on 31 March 2030, and from 03:00 to 02:00 on 27 October.
	for name, c := range map[string]struct {
		cron      string
		duration  time.Duration
		zone      string
		now, want string
	}{
		"before it opens":                  {"0 2 * * SAT", time.Hour, "", "2030-01-01 12:00", "2030-01-05 02:00"},
		"as it opens":                      {"0 2 * * SAT", time.Hour, "", "2030-01-05 02:00", ""},
		"as it closes":                     {"0 2 * * SAT", time.Hour, "", "2030-01-05 03:00", "2030-01-12 02:00"},
		"over midnight":                    {"0 22 * * FRI", 8 * time.Hour, "", "2030-01-05 05:59", ""},
		"either day, as in a CronJob":      {"0 0 15 * FRI", time.Hour, "", "2030-01-01 12:00", "2030-01-04 00:00"},
		"in winter":                        {"0 4 * * *", time.Hour, berlin, "2030-03-29 12:00", "2030-03-30 03:00"},
		"in summer":                        {"0 4 * * *", time.Hour, berlin, "2030-03-30 12:00", "2030-03-31 02:00"},
		"a start that the clocks skip":     {"30 2 * * *", time.Hour, berlin, "2030-03-30 12:00", "2030-03-31 01:30"},
		"which is open afterwards":         {"30 2 * * *", time.Hour, berlin, "2030-03-31 02:00", ""},
		"a start that the clocks repeat":   {"30 2 * * *", time.Minute, berlin, "2030-10-26 12:00", "2030-10-27 00:30"},
		"its length is not the clock face": {"0 1 * * *", 3 * time.Hour, berlin, "2030-10-27 02:00", "2030-10-28 00:00"},
	} {
		w, err := New(c.cron, c.duration, c.zone)
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		// An empty text gives the zero time.
		now, _ := time.Parse("2006-01-02 15:04", c.now)
		want, _ := time.Parse("2006-01-02 15:04", c.want)
		if got := ClosedUntil([]Window{w}, now); !got.Equal(want) {
			t.Errorf("%s: got %s", name, got.UTC())
		}
	}
}

func TestMistakes(t *testing.T) {
	for want, c := range map[string]struct{ cron, zone string }{
		"unknown timeZone": {"0 2 * * *", "Berlin"},
		"is no schedule":   {"0 0 2 * * *", ""},
		"no day":           {"0 2 30 2 *", ""},
		"as timeZone":      {"TZ=UTC 0 2 * * *", ""},
	} {
		if _, err := New(c.cron, time.Hour, c.zone); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestADailyWindowIsOpenAtTheTimeThatItNames(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		cron := fmt.Sprintf("%d %d * * *", rapid.IntRange(0, 59).Draw(t, "minute"), rapid.IntRange(0, 4).Draw(t, "hour"))
		zone := rapid.SampledFrom([]string{"Europe/Berlin", "Europe/London", "Asia/Kathmandu"}).Draw(t, "zone")
		w, err := New(cron, time.Minute, zone)
		if err != nil {
			t.Fatal(err)
		}
		change := rapid.SampledFrom([]time.Time{time.Date(2030, 3, 31, 0, 0, 0, 0, time.UTC), time.Date(2030, 10, 27, 0, 0, 0, 0, time.UTC)}).Draw(t, "change")
		now := change.Add(time.Duration(rapid.IntRange(-30*60, 6*60).Draw(t, "minutes")) * time.Minute)
		until := ClosedUntil([]Window{w}, now)
		if !until.IsZero() && (!until.After(now) || until.Sub(now) > 25*time.Hour || !ClosedUntil([]Window{w}, until).IsZero()) {
			t.Fatalf("at %s it is closed until %s, and then until %s", now, until, ClosedUntil([]Window{w}, until))
		}
	})
}
