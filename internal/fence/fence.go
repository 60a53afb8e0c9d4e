// Package fence holds the writes of a leader that was frozen, and so may have lost its lease.
package fence

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/go-logr/logr"
)

const (
	heartbeat = time.Second
	// A process that has missed its heartbeat for frozenAfter was frozen. With controller-runtime's
	// settings, that is the least by which a lease outlasts its holder's attempts to renew it.
	frozenAfter = 5 * time.Second
	// Writes are then held for as long as the freeze lasted, within these bounds. The lower one is
	// more than controller-runtime takes to find that its lease is lost. A manager with a longer lease
	// takes longer, but it can only have lost that lease in a longer freeze.
	minHold, maxHold = 15 * time.Second, 3 * time.Minute
)

var errFenced = errors.New("the operator stopped while it could not be sure that it still leads")

// Fence keeps an operator that may have lost its lease from writing.
//
// A leader that is frozen, and resumes after another has taken over, goes on for ten seconds
// before its leader election notices. A manager does not show its lease, so the fence goes by
// the freeze itself: it holds writes until the lease has been renewed or the manager has stopped.
// A nil Fence holds nothing.
type Fence struct {
	log logr.Logger
	now func() time.Time

	mu        sync.Mutex
	lastBeat  time.Time
	heldUntil time.Time
	stopped   <-chan struct{}
}

// New returns a fence that is open until it runs.
func New(log logr.Logger) *Fence {
	return &Fence{log: log, now: time.Now}
}

// Start looks out for freezes until leading ends.
func (f *Fence) Start(leading context.Context) {
	f.mu.Lock()
	f.stopped, f.lastBeat = leading.Done(), f.now()
	f.mu.Unlock()
	go func() {
		ticker := time.NewTicker(heartbeat)
		defer ticker.Stop()
		for leading.Err() == nil {
			<-ticker.C
			f.beat()
		}
	}()
}

// beat returns for how long writes are still held.
func (f *Fence) beat() (time.Duration, <-chan struct{}) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.stopped == nil {
		return 0, nil
	}
	now := f.now()
	// Go's monotonic clock stands still while a machine is suspended, and its wall clock does not.
	gap := max(now.Sub(f.lastBeat), now.Round(0).Sub(f.lastBeat.Round(0)))
	f.lastBeat = now
	if until := now.Add(min(max(gap, minHold), maxHold)); gap > frozenAfter && until.After(f.heldUntil) {
		f.heldUntil = until
		f.log.Info("The process was frozen; holding writes in case another leads by now", "frozen", gap.String(), "until", until)
	}
	return f.heldUntil.Sub(now), f.stopped
}

// Await returns nil once it is safe to write.
func (f *Fence) Await(ctx context.Context) error {
	if f == nil {
		return nil
	}
	for {
		hold, stopped := f.beat()
		if hold <= 0 {
			return nil
		}
		select {
		case <-time.After(min(hold, heartbeat)):
		case <-stopped:
			return errFenced
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
