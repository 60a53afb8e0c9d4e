// Package pool runs jobs in the background, a few at a time. A job that is only waiting, for
// a hook, a slow webhook or a strategy that hangs, gives its place to the next one. So any
// number of jobs may wait, and hold nobody up.
package pool

import (
	"context"
	"fmt"
	"runtime/debug"
	"slices"
	"sync"
	"time"

	"github.com/go-logr/logr"
)

// Pool bounds the jobs that are at work. They get their places in order of arrival.
type Pool struct {
	// running is held for reading by every job.
	running sync.RWMutex

	mu      sync.Mutex
	free    int
	waiting []*Place
}

// New returns a pool with that many places.
func New(places int) *Pool {
	return &Pool{free: places}
}

// Place is the right to run one job, or a turn in the queue for it.
type Place struct {
	pool    *Pool
	notify  func()
	granted chan struct{}
	// held and left are guarded by the pool.
	held, left bool
}

// Reserve joins the queue. If no place is free, notify is called when one is; it must not
// block. Whoever reserves ahead of [Start] can decide on the job's inputs when its turn has come.
func (p *Pool) Reserve(notify func()) *Place {
	place := &Place{pool: p, notify: notify, granted: make(chan struct{})}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.free > 0 {
		p.free--
		place.held = true
		close(place.granted)
	} else {
		p.waiting = append(p.waiting, place)
	}
	return place
}

// Ready reports whether a job would start at once.
func (p *Place) Ready() bool {
	return IsClosed(p.granted)
}

// Leave gives the place, or the turn, to the next in the queue. A job that is started
// on the place afterwards runs at once, uncounted.
func (p *Place) Leave() {
	pool := p.pool
	pool.mu.Lock()
	defer pool.mu.Unlock()
	switch {
	case p.left:
	case !p.held:
		pool.waiting = slices.DeleteFunc(pool.waiting, func(other *Place) bool { return other == p })
		close(p.granted)
	case len(pool.waiting) == 0:
		pool.free++
	default:
		next := pool.waiting[0]
		pool.waiting, next.held = pool.waiting[1:], true
		close(next.granted)
		next.notify()
	}
	p.left = true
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

// Wait returns when every job has ended.
func (p *Pool) Wait() {
	p.running.Lock()
	defer p.running.Unlock()
}

// Job is work that has been given to a pool.
type Job[T any] struct {
	cancel context.CancelFunc
	done   chan struct{}
	result T
	err    error
}

// Start runs work once its place is free, and then calls ended. Work owns its inputs, and
// shares nothing with its caller but its result.
func Start[T any](ctx context.Context, place *Place, work func(context.Context) T, ended func()) *Job[T] {
	ctx, cancel := context.WithCancel(ctx)
	job := &Job[T]{cancel: cancel, done: make(chan struct{})}
	place.pool.running.RLock()
	go func() {
		defer place.pool.running.RUnlock()
		defer ended()
		defer place.Leave()
		defer close(job.done)
		defer cancel()
		select {
		case <-ctx.Done():
			job.err = ctx.Err()
		case <-place.granted:
			GrowStack()
			job.err = Safely(ctx, func() error {
				job.result = work(context.WithValue(ctx, placeKey{}, place))
				return nil
			})
		}
	}()
	return job
}

// Attend runs work, and returns when it has ended or has begun a long wait.
func Attend[T any](ctx context.Context, work func(context.Context) T) *Job[T] {
	alone := New(1)
	job := Start(ctx, alone.Reserve(func() {}), work, func() {})
	<-alone.Reserve(func() {}).granted
	return job
}

// Cancel ends the job's context.
func (j *Job[T]) Cancel() { j.cancel() }

// Done is closed when the job has ended.
func (j *Job[T]) Done() <-chan struct{} { return j.done }

// Ended reports whether [Job.Result] would return at once.
func (j *Job[T]) Ended() bool {
	return IsClosed(j.done)
}

// Result waits for the job's end. There is an error if it panicked, or was cancelled before it began.
func (j *Job[T]) Result() (T, error) {
	<-j.done
	return j.result, j.err
}

// Safely runs work, and turns a panic into an error, so that it harms only what the work was for.
func Safely(ctx context.Context, work func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("internal error: %v", cause)
			logr.FromContextOrDiscard(ctx).Error(nil, "A job panicked", "stack", string(debug.Stack()))
		}
	}()
	return work()
}

type placeKey struct{}

// Leave gives up the place of the job that ctx belongs to, if any, because a long wait is ahead.
func Leave(ctx context.Context) {
	if place, ok := ctx.Value(placeKey{}).(*Place); ok {
		place.Leave()
	}
}

// patience is far longer than an API server or a strategy usually takes to answer.
const patience = 250 * time.Millisecond

// Waiting marks a call to another process, until end is called. If the answer is slow to
// come, the job that ctx belongs to gives up its place.
func Waiting(ctx context.Context) (end func()) {
	if place, ok := ctx.Value(placeKey{}).(*Place); ok {
		return place.Waiting()
	}
	return func() {}
}

// Waiting is like the function of that name, for a place whose job has not been started.
func (p *Place) Waiting() (end func()) {
	timer := time.AfterFunc(patience, p.Leave)
	return func() { timer.Stop() }
}

// Await waits for a signal, as [Waiting] does for a call.
func Await(ctx context.Context, signal <-chan struct{}) {
	defer Waiting(ctx)()
	<-signal
}
