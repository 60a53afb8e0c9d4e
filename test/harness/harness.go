// Package harness drives an operator from outside, on a real control plane: it builds the programs, runs
// them, edits objects as a person would, and waits for the outcome. Every helper fails its T on an error.
//
// A test package starts one cluster, and gives each test a namespace:
//
//	var cluster *harness.Cluster
//
//	func TestMain(m *testing.M) {
//		harness.Main(m, func(t harness.T) { cluster = harness.StartCluster(t) })
//	}
//
//	func TestRepair(t *testing.T) {
//		t.Parallel()
//		ns := cluster.Namespace(t)
//		cluster.DefineKind(t, harness.Kind{Name: "Blog"})
//		cluster.StartOperator(t, harness.OperatorOptions{Watches: watches})
//		ns.Create(`{apiVersion: test.skeg.dev/v1, kind: Blog, metadata: {name: news}}`)
//		ns.ExpectCondition("blog/news", "Deployed", "True", "")
//		ns.Patch("configmap/news", `{data: {theme: loud}}`)
//		ns.Expect("configmap/news", harness.Fields{"/data/theme": "plain"})
//	}
//
// SKEG_BIN names a directory of programs that are already built. SKEG_KEEP=1 keeps the logs.
// SKEG_PATIENCE is how long an expectation may take to come true, two minutes by default.
package harness

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"sync"
	"syscall"
	"time"
)

// T is the part of testing.TB that the helpers need. Run supplies one to programs.
type T interface {
	Helper()
	Logf(format string, args ...any)
	Fatalf(format string, args ...any)
	Failed() bool
	Cleanup(func())
	Context() context.Context
}

// Main is the body of a TestMain: it runs setup, then the tests, then setup's clean-ups, and exits.
func Main(m interface{ Run() int }, setup func(T)) {
	code := 0
	if err := Run(func(t T) { setup(t); code = m.Run() }); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(code)
}

// ErrInterrupted is Run's result after Ctrl-C, SIGTERM or a lost terminal.
var ErrInterrupted = errors.New("interrupted")

// Run calls body outside `go test`. It cleans up and returns as soon as body ends, any goroutine calls
// Fatalf, or the user interrupts.
func Run(body func(T)) error {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer signal.Stop(signals)

	s := &script{}
	s.ctx, s.end = context.WithCancelCause(context.Background())
	done := make(chan struct{})
	go func() {
		defer close(done)
		defer s.end(nil)
		body(s)
	}()
	select {
	case <-signals:
		s.end(ErrInterrupted)
	case <-s.ctx.Done():
	}
	// A helper that was starting something must get to register its clean-up.
	select {
	case <-done:
	case <-time.After(3 * time.Second):
	}
	for s.cleanUpOne() {
	}
	if err := context.Cause(s.ctx); !errors.Is(err, context.Canceled) {
		return err
	}
	return nil
}

type script struct {
	ctx      context.Context
	end      context.CancelCauseFunc
	mu       sync.Mutex
	cleanups []func()
}

func (s *script) Helper()                  {}
func (s *script) Context() context.Context { return s.ctx }

func (s *script) Logf(format string, args ...any) { fmt.Fprintf(os.Stderr, format+"\n", args...) }

func (s *script) Fatalf(format string, args ...any) {
	s.end(fmt.Errorf(format, args...))
	runtime.Goexit()
}

func (s *script) Failed() bool {
	err := context.Cause(s.ctx)
	return err != nil && !errors.Is(err, context.Canceled) && !errors.Is(err, ErrInterrupted)
}

func (s *script) Cleanup(f func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.cleanups = append(s.cleanups, f)
}

func (s *script) cleanUpOne() bool {
	s.mu.Lock()
	last := len(s.cleanups) - 1
	if last < 0 {
		s.mu.Unlock()
		return false
	}
	f := s.cleanups[last]
	s.cleanups = s.cleanups[:last]
	s.mu.Unlock()

	var wg sync.WaitGroup
	wg.Go(f) // In a goroutine of its own, which Fatalf may end.
	wg.Wait()
	return true
}

// Must fails t on an error.
func Must(t T, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

// Patience is how long Eventually waits. It is generous, because a busy machine is no fault.
var Patience = func() time.Duration {
	if d, err := time.ParseDuration(os.Getenv("SKEG_PATIENCE")); err == nil {
		return d
	}
	return 2 * time.Minute
}()

// Eventually polls until probe returns nil, and fails with its last error if that takes longer than Patience.
func Eventually(t T, probe func() error) {
	t.Helper()
	deadline := time.Now().Add(Patience)
	for pause := 20 * time.Millisecond; ; pause = min(pause*3/2, 500*time.Millisecond) {
		err := probe()
		if err == nil {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("after %s: %v", Patience, err)
		}
		Sleep(t, pause)
	}
}

// Sleep pauses, unless t ends first.
func Sleep(t T, d time.Duration) {
	t.Helper()
	select {
	case <-time.After(d):
	case <-t.Context().Done():
		t.Fatalf("%v", context.Cause(t.Context()))
	}
}
