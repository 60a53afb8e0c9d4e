package drift

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/skeg-operator/skeg/plugins/host"
	"github.com/skeg-operator/skeg/plugins/strategy"
)

const (
	// patience is how long a pass waits for a strategy before it goes on without it.
	patience = time.Second
	// laneWidth is the number of objects of a lane that make requests at once.
	laneWidth = 4
)

// lane checks the objects of one release that share a strategy, in batches. Lanes
// run side by side, and one whose strategy is slow outlives its pass, so that it
// delays neither the other strategies nor the other releases.
type lane struct {
	engine   *Engine
	strategy string
	cancel   context.CancelFunc
	done     chan struct{}
	// detached is closed when the pass should stop waiting.
	detached   chan struct{}
	detachOnce sync.Once
}

func (m *Monitor) runLanes(ctx context.Context, batches map[string][]*check) {
	for name, checks := range batches {
		laneCtx, cancel := context.WithCancel(context.WithoutCancel(ctx))
		l := &lane{engine: m.engine, strategy: name, cancel: cancel, done: make(chan struct{}), detached: make(chan struct{})}
		m.lanes[name] = l
		go func() {
			l.run(laneCtx, checks)
			cancel()
			close(l.done)
			select {
			case <-l.detached:
				m.notify()
			default:
			}
		}()
	}
	for name := range batches {
		select {
		case <-m.lanes[name].done:
		case <-m.lanes[name].detached:
		case <-ctx.Done():
			m.Halt()
			return
		}
	}
	m.reapLanes()
}

func (m *Monitor) reapLanes() {
	for name, l := range m.lanes {
		select {
		case <-l.done:
			delete(m.lanes, name)
		default:
		}
	}
}

func (l *lane) run(ctx context.Context, checks []*check) {
	asking := stepAll(ctx, checks, func(ctx context.Context, _ int, c *check) (_ bool, err error) {
		l.call(func() { c.description, err = l.engine.describe(ctx, c.policy) })
		if err != nil {
			return false, err
		}
		return c.begin(ctx)
	})
	for len(asking) > 0 {
		requests := make([]strategy.Request, len(asking))
		for i, c := range asking {
			requests[i] = c.request
		}
		var results []host.Result
		var err error
		l.call(func() { results, err = l.engine.Host.Check(ctx, l.strategy, requests) })
		asking = stepAll(ctx, asking, func(ctx context.Context, i int, c *check) (bool, error) {
			switch {
			case err != nil:
				return false, err
			case results[i].Err != nil:
				return false, results[i].Err
			}
			return c.advance(ctx, results[i].Answer)
		})
	}
}

// stepAll runs a step of each check, and returns those that need the strategy again.
func stepAll(ctx context.Context, checks []*check, step func(context.Context, int, *check) (bool, error)) []*check {
	again := make([]bool, len(checks))
	var next atomic.Int32
	work := func() {
		for i := int(next.Add(1)) - 1; i < len(checks); i = int(next.Add(1)) - 1 {
			again[i] = checks[i].step(ctx, func(ctx context.Context) (bool, error) { return step(ctx, i, checks[i]) })
		}
	}
	// A few workers, since each new goroutine has to grow its stack all over again.
	var workers sync.WaitGroup
	for range min(laneWidth, len(checks)) - 1 {
		workers.Go(work)
	}
	work()
	workers.Wait()
	var asking []*check
	for i, c := range checks {
		if again[i] {
			asking = append(asking, c)
		}
	}
	return asking
}

// call makes a call to the strategy. It detaches the lane if the call is overdue, or
// at once if another call to the same strategy is.
func (l *lane) call(run func()) {
	detach := func() { l.detachOnce.Do(func() { close(l.detached) }) }
	overdue := l.engine.overdueCalls(l.strategy)
	if overdue.Load() > 0 {
		detach()
	}
	timer := time.AfterFunc(patience, func() {
		overdue.Add(1)
		detach()
	})
	run()
	if !timer.Stop() {
		overdue.Add(-1)
	}
}
