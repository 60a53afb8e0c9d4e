// Package pool runs tasks in the background, a few at a time. A task that is only waiting, for a hook, a slow webhook
// or a strategy that hangs, gives its permit to the next one through a [Yielder]. So any number may wait, and hold nobody up.
package pool

import (
	"slices"
	"sync"
	"time"
)

// Pool bounds the tasks that are at work. They get their permits in order of arrival.
type Pool struct {
	// running is held for reading by every task.
	running sync.RWMutex

	mu      sync.Mutex
	free    int
	waiting []*Permit
}

// New returns a pool with that many permits.
func New(permits int) *Pool {
	return &Pool{free: permits}
}

// Wait returns when every task has ended.
func (p *Pool) Wait() {
	p.running.Lock()
	defer p.running.Unlock()
}

// Permit is the right to run one task, or a position in the queue for that right.
type Permit struct {
	pool    *Pool
	notify  func()
	granted chan struct{}
	// held and released are guarded by the pool.
	held, released bool
}

// Reserve joins the queue. If no permit is free, notify is called when one is; it must not block.
// Whoever reserves ahead of [Start] can decide on the task's inputs once the permit is granted.
func (p *Pool) Reserve(notify func()) *Permit {
	permit := &Permit{pool: p, notify: notify, granted: make(chan struct{})}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.free > 0 {
		p.free--
		permit.held = true
		close(permit.granted)
	} else {
		p.waiting = append(p.waiting, permit)
	}
	return permit
}

// Granted reports whether a task would start at once.
func (p *Permit) Granted() bool {
	return IsClosed(p.granted)
}

// Release gives the permit to the next in the queue, or leaves the queue. A task that is
// started with the permit afterwards runs at once, and is not counted.
func (p *Permit) Release() {
	pool := p.pool
	pool.mu.Lock()
	defer pool.mu.Unlock()
	switch {
	case p.released:
	case !p.held:
		pool.waiting = slices.DeleteFunc(pool.waiting, func(other *Permit) bool { return other == p })
		close(p.granted)
	case len(pool.waiting) == 0:
		pool.free++
	default:
		next := pool.waiting[0]
		pool.waiting = pool.waiting[1:]
		next.held = true
		close(next.granted)
		next.notify()
	}
	p.released = true
}

// patience is far longer than an API server or a strategy usually takes to answer.
const patience = 250 * time.Millisecond

// ReleaseIfSlow releases the permit unless end is called soon. A nil permit does nothing.
func (p *Permit) ReleaseIfSlow() (end func()) {
	if p == nil {
		return func() {}
	}
	timer := time.AfterFunc(patience, p.Release)
	return func() { timer.Stop() }
}

// IsClosed reports whether a signal has been given.
func IsClosed(signal <-chan struct{}) bool {
	select {
	case <-signal:
		return true
	default:
		return false
	}
}

// Wake signals whoever reads a channel that has a buffer of one. It does not block.
func Wake(signal chan<- struct{}) {
	select {
	case signal <- struct{}{}:
	default:
	}
}
