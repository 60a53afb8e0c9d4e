// Package window says when a release may get a new recipe. It is pure, and is told the time.
package window

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/skeg-operator/skeg/internal/backoff"

	// An image need not have the zones.
	_ "time/tzdata"

	cron "github.com/netresearch/go-cron"
)

// Window is a time that comes round, in which upgrades may begin.
type Window struct {
	starts   cron.Schedule
	duration time.Duration
	zone     *time.Location
}

// parser reads the five fields of a CronJob's schedule.
var parser = cron.MustNewParser(cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow | cron.DowOrDom)

// New returns the window that opens on a schedule, by the clocks of a time zone. No zone stands for UTC.
// A start that the clocks skip comes as much later as they are put forward.
func New(schedule string, duration time.Duration, zone string) (Window, error) {
	location, err := time.LoadLocation(zone)
	switch {
	case err != nil || zone == "Local":
		return Window{}, fmt.Errorf("unknown timeZone %q; write a name such as Europe/Berlin", zone)
	case duration <= 0:
		return Window{}, errors.New("a window needs a duration, such as 4h")
	case strings.Contains(schedule, "TZ="):
		return Window{}, errors.New("give the time zone as timeZone, and not within cron")
	}
	starts, err := parser.Parse("CRON_TZ=" + location.String() + " " + schedule)
	if err != nil {
		return Window{}, fmt.Errorf("cron %q is no schedule such as \"0 2 * * SAT\": %w", schedule, err)
	}
	// The library looks five years ahead, which has a leap day.
	if starts.Next(time.Unix(0, 0)).IsZero() {
		return Window{}, fmt.Errorf("cron %q names no day that exists", schedule)
	}
	return Window{starts, duration, location}, nil
}

// ClosedUntil returns when the first of some windows opens. It returns the zero time if one is open now, or if there are none.
func ClosedUntil(windows []Window, now time.Time) time.Time {
	var first time.Time
	for _, w := range windows {
		// Any earlier opening has ended.
		start := w.firstStartAfter(now.Add(-w.duration))
		if !start.After(now) {
			return time.Time{}
		}
		first = backoff.Earliest(first, start)
	}
	return first
}

// maxClockChange is more than any zone's clocks are put forward by.
const maxClockChange = 3 * time.Hour

// firstStartAfter begins its search earlier, since the library makes up for a skipped start only if it comes upon the gap itself.
func (w Window) firstStartAfter(since time.Time) time.Time {
	start := w.starts.Next(since.Add(-maxClockChange).In(w.zone))
	for !start.IsZero() && !start.After(since) {
		start = w.starts.Next(start)
	}
	return start
}
