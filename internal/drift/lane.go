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

// laneWidth is the number of objects of a lane that make requests at once.
const laneWidth = 4

// route is what the objects of a lane have in common.
type route struct {
	strategy string
	routine  bool
}

// lane is the job that checks those objects of a release that share a route, in batches.
// Lanes run side by side, so a strategy that hangs delays no other.
type lane struct {
	route
	place   *pool.Place
	job     *pool.Job[[]memory]
	objects []*monitored
	tasks   []task
	halted  bool
}

// task is one object for a lane to check.
type task struct {
	desired *Desired
	memory  memory
	state   state
	// live is nil if the object is missing.
	live     *kube.Snapshot
	resource strategy.Resource
}

// strategy names the first to be asked. Restoring an object takes no strategy, so it waits for none.
func (t task) strategy() string {
	if t.live == nil {
		return ""
	}
	return t.desired.policy.Strategy
}

// isRoutine reports whether this is the first look at an object that shows no sign of an edit. After a
// restart there is one of those for every object, and no repair is to queue behind them.
func (t task) isRoutine() bool {
	isJustWritten := t.memory.upgraded || t.memory.precedent.stored != nil
	return t.memory.seen == state{} && !isJustWritten && t.live != nil && !t.live.HasOtherManagers
}

// notice hurries a lane if one of its objects has changed since it was started.
func (l *lane) notice(o *monitored, current state) {
	if l.tasks[slices.Index(l.objects, o)].state.digest != current.digest {
		l.hurry()
	}
}

// hurry has a routine lane that is still waiting run at once.
func (l *lane) hurry() {
	if l.routine && !l.place.Ready() {
		l.place.Leave()
	}
}

func (m *Monitor) start(ctx context.Context, r route, objects []*monitored, tasks map[*monitored]task) {
	checker := m.checker
	queue := checker.Pool
	if r.routine {
		queue = checker.RoutinePool
	}
	l := &lane{route: r, place: queue.Reserve(func() {}), objects: objects}
	for _, o := range objects {
		o.lane, l.tasks = l, append(l.tasks, tasks[o])
	}
	given, notify := slices.Clone(l.tasks), m.notify
	checker.Observer.Busy(1)
	l.job = pool.Start(ctx, l.place, func(ctx context.Context) []memory {
		var memories []memory
		for batch := range batches(given) {
			for _, c := range checker.run(ctx, batch) {
				memories = append(memories, c.memory)
			}
		}
		return memories
	}, func() {
		notify()
		checker.Observer.Busy(-1)
	})
	m.lanes[r] = l
}

// maxBatchBytes bounds the JSON of the objects that a lane has in hand. Decoded, they take some twenty times that.
const maxBatchBytes = 256 << 10

// batches cuts tasks into runs that are within maxBatchBytes, or of one object.
func batches(tasks []task) iter.Seq[[]task] {
	return func(yield func([]task) bool) {
		for len(tasks) > 0 {
			count, size := 1, len(tasks[0].desired.text)
			for ; count < len(tasks) && size+len(tasks[count].desired.text) <= maxBatchBytes; count++ {
				size += len(tasks[count].desired.text)
			}
			if !yield(tasks[:count]) {
				return
			}
			tasks = tasks[count:]
		}
	}
}

// collect takes in what the lanes that have ended return.
func (m *Monitor) collect(now time.Time) {
	for r, l := range m.lanes {
		if !l.job.Ended() {
			continue
		}
		delete(m.lanes, r)
		memories, err := l.job.Result()
		for i, o := range l.objects {
			o.lane = nil
			switch {
			case l.halted:
			case err != nil:
				o.memory.settle(l.tasks[i].state, failure(o.desired, err), now)
			default:
				o.memory = memories[i]
			}
		}
	}
}

// run checks the objects of one lane, and returns the finished checks.
func (k *Checker) run(ctx context.Context, tasks []task) []*check {
	checks := make([]*check, len(tasks))
	for i, t := range tasks {
		checks[i] = &check{checker: k, desired: t.desired, memory: t.memory, state: t.state, live: t.live, resource: t.resource}
	}
	asking := stepAll(ctx, checks, func(ctx context.Context, _ int, c *check) (bool, error) { return c.start(ctx) })
	for len(asking) > 0 {
		// After a hand-over, some are for another strategy. They wait for their own round.
		name := asking[0].hearing.judge().Name
		var batch, waiting []*check
		var questions []strategy.Request
		for _, c := range asking {
			if c.hearing.judge().Name == name {
				batch, questions = append(batch, c), append(questions, c.request)
			} else {
				waiting = append(waiting, c)
			}
		}
		results, err := k.Strategies.ask(ctx, name, questions)
		asking = stepAll(ctx, batch, func(ctx context.Context, i int, c *check) (bool, error) {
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
	pool.Each(len(checks), laneWidth, func(i int) {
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
