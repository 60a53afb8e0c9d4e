// Package host finds strategy programs, runs them, and survives them.
//
// A program starts when it is first called. One that crashes, hangs, floods its
// output or breaks the protocol is killed; calls then fail at once with
// [ErrUnavailable] until its back-off is over, and the next one starts it again.
// Strategies never wait for each other, and none outlives the host's process.
package host

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/skeg-operator/skeg/internal/jsonvalue"
	"github.com/skeg-operator/skeg/plugins/internal/program"
	"github.com/skeg-operator/skeg/plugins/strategy"
)

var (
	// ErrNotFound is in the error for a name that is invalid or has no executable.
	ErrNotFound = errors.New("not found")

	// ErrUnavailable is in the error for a strategy whose program has failed.
	ErrUnavailable = errors.New("unavailable")

	// ErrNotPulled is in the error, beside ErrUnavailable, for a name that has no executable while an image is missing.
	ErrNotPulled = errors.New("it may be in an image that has not been pulled")

	errClosed = errors.New("the host is closed")
)

// Options configure a Host. The zero value works.
type Options struct {
	// Dirs are searched in order for skeg-strategy-NAME, and after them the
	// directory of the running executable.
	Dirs []string

	// Pulled, if set, returns the programs from images, which come after all others, and
	// why any image is missing. It is called concurrently.
	Pulled func() ([]Executable, error)

	// Log gets failures, and what the programs print.
	Log logr.Logger

	// Redact masks secrets in the programs' output, line by line, and in their errors.
	Redact func(string) string

	// Metrics is where the host registers its metrics. Hosts may share one.
	Metrics prometheus.Registerer

	// Timeout bounds a program's start, and each call. The default is 10 seconds.
	Timeout time.Duration
}

// Result is the outcome of one request.
type Result struct {
	// Answer has a valid verdict, and an object if that needs one. Whether that
	// object may be written is for the caller to check.
	Answer strategy.Answer

	// Err is why this object could not be checked. Answer is then empty.
	Err error
}

// Host runs strategies. Its methods may be called concurrently.
type Host struct {
	options   Options
	dirs      []string
	socketDir string
	metrics   *metrics

	life    context.Context
	end     context.CancelCauseFunc
	running sync.WaitGroup

	mu           sync.Mutex
	supervisors  map[string]*supervisor
	descriptions map[describeKey]strategy.Description
}

type describeKey struct{ name, options string }

// New returns a Host, having started nothing. It fails if there is no writable
// directory for the programs' sockets.
func New(options Options) (*Host, error) {
	h := &Host{options: options, supervisors: map[string]*supervisor{}, descriptions: map[describeKey]strategy.Description{}}
	var err error
	h.dirs, err = searchPath(options.Dirs)
	if err != nil {
		return nil, err
	}
	h.socketDir, err = program.SocketDir()
	if err != nil {
		return nil, err
	}
	h.metrics, err = newMetrics(options.Metrics)
	if err != nil {
		return nil, fmt.Errorf("registering the strategies' metrics: %w", err)
	}
	h.life, h.end = context.WithCancelCause(context.Background())
	return h, nil
}

// Describe has a strategy validate options. A success is remembered for good, so it
// costs no call the next time, and survives the program. An error other than
// [ErrNotFound], [ErrUnavailable] or the context's is the strategy's refusal.
func (h *Host) Describe(ctx context.Context, name string, options strategy.Options) (strategy.Description, error) {
	encoded, err := program.EncodeOptions(options)
	if err != nil {
		return strategy.Description{}, err
	}
	key := describeKey{name, string(encoded)}
	h.mu.Lock()
	description, known := h.descriptions[key]
	h.mu.Unlock()

	if !known {
		options := jsonvalue.Clone(strategy.Object(options))
		description, err = call(ctx, h, name, func(bool) operation[strategy.Description] {
			return func(ctx context.Context, p *program.Program) (strategy.Description, error) {
				return p.Describe(ctx, options)
			}
		})
		if err != nil {
			return strategy.Description{}, err
		}
		h.mu.Lock()
		h.descriptions[key] = description
		h.mu.Unlock()
	}
	description.Leaves = slices.Clone(description.Leaves)
	return description, nil
}

// Check has a strategy judge objects, and returns one result for each request, in
// order. Its own error is [ErrNotFound], [ErrUnavailable] or the context's.
func (h *Host) Check(ctx context.Context, name string, requests []strategy.Request) ([]Result, error) {
	if len(requests) == 0 {
		return nil, nil
	}
	answered, err := call(ctx, h, name, func(detached bool) operation[[]program.Result] {
		if detached {
			requests = slices.Clone(requests)
			for i, request := range requests {
				requests[i] = program.CloneRequest(request)
			}
		}
		return func(ctx context.Context, p *program.Program) ([]program.Result, error) {
			return p.Check(ctx, requests)
		}
	})
	if err != nil {
		return nil, err
	}
	results := make([]Result, len(answered))
	for i, result := range answered {
		results[i] = Result(result)
	}
	return results, nil
}

// Close kills the programs and waits for them. Calls then fail with [ErrUnavailable].
func (h *Host) Close() {
	h.mu.Lock()
	h.end(errClosed)
	h.mu.Unlock()
	h.running.Wait()
}

// spawn runs f in a goroutine that Close waits for, unless the host is closed.
func (h *Host) spawn(f func()) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.life.Err() != nil {
		return false
	}
	h.running.Go(f)
	return true
}

// supervisor returns a strategy's supervisor. Only a name that has an executable
// gets one, so made-up names cost neither memory nor metrics.
func (h *Host) supervisor(name string) (*supervisor, error) {
	h.mu.Lock()
	s := h.supervisors[name]
	h.mu.Unlock()
	if s != nil {
		return s, nil
	}
	if _, err := h.find(name); err != nil {
		return nil, err
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.supervisors[name] == nil {
		h.supervisors[name] = newSupervisor(h, name)
	}
	return h.supervisors[name], nil
}
