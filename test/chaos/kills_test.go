package chaos

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/skeg-operator/skeg/test/harness"
)

// A tripwire holds up one of the operator's requests, so that whatever is done to the operator next finds it amid work.
type tripwire struct {
	proxy *proxy
	// ahead is the number of requests to go. Unless reads count, only writes do.
	ahead      atomic.Int64
	readsCount bool
	// takesEffect is set if the request gets to the server, and only its answer is lost.
	takesEffect bool

	tripped, released chan struct{}
	// busyUntil is when the operator will seem to have run out of work, unless it makes another request.
	busyUntil atomic.Pointer[time.Time]
}

func (w *tripwire) spoil(r *http.Request) http.HandlerFunc {
	if strings.Contains(r.URL.Path, "/leases") || strings.Contains(r.URL.Path, "/events") {
		return nil
	}
	w.busyUntil.Store(new(time.Now().Add(100 * time.Millisecond)))
	isWrite := r.Method != http.MethodGet && !r.URL.Query().Has("dryRun")
	if !isWrite && !w.readsCount || w.ahead.Add(-1) != 0 {
		return nil
	}
	return func(_ http.ResponseWriter, r *http.Request) {
		if w.takesEffect {
			w.proxy.forward.ServeHTTP(httptest.NewRecorder(), r)
		}
		close(w.tripped)
		<-w.released
		panic(http.ErrAbortHandler)
	}
}

// writesPerLife is the most writes that the operator gets to make between two kills. An upgrade takes about 15.
const writesPerLife = 50

// amidWork keeps the operator busy until it makes a write that is drawn by lot, or sometimes one of its first reads, and then strikes.
func (w *world) amidWork(t *testing.T, strike func()) {
	wire := &tripwire{
		proxy: w.proxy, readsCount: w.random.IntN(10) == 0, takesEffect: w.random.IntN(2) == 0,
		tripped: make(chan struct{}), released: make(chan struct{}),
	}
	wire.ahead.Store(1 + w.random.Int64N(writesPerLife))
	// It may be starting.
	wire.busyUntil.Store(new(time.Now().Add(time.Second)))
	w.proxy.spoil.Store(new(wire.spoil))
	defer w.proxy.spoil.Store(nil)
	defer close(wire.released)
	w.fleet.change(t)
	for deadline := time.Now().Add(harness.Patience); time.Now().Before(deadline); {
		select {
		case <-wire.tripped:
			strike()
			return
		case <-w.operator.Done():
			t.Fatalf("the operator has exited with status %d", w.operator.ExitCode())
		case <-time.After(80 * time.Millisecond):
		}
		w.fleet.runPods(t, 2)
		if time.Now().After(*wire.busyUntil.Load()) {
			w.fleet.change(t)
		}
	}
	t.Fatal("the operator has stopped writing, whatever its users do")
}

// kill kills the operator amid work, and sees that nothing of it is left.
func (w *world) kill(t *testing.T) {
	w.amidWork(t, func() {
		children := w.operator.Children(t)
		w.operator.Kill()
		expectNothingLeft(t, w.operator, children)
	})
	w.witness.seeDeath(t, w.operator)
	w.witness.note("the operator is killed")
	w.tally[killed]++
	w.tally.count("kills with a revision unfinished", w.witness.isUnfinished())
	w.tally.count("kills amid a migration", w.witness.isMigrating())
	w.tally.count("kills with a rollout in flight or halted", len(w.witness.past.trying) > 0)
}

// killAndRestart does so a number of times. Now and then the operator comes back with a new chart, which may be a bad one.
func (w *world) killAndRestart(t *testing.T, times int) {
	for i := range times {
		w.kill(t)
		switch isLast := i == times-1; {
		case w.chart.flaw != "" && (isLast || w.random.IntN(6) == 0):
			w.ship(t, "")
		case !isLast && w.random.IntN(15) == 0:
			w.ship(t, sometimes(w.random, 2, flaws...))
		}
		w.operator.Launch(t)
	}
}

// ship gives the operator the next chart, from its next start on.
func (w *world) ship(t *testing.T, flaw string) {
	w.chart = chart{number: w.chart.number + 1, flaw: flaw}
	w.operator.Watches = w.chart.watches(t, w.cluster) + w.chart.vaultWatch(t, w.cluster)
	w.witness.see(t, offer{chart: w.chart.number, flawed: flaw != ""})
	w.tally["charts shipped"]++
	w.tally.count("charts with a flaw", flaw != "")
}
