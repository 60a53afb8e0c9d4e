package fence

import (
	"testing"
	"time"

	"github.com/go-logr/logr"
)

func TestAFreezeHoldsWrites(t *testing.T) {
	for frozen, want := range map[time.Duration]time.Duration{2 * time.Second: 0, 6 * time.Second: minHold, time.Minute: time.Minute, time.Hour: maxHold} {
		start := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
		f := &Fence{log: logr.Discard(), now: func() time.Time { return start.Add(frozen) }, lastBeat: start, stopped: make(chan struct{})}
		if hold, _ := f.beat(); max(hold, 0) != want {
			t.Errorf("after a freeze of %s, writes are held for %s, want %s", frozen, hold, want)
		}
	}
}
