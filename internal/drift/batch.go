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

// batchWidth is the number of objects of a batch that make requests at once.
const batchWidth = 4

// batch checks, in the background, those objects of a release that share a strategy.
// Batches run side by side, so a strategy that hangs delays no other.
type batch struct {
	task    *pool.Task[[]checkResults]
	objects []*monitored
	inputs  []checkInput
	halted  bool
}

// checkInput is all that the check of one object starts from.
type checkInput struct {
	desired *Desired
	results checkResults
	state   state
	// live is nil if the object is missing.
	live     *kube.Snapshot
	resource strategy.Resource
}

// strategy names the first to be asked. Restoring an object takes no strategy, so it waits for none.
func (input checkInput) strategy() string {
	if input.live == nil {
		return ""
	}
	return input.desired.policy.Strategy
}

func (m *Monitor) start(ctx context.Context, strategy string, objects []*monitored, inputs map[*monitored]checkInput) {
	b := &batch{objects: objects}
	for _, o := range objects {
		o.batch = b
		b.inputs = append(b.inputs, inputs[o])
	}
	permit := m.checker.Pool.Reserve(func() {})
	checker := m.checker.under(permit)
	given := slices.Clone(b.inputs)
	notify := m.notify
	checker.Reporter.Busy(1)
	b.task = pool.Start(ctx, permit, func(ctx context.Context) []checkResults {
		var results []checkResults
		for part := range splitBySize(given) {
			for _, c := range checker.run(ctx, part) {
				results = append(results, c.results)
			}
		}
		return results
	}, func() {
		notify()
		checker.Reporter.Busy(-1)
	})
	m.batches[strategy] = b
}

// under returns a checker that gives up a permit if the server or a strategy is slow to answer.
func (k *Checker) under(permit *pool.Permit) *Checker {
	yielder := &pool.Yielder{}
	yielder.Hold(permit)
	checker := *k
	release := *k.Release
	release.Client = release.Client.Yielding(yielder)
	checker.Release = &release
	checker.Strategies = k.Strategies.Yielding(yielder)
	return &checker
}

// maxPartBytes bounds the JSON of the objects that a batch checks at once. Decoded, they take some twenty times that.
const maxPartBytes = 256 << 10

// splitBySize cuts a batch into parts that are within maxPartBytes, or have one object.
func splitBySize(inputs []checkInput) iter.Seq[[]checkInput] {
	return func(yield func([]checkInput) bool) {
		for len(inputs) > 0 {
			count := 1
			size := len(inputs[0].desired.text)
			for ; count < len(inputs) && size+len(inputs[count].desired.text) <= maxPartBytes; count++ {
				size += len(inputs[count].desired.text)
			}
			if !yield(inputs[:count]) {
				return
			}
			inputs = inputs[count:]
		}
	}
}

// collect takes in what the batches that have ended return.
func (m *Monitor) collect(now time.Time) {
	for name, b := range m.batches {
		if !b.task.Ended() {
			continue
		}
		delete(m.batches, name)
		results, err := b.task.Result()
		for i, o := range b.objects {
			o.batch = nil
			switch {
			case b.halted:
			case err != nil:
				o.results.settle(b.inputs[i].state, failure(o.desired, err), now)
			default:
				o.results = results[i]
			}
		}
	}
}

// run checks the objects of one part of a batch, and returns the finished checks.
func (k *Checker) run(ctx context.Context, inputs []checkInput) []*check {
	checks := make([]*check, len(inputs))
	for i, input := range inputs {
		checks[i] = &check{
			checker:  k,
			desired:  input.desired,
			results:  input.results,
			state:    input.state,
			live:     input.live,
			resource: input.resource,
		}
	}
	asking := stepAll(ctx, checks, func(ctx context.Context, _ int, c *check) (bool, error) { return c.start(ctx) })
	for len(asking) > 0 {
		// After a hand-over, some are for another strategy. They wait for their own round.
		name := asking[0].chain.judge().Name
		var round, waiting []*check
		var requests []strategy.Request
		for _, c := range asking {
			if c.chain.judge().Name == name {
				round = append(round, c)
				requests = append(requests, c.request)
			} else {
				waiting = append(waiting, c)
			}
		}
		answers, err := k.Strategies.ask(ctx, name, requests)
		asking = stepAll(ctx, round, func(ctx context.Context, i int, c *check) (bool, error) {
			switch {
			case err != nil:
				return false, err
			case answers[i].Err != nil:
				return false, answers[i].Err
			}
			return c.advance(ctx, answers[i].Answer)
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
