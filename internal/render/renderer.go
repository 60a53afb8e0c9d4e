package render

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"golang.org/x/sync/semaphore"
)

const (
	// DefaultTimeout is the limit on time where none is given.
	DefaultTimeout = 30 * time.Second
	// MaxDefaultMemory is the most that the limit on memory is where none is given.
	MaxDefaultMemory = 512 << 20
	// reserve is what the default limit leaves of the container's for the strategies, and for
	// what a render allocates between two looks at it.
	reserve = 32 << 20
	// minMemory is about what a child needs for a small chart.
	minMemory = 32 << 20
	// maxIdleMemory is the most that a process may hold on to. A render that takes more also takes far longer than a new start.
	maxIdleMemory = 32 << 20
	// largeOutput is the size of a render after which no process is kept: deploying it takes the parent to its own peak.
	largeOutput = 512 << 10

	// lookInterval is how often the memory of a running render is read.
	lookInterval = 5 * time.Millisecond
	// A render that has run for longRender is no longer waited for: the next gets a process of its own.
	longRender   = time.Second
	maxProcesses = 8
	// maxKills is how often a render begins again because something else has killed its process.
	maxKills = 2
	// idleLife is how long a process waits for more work. A start costs as much as several renders,
	// and with a slow API server a queue of installs leaves seconds between two.
	idleLife = 5 * time.Second
)

// Limits bound renders. The zero value has the defaults.
type Limits struct {
	// Timeout is for each render.
	Timeout time.Duration
	// Memory is for all renders together, in bytes. By default it is what fits beside this
	// process under the container's limit, and at most [MaxDefaultMemory].
	Memory int64
}

// Renderer runs renders in child processes. Short renders run one at a time in one warm process, and
// a long one holds up no other. No process is left at rest. It is safe for concurrent use.
type Renderer struct {
	limits Limits
	// containerLimit is 0 if there is none.
	containerLimit int64
	// short is held by a render until it has ended or has become a long one.
	short *semaphore.Weighted
	// processes counts the renders that are running. One that must run alone takes them all.
	processes *semaphore.Weighted
	suspects  *semaphore.Weighted

	mu   sync.Mutex
	idle *process
	busy []*process
}

// New returns a renderer that has started nothing.
func New(limits Limits) *Renderer {
	if limits.Timeout == 0 {
		limits.Timeout = DefaultTimeout
	}
	r := &Renderer{limits: limits, short: semaphore.NewWeighted(1), processes: semaphore.NewWeighted(maxProcesses), suspects: semaphore.NewWeighted(1)}
	if limit, err := memlimit.FromCgroup(); err == nil {
		r.containerLimit = int64(limit)
	}
	return r
}

// memory is the limit for all renders as of now.
func (r *Renderer) memory() int64 {
	if r.limits.Memory > 0 {
		return r.limits.Memory
	}
	return defaultMemory(r.containerLimit, privateMemory(os.Getpid()))
}

func defaultMemory(containerLimit, inUse int64) int64 {
	if containerLimit <= 0 {
		return MaxDefaultMemory
	}
	return min(max(containerLimit-inUse-reserve, minMemory), MaxDefaultMemory)
}

// Render renders a chart. A failure of the chart's own is a [*ChartError] or a [*LimitError].
func (r *Renderer) Render(ctx context.Context, request Request) (Result, error) {
	queue := r.short
	if request.Suspect {
		request.Yielder.Yield()
		queue = r.suspects
	}
	if err := queue.Acquire(ctx, 1); err != nil {
		return Result{}, err
	}
	leaveQueue := sync.OnceFunc(func() { queue.Release(1) })
	defer leaveQueue()
	result, err := r.run(ctx, request, 1, func() {
		if !request.Suspect {
			leaveQueue()
		}
	})
	if limit, ok := errors.AsType[*LimitError](err); ok && limit.crowded {
		// It may have been the other render that took the memory.
		return r.run(ctx, request, maxProcesses, func() {})
	}
	return result, err
}

// run takes some of the processes for one render, and calls long if that is slow to end.
func (r *Renderer) run(ctx context.Context, request Request, share int64, long func()) (Result, error) {
	if err := r.processes.Acquire(ctx, share); err != nil {
		return Result{}, err
	}
	defer r.processes.Release(share)
	// A kill says little about the chart, and a failure could undo its upgrade and halt a rollout.
	for kills := 0; ; kills++ {
		result, err := r.attempt(ctx, request, long)
		if !errors.Is(err, errKilled) || kills == maxKills {
			return result, err
		}
	}
}

