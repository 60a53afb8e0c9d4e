// Package strategytest tests drift strategies with no cluster.
//
// [Conform] holds a strategy to what the operator expects of every one, and [Replay]
// to what its author expects, case by case. Both take a Go value. [Inspect] does
// the same for an executable in any language; it is `skeg strategy test`.
//
// The API server is a stand-in that stores what it is given and fills in a case's
// defaults. It validates nothing.
package strategytest

import (
	"cmp"
	"context"
	"iter"
	"testing"
	"time"

	"github.com/skeg-operator/skeg/plugins/internal/program"
	"github.com/skeg-operator/skeg/plugins/strategy"
)

// Conform checks, in subtests, that s accepts the options and refuses unknown ones,
// that it is deterministic, that its own repairs are then in sync, and that it copes
// with odd and large objects. The options may be nil.
func Conform(t *testing.T, s strategy.Strategy, options strategy.Options) {
	t.Helper()
	runAll(t, s, conformance(options))
}

// Replay runs each subdirectory of dir as a subtest. A case has these YAML files:
//
//	desired.yaml    the object as the chart renders it
//	live.yaml       the object in the cluster, as `kubectl get -o yaml` prints it
//	case.yaml       verdict (InSync, Drifted or HandOver) or error (part of its text);
//	                optionally options, the paths that the strategy or the operator
//	                reports, tolerated, reason (part of it), recheckAt, successor, and
//	                the context's time, resource and managers
//	repaired.yaml   optional: the object that the strategy writes
//	candidate.yaml  optional: the request's candidate, if it is not desired
//	defaults.yaml   optional: the fields that the server fills in where they are
//	                absent; a list's first item stands for all of them
//	schema.yaml     optional: the request's schema
//
// Each case must also be deterministic, and in sync once repaired.
func Replay(t *testing.T, s strategy.Strategy, dir string) {
	t.Helper()
	checks, err := replays(dir)
	if err != nil {
		t.Fatal(err)
	}
	runAll(t, s, checks)
}

func runAll(t *testing.T, s strategy.Strategy, checks []check) {
	t.Helper()
	open := func(context.Context) (subject, error) { return inProcess{s}, nil }
	for _, c := range checks {
		t.Run(c.name, func(t *testing.T) {
			outcome := c.outcome(t.Context(), open)
			if outcome.Note != "" {
				t.Log(outcome.Note)
			}
			if outcome.Err != nil {
				t.Error(outcome.Err)
			}
		})
	}
}

// Config says how to inspect an executable. The zero value works.
type Config struct {
	// Options are options that the strategy accepts.
	Options strategy.Options

	// Cases is a directory of cases in the form that [Replay] takes, or empty.
	Cases string

	// Timeout bounds each start and call. The default is the operator's 10 seconds.
	Timeout time.Duration

	// Output, if set, gets each line that the executable prints, from any goroutine.
	Output func(line string)
}

// Outcome is the result of one check.
type Outcome struct {
	// Name says what was checked.
	Name string

	// Err is why the check failed, or nil.
	Err error

	// Note is something that the author may want to know, and no failure.
	Note string
}

// Inspect starts an executable as the operator does, and yields the outcomes of its
// handshake, of the checks of [Conform], and of any cases. It ends early after a
// failure that every later check would repeat.
func Inspect(ctx context.Context, path string, config Config) iter.Seq[Outcome] {
	return func(yield func(Outcome) bool) {
		checks := append([]check{{name: "handshake", vital: true, run: handshakes}}, conformance(config.Options)...)
		if config.Cases != "" {
			cases, err := replays(config.Cases)
			if err != nil {
				yield(Outcome{Name: "cases", Err: err})
				return
			}
			checks = append(checks, cases...)
		}
		open := executable(path, program.Config{Timeout: config.Timeout, Output: config.Output})
		for _, c := range checks {
			outcome := c.outcome(ctx, open)
			if !yield(outcome) || outcome.Err != nil && c.vital || ctx.Err() != nil {
				return
			}
		}
	}
}

// check is one thing to find out about a strategy. Each gets a fresh process.
type check struct {
	name  string
	vital bool
	run   func(*session) error
}

func (c check) outcome(ctx context.Context, open opener) Outcome {
	s := &session{ctx: ctx, open: open}
	var err error
	s.subject, err = open(ctx)
	if err == nil {
		defer s.subject.Stop()
		err = c.run(s)
	}
	return Outcome{Name: c.name, Err: cmp.Or(ctx.Err(), err), Note: s.note}
}

// handshakes has nothing left to do once the program has been opened.
func handshakes(*session) error { return nil }
