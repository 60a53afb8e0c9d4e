package drift

import (
	"context"
	"iter"
	"slices"
	"time"

	"github.com/skeg-operator/skeg/internal/kube"
	"github.com/skeg-operator/skeg/internal/pool"
	"github.com/skeg-operator/skeg/plugins/strategy"
)

// batchWidth is the number of objects of a lane that make requests at once.
const batchWidth = 4

// batch is the job that checks those objects of a release that share a strategy, in batches.
// Lanes run side by side, so a strategy that hangs delays no other.
type batch struct {
	task    *pool.Task[[]checkState]
	objects []*monitored
	works   []work
	halted  bool
}

// work is one object for a lane to check.
type work struct {
	desired    *Desired
	checkState checkState
	state      state
	// live is nil if the object is missing.
	live     *kube.Snapshot
	resource strategy.Resource
}

// strategy names the first to be asked. Restoring an object takes no strategy, so it waits for none.
func (t work) strategy() string {
	if t.live == nil {
		return ""
	}
	return t.desired.policy.Strategy
}

func (m *Monitor) start(ctx context.Context, strategy string, objects []*monitored, works map[*monitored]work) {
	l := &batch{objects: objects}
	for _, o := range objects {
		o.batch = l
		l.works = append(l.works, works[o])
	}
	permit := m.checker.Pool.Reserve(func() {})
	checker := m.checker.under(permit)
	given, notify := slices.Clone(l.works), m.notify
	checker.Observer.Busy(1)
	l.task = pool.Start(ctx, permit, func(ctx context.Context) []checkState {
		var states []checkState
		for chunk := range chunks(given) {
			for _, c := range checker.run(ctx, chunk) {
				states = append(states, c.checkState)
			}
		}
		return states
	}, func() {
		notify()
		checker.Observer.Busy(-1)
	})
	m.batches[strategy] = l
}

// under returns a checker that gives up a permit if the server or a strategy is slow to answer.
func (k *Checker) under(permit *pool.Permit) *Checker {
	yielder := &pool.Yielder{}
	yielder.Hold(permit)
	checker, release := *k, *k.Release
	release.Client = release.Client.Yielding(yielder)
	checker.Release = &release
	checker.Strategies = k.Strategies.Yielding(yielder)
	return &checker
}

// maxChunkBytes bounds the JSON of the objects that a lane has in hand. Decoded, they take some twenty times that.
const maxChunkBytes = 256 << 10

// chunks cuts tasks into runs that are within maxBatchBytes, or of one object.
func chunks(works []work) iter.Seq[[]work] {
	return func(yield func([]work) bool) {
		for len(works) > 0 {
			count, size := 1, len(works[0].desired.text)
			for ; count < len(works) && size+len(works[count].desired.text) <= maxChunkBytes; count++ {
				size += len(works[count].desired.text)
			}
			if !yield(works[:count]) {
				return
			}
			works = works[count:]
		}
	}
}

// collect takes in what the lanes that have ended return.
func (m *Monitor) collect(now time.Time) {
	for r, l := range m.batches {
		if !l.task.Ended() {
			continue
		}
		delete(m.batches, r)
		states, err := l.task.Result()
		for i, o := range l.objects {
			o.batch = nil
			switch {
			case l.halted:
			case err != nil:
				o.checkState.settle(l.works[i].state, failure(o.desired, err), now)
			default:
				o.checkState = states[i]
			}
		}
	}
}

// run checks the objects of one lane, and returns the finished checks.
func (k *Checker) run(ctx context.Context, works []work) []*check {
	checks := make([]*check, len(works))
	for i, t := range works {
		checks[i] = &check{checker: k, desired: t.desired, checkState: t.checkState, state: t.state, live: t.live, resource: t.resource}
	}
	asking := stepAll(ctx, checks, func(ctx context.Context, _ int, c *check) (bool, error) { return c.start(ctx) })
	for len(asking) > 0 {
		// After a hand-over, some are for another strategy. They wait for their own round.
		name := asking[0].chain.judge().Name
		var chunk, waiting []*check
		var requests []strategy.Request
		for _, c := range asking {
			if c.chain.judge().Name == name {
				chunk, requests = append(chunk, c), append(requests, c.request)
			} else {
				waiting = append(waiting, c)
			}
		}
		results, err := k.Strategies.ask(ctx, name, requests)
		asking = stepAll(ctx, chunk, func(ctx context.Context, i int, c *check) (bool, error) {
			switch {
			case err != nil:
				return false, err
			case results[i].Err != nil:
				return false, results[i].Err
			}
			return c.advance(ctx, results[i].Answer)
		})
		asking = append(waiting, asking...)
	}
	return checks
}

// stepAll runs a step of each check, and returns those that need the strategy again.
func stepAll(ctx context.Context, checks []*check, step func(context.Context, int, *check) (bool, error)) []*check {
	again := make([]bool, len(checks))
	pool.Each(len(checks), batchWidth, func(i int) {
		again[i] = checks[i].step(ctx, func() (bool, error) { return step(ctx, i, checks[i]) })
	})
	var asking []*check
	for i, c := range checks {
		if again[i] {
			asking = append(asking, c)
		}
	}
	return asking
}