// attempt renders in one process.
func (r *Renderer) attempt(ctx context.Context, request Request, long func()) (Result, error) {
	p, err := r.take()
	if err != nil {
		return Result{}, fmt.Errorf("starting a render process: %w", err)
	}
	defer time.AfterFunc(longRender, func() { request.Yielder.Yield(); long() }).Stop()
	timedOut := &LimitError{Message: fmt.Sprintf("rendering the chart timed out after %s (--render-timeout)", r.limits.Timeout)}
	limited, cancel := context.WithTimeoutCause(ctx, r.limits.Timeout, timedOut)
	defer cancel()

	memory, ended, stopped := r.memory(), make(chan struct{}), make(chan error, 1)
	go func() { stopped <- r.guard(limited, p, memory, ended) }()
	reply, err := p.render(limited, request, memory)
	close(ended)
	stop := <-stopped
	if err != nil || stop != nil {
		crash := r.discard(p)
		if stop == nil {
			// Go ends a process whose stack overflows, and the kernel one that it has no memory for.
			stop = &LimitError{Message: "rendering the chart failed, perhaps for endless recursion or lack of memory: " + crash.Error(), crash: crash}
		}
		return Result{}, stop
	}
	r.putBack(p, memory, reply.Result.Output.size())
	if reply.Failure != "" {
		return *reply.Result, &ChartError{reply.Failure}
	}
	return *reply.Result, nil
}

// guard kills a process that passes a limit before its render has ended, and returns why.
// The kernel's own limits do not do: the container's gets every process in it killed.
func (r *Renderer) guard(ctx context.Context, p *process, memory int64, ended <-chan struct{}) error {
	looks := time.NewTicker(lookInterval)
	defer looks.Stop()
	for {
		select {
		case <-ended:
			return nil
		case <-ctx.Done():
			p.kill()
			return context.Cause(ctx)
		case <-looks.C:
		}
		if own, largest, total := r.usage(p); total > memory && own == largest {
			p.kill()
			return &LimitError{
				Message: fmt.Sprintf("rendering the chart took more than %d MiB of memory (--render-memory); does a template or a value refer to itself?", memory>>20),
				crowded: own <= memory,
			}
		}
	}
}

// usage returns the memory of one running render, of the largest, and of all together.
func (r *Renderer) usage(p *process) (own, largest, total int64) {
	r.mu.Lock()
	busy := slices.Clone(r.busy)
	r.mu.Unlock()
	for _, other := range busy {
		used := privateMemory(other.command.Process.Pid)
		largest, total = max(largest, used), total+used
		if other == p {
			own = used
		}
	}
	return own, largest, total
}

func (r *Renderer) take() (*process, error) {
	r.mu.Lock()
	p := r.idle
	r.idle = nil
	r.mu.Unlock()
	if p != nil {
		p.idle.Stop()
	} else {
		var err error
		p, err = startProcess()
		if err != nil {
			return nil, err
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.busy = append(r.busy, p)
	return p, nil
}

// putBack keeps one process warm, unless it would crowd the next render, or the work that follows this one.
func (r *Renderer) putBack(p *process, memory int64, outputSize int) {
	r.mu.Lock()
	keep := r.idle == nil && outputSize < largeOutput && privateMemory(p.command.Process.Pid) < min(memory/2, maxIdleMemory)
	if keep {
		r.busy = slices.DeleteFunc(r.busy, func(other *process) bool { return other == p })
		r.idle, p.idle = p, time.AfterFunc(idleLife, func() { r.retire(p) })
	}
	r.mu.Unlock()
	if !keep {
		_ = r.discard(p)
	}
}

func (r *Renderer) discard(p *process) error {
	r.mu.Lock()
	r.busy = slices.DeleteFunc(r.busy, func(other *process) bool { return other == p })
	r.mu.Unlock()
	return p.end()
}

// retire ends a process if it is still the idle one.
func (r *Renderer) retire(p *process) {
	r.mu.Lock()
	idle := p != nil && r.idle == p
	if idle {
		r.idle = nil
	}
	r.mu.Unlock()
	if idle {
		_ = p.end()
	}
}

// Close ends the idle process. Those that are rendering end with their contexts.
func (r *Renderer) Close() {
	r.mu.Lock()
	p := r.idle
	r.mu.Unlock()
	r.retire(p)
}
