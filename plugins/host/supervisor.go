package host

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/skeg-operator/skeg/internal/backoff"
	"github.com/skeg-operator/skeg/plugins/internal/program"
)

var restartBackoff = backoff.Policy{First: 250 * time.Millisecond, Max: 30 * time.Second}

const (
	// The back-off starts over once a program has run for stableAfter.
	stableAfter = time.Minute

	// patience is how long a caller waits for a strategy that hung the last time.
	patience = time.Second
)

// supervisor starts one strategy's program, and decides when to start it again.
type supervisor struct {
	host     *Host
	name     string
	log      logr.Logger
	duration prometheus.Observer
	restarts prometheus.Counter

	mu      sync.Mutex
	current *run
	// failures counts the runs in a row that ended before they were stable.
	failures int
	retryAt  time.Time
	failure  error // Why the last run ended.
	suspect  bool  // It hung, and has not answered since.
	probing  bool  // A call to the suspect is under way.
}

// run is one start of the program.
type run struct {
	began   time.Time
	started chan struct{} // Closed when program or err is set.
	program *program.Program
	err     error
}

func newSupervisor(h *Host, name string) *supervisor {
	return &supervisor{
		host:     h,
		name:     name,
		log:      h.options.Log.WithValues("strategy", name),
		duration: h.metrics.duration.WithLabelValues(name),
		restarts: h.metrics.restarts.WithLabelValues(name),
	}
}

type operation[T any] func(context.Context, *program.Program) (T, error)

// call runs an operation on a strategy's program.
//
// A strategy that hung must not hold the caller's workers for a whole time-out after
// each restart. Until it answers again it gets one call at a time, which is detached:
// it goes on after the caller has stopped waiting, so it must own its arguments.
func call[T any](ctx context.Context, h *Host, name string, prepare func(detached bool) operation[T]) (T, error) {
	var none T
	s, err := h.supervisor(name)
	if err != nil {
		return none, err
	}
	r, hang, err := s.admit()
	if err != nil {
		return none, s.unavailable(err)
	}
	if hang == nil {
		return attempt(ctx, s, r, prepare(false))
	}

	var result T
	op, finished := prepare(true), make(chan error, 1)
	go func() {
		var err error
		result, err = attempt(context.WithoutCancel(ctx), s, r, op)
		s.mu.Lock()
		s.probing = false
		s.suspect = errors.Is(err, program.ErrHung)
		s.mu.Unlock()
		finished <- err
	}()
	select {
	case err := <-finished:
		return result, err
	case <-time.After(patience):
		return none, s.unavailable(hang)
	case <-ctx.Done():
		return none, ctx.Err()
	}
}

func attempt[T any](ctx context.Context, s *supervisor, r *run, op operation[T]) (T, error) {
	var none T
	select {
	case <-r.started:
	case <-ctx.Done():
		return none, ctx.Err()
	}
	if r.err != nil {
		return none, s.unavailable(r.err)
	}
	began := time.Now()
	result, err := op(ctx, r.program)
	s.duration.Observe(time.Since(began).Seconds())
	if errors.As(err, new(*program.EndedError)) {
		s.ended(r, err)
		return none, s.unavailable(err)
	}
	return result, err
}

// admit returns the run that a call may use, starting one if need be. If the call
// is to probe a suspect, hang is the failure that made it one.
func (s *supervisor) admit() (_ *run, hang, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.probing || (s.current == nil && time.Now().Before(s.retryAt)) {
		return nil, nil, s.failure
	}
	if s.current == nil {
		r := &run{began: time.Now(), started: make(chan struct{})}
		if !s.host.spawn(func() { s.supervise(r) }) {
			return nil, nil, errClosed
		}
		s.current = r
		if s.failure != nil {
			s.restarts.Inc()
		}
	}
	if s.suspect {
		s.probing, hang = true, s.failure
	}
	return s.current, hang, nil
}

// supervise starts the program and waits for its end.
func (s *supervisor) supervise(r *run) {
	path, err := s.host.find(s.name)
	if err == nil {
		r.program, err = program.Start(s.host.life, program.Config{
			Path:      path,
			SocketDir: s.host.socketDir,
			Timeout:   s.host.options.Timeout,
			Redact:    s.host.options.Redact,
			Output:    func(line string) { s.log.Info("Strategy output", "line", line) },
		})
	} else {
		err = errors.New("its executable is gone")
	}
	if err != nil {
		r.err = err
		s.ended(r, err)
		close(r.started)
		return
	}
	s.log.V(1).Info("Strategy started", "path", path)
	close(r.started)
	s.ended(r, r.program.Wait())
}

// ended begins the back-off. Whoever first learns of a run's end calls it, so that
// no caller is told of a failure before the supervisor knows.
func (s *supervisor) ended(r *run, failure error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.current != r {
		return
	}
	if time.Since(r.began) > stableAfter {
		s.failures = 0
	}
	s.failures++
	wait := restartBackoff.After(s.failures)
	s.current, s.failure, s.retryAt = nil, failure, time.Now().Add(wait)
	s.suspect = errors.Is(failure, program.ErrHung)
	if s.host.life.Err() == nil {
		s.log.Error(failure, "Strategy failed", "backOff", wait.String())
	}
}

func (s *supervisor) unavailable(cause error) error {
	return fmt.Errorf("strategy %q is %w: %w", s.name, ErrUnavailable, cause)
}
