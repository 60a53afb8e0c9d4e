package kube

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
)

// etcd may be restored from a backup while the operator runs. All that the operator remembers is then wrong, and what a step is
// about to delete may be in use again. One rule deals with that. A restore breaks every watch, so writes are held from the break
// of a guarded watch until its next list. If that list shows that an object has gone back, no write is ever made again, and the
// operator exits. A new process needs no special case.

// Restored returns a channel that gives an error once the cluster is known to have gone back to an earlier state.
func (c *Client) Restored() <-chan error {
	return c.guard.restored
}

// restoreGuard holds writes while a guarded watch is broken.
type restoreGuard struct {
	restored chan error

	mu sync.Mutex
	// broken are the watches that hold writes. Open is closed while there are none.
	broken map[*watchGuard]bool
	open   chan struct{}
	cause  error
}

func newRestoreGuard() *restoreGuard {
	g := &restoreGuard{restored: make(chan error, 1), broken: map[*watchGuard]bool{}, open: make(chan struct{})}
	close(g.open)
	return g
}

// await returns nil once it is safe to write.
func (g *restoreGuard) await(ctx context.Context) error {
	g.mu.Lock()
	open := g.open
	g.mu.Unlock()
	select {
	case <-open:
	case <-ctx.Done():
		return ctx.Err()
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.cause != nil {
		// To its caller it is an interruption like any other, so nothing is rolled back over it.
		return fmt.Errorf("%w: %w", g.cause, context.Canceled)
	}
	return nil
}

func (g *restoreGuard) isHolding() bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return len(g.broken) > 0 || g.cause != nil
}

func (g *restoreGuard) setHolding(watch *watchGuard, holds bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	wasOpen := len(g.broken) == 0
	if holds {
		g.broken[watch] = true
	} else {
		delete(g.broken, watch)
	}
	switch isOpen := len(g.broken) == 0; {
	case wasOpen && !isOpen:
		g.open = make(chan struct{})
	case !wasOpen && isOpen:
		close(g.open)
	}
}

func (g *restoreGuard) trip(cause error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.cause == nil {
		g.cause = cause
		g.restored <- cause
	}
}

// watchGuard is one guarded watch's part in a [restoreGuard]. A nil watchGuard guards nothing.
type watchGuard struct {
	guard  *restoreGuard
	plural string

	mu   sync.Mutex
	seen collectionState
	// isBroken is set from a break until the next list. RefusedSince is when the server began to refuse that list.
	isBroken     bool
	refusedSince time.Time
	// isClosed is set once the watch is no longer wanted. No list will follow then.
	isClosed bool
}

// refusalGrace is how long a server that is starting may refuse what it is going to allow.
const refusalGrace = 5 * time.Second

// broke holds writes.
func (w *watchGuard) broke() {
	if w == nil {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.isBroken = !w.isClosed
	w.guard.setHolding(w, w.isBroken)
}

// failed takes the error of a request for the collection. A list that the server keeps refusing may never come,
// as when a conversion webhook is down, and must not hold the writes for all other kinds.
func (w *watchGuard) failed(err error) {
	if w == nil {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	switch {
	case !isRefusal(err):
		w.refusedSince = time.Time{}
	case w.refusedSince.IsZero():
		w.refusedSince = time.Now()
	}
	isHopeless := !w.refusedSince.IsZero() && time.Since(w.refusedSince) > refusalGrace
	w.guard.setHolding(w, w.isBroken && !isHopeless)
}

// isRefusal reports whether an error is the answer of a server that is up.
func isRefusal(err error) bool {
	_, answered := errors.AsType[*apierrors.StatusError](err)
	isBusy := apierrors.IsTooManyRequests(err) || apierrors.IsServiceUnavailable(err) || apierrors.IsTimeout(err)
	return answered && !isBusy && !isUnanswered(err)
}

// listed compares a whole list with what the watch has seen, and lets writes go on.
func (w *watchGuard) listed(now collectionState) {
	if w == nil {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if sign := w.seen.wentBack(now); sign != "" {
		w.guard.trip(fmt.Errorf("the cluster has gone back to an earlier state, as after a restore of etcd: among the %s, %s", w.plural, sign))
	}
	w.seen = now
	w.isBroken = false
	w.refusedSince = time.Time{}
	w.guard.setHolding(w, false)
}

// saw takes one event of the watch.
func (w *watchGuard) saw(event watch.EventType, o runtime.Object) {
	if w == nil {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.seen.note(event, o)
}

// close ends the hold of a watch that is no longer wanted.
func (w *watchGuard) close() {
	if w == nil {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.isClosed = true
	w.isBroken = false
	w.guard.setHolding(w, false)
}
