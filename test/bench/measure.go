package main

import (
	"fmt"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"

	"github.com/skeg-operator/skeg/test/harness"
)

const (
	mebibyte = 1 << 20
	// timedRepairs is the most repairs that are timed one by one.
	timedRepairs   = 20
	sampleInterval = 50 * time.Millisecond
)

// A measurement is the run of one subject.
type measurement struct {
	*fleet
	settings
	result
	operator *harness.Operator
	peak     atomic.Uint64
}

// watchOf returns one entry of a watches file. The stock operator passes over the drift key.
func watchOf(kind, chart, strategy, moreKeys string) string {
	return fmt.Sprintf("- {group: %s, version: v1, kind: %s, chart: %q, drift: {strategy: %q}, %s}\n", harness.Group, kind, chart, strategy, moreKeys)
}

func (s settings) chart(t harness.T) string {
	if s.small {
		return filepath.Join(harness.Root(t), "test/bench/small")
	}
	return filepath.Join(harness.Root(t), "test/bench/chart")
}

func (s settings) operatorOptions(t harness.T, subject, watches string) harness.OperatorOptions {
	options := harness.OperatorOptions{Watches: watches, Args: []string{"--reconcile-period=" + s.period.String(), "--max-concurrent-reconciles=4"}}
	if subject == stock {
		options.Program = harness.Tool(t, stock)
	} else {
		options.Args = append(options.Args, s.operatorArgs...)
	}
	return options
}

func measureFleet(t harness.T, s settings, subject string) result {
	t.Logf("%s: preparing a cluster", subject)
	r := &measurement{fleet: newFleet(t, s), settings: s, result: result{Subject: subject}}
	r.operator = r.cluster.NewOperator(t, s.operatorOptions(t, subject, watchOf(kind, s.chart(t), subject, "")))
	if s.rollout {
		r.rollOut()
		return r.result
	}
	r.operator.Start(t)
	if s.rest {
		r.restWithHistory()
		return r.result
	}
	stopSampling := r.sampleMemory()

	r.installAndRest()
	r.singleRepairs()
	r.timed("repair every release", func() {
		r.tamper()
		r.awaitEdition("morning")
	})
	r.timed("upgrade every release", func() {
		r.requestEdition("evening")
		r.awaitEdition("evening")
	})
	r.repairsAmidUpgrades("night")

	// Every release drifts while the operator is down, so that a restart cannot look fast by skipping work.
	stopSampling()
	r.operator.Stop(t)
	r.tamper()
	r.timed("restart and repair", func() {
		r.operator.Launch(t)
		stopSampling = r.sampleMemory()
		r.awaitEdition("night")
	})
	stopSampling()
	r.record("peak memory: MiB", float64(r.peak.Load())/mebibyte)
	return r.result
}

func (r *measurement) installAndRest() {
	r.timed("install", r.install)
	r.atRest()
}

func (r *measurement) restWithHistory() {
	r.timed("install", r.install)
	r.timed("repair every release", func() {
		r.tamper()
		r.awaitEdition("morning")
	})
	harness.Eventually(r.t, func() error {
		if unsaved := r.operator.Metrics(r.t).Sum("skeg_history_unsaved"); unsaved > 0 {
			return fmt.Errorf("%v histories are not stored yet", unsaved)
		}
		return nil
	})
	if stored := len(r.cluster.In(r.t, "").List("cm", "skeg.dev/history-of-namespace")); stored != r.releases {
		r.t.Fatalf("%d of %d releases have a history", stored, r.releases)
	}
	r.atRest()
}

func (r *measurement) atRest() {
	r.charged("one period at rest", func() { harness.Sleep(r.t, r.period) })
	r.record("memory at rest: MiB", float64(r.operator.Usage(r.t).Memory)/mebibyte)
}

func (r *measurement) record(name string, value float64) {
	r.t.Logf("%s: %s %.1f", r.Subject, name, value)
	r.Figures = append(r.Figures, figure{name, value})
}

// timed records a phase's duration and costs. The work that follows it is charged to no phase.
func (r *measurement) timed(name string, phase func()) {
	r.charged(name, func() {
		start := time.Now()
		phase()
		r.record(name+": seconds", time.Since(start).Seconds())
	})
	r.awaitIdle()
}

func (r *measurement) charged(name string, phase func()) {
	var cpu time.Duration
	if !r.operator.Exited() {
		cpu = r.operator.Usage(r.t).CPU
	}
	mark := len(r.operator.Requests(r.t))
	phase()
	r.record(name+": CPU ms per release", milliseconds(r.operator.Usage(r.t).CPU-cpu)/float64(r.size))
	requests := 0
	for _, request := range r.operator.Requests(r.t)[mark:] {
		if request.Verb != "watch" {
			requests++
		}
	}
	r.record(name+": requests per release", float64(requests)/float64(r.size))
}

func (r *measurement) awaitIdle() {
	for deadline := time.Now().Add(2 * r.period); time.Now().Before(deadline); {
		harness.Sleep(r.t, 2*time.Second)
		if r.operator.Metrics(r.t).Busy() == 0 {
			return
		}
	}
	r.t.Logf("%s is never idle: it cannot keep up with this many releases", r.Subject)
}

func (r *measurement) singleRepairs() {
	var times []time.Duration
	for i := range min(r.size, timedRepairs) {
		times = append(times, r.timeRepair(i))
		harness.Sleep(r.t, time.Second)
	}
	r.recordLatency("one repair", times)
	r.awaitIdle()
}

// repairsAmidUpgrades times repairs for as long as upgrades are outstanding.
func (r *measurement) repairsAmidUpgrades(edition string) {
	r.requestEdition(edition)
	r.recordLatency("one repair amid upgrades", r.repairsUntil(100*time.Millisecond, timedRepairs, func() { r.awaitEdition(edition) }))
	r.awaitIdle()
}

// repairsUntil times one repair after each pause, and at most so many, until await returns. It takes the
// releases that were created last, since those are at the back of any queue.
func (r *measurement) repairsUntil(pause time.Duration, most int, await func()) (times []time.Duration) {
	done := make(chan struct{})
	go func() {
		await()
		close(done)
	}()
	for len(times) < min(r.size, most) {
		times = append(times, r.timeRepair(r.size-1-len(times)))
		select {
		case <-done:
			return times
		case <-time.After(pause):
		}
	}
	<-done
	return times
}

func (r *measurement) recordLatency(name string, times []time.Duration) {
	slices.Sort(times)
	count := len(times)
	r.t.Logf("%s: %s: %d samples", r.Subject, name, count)
	r.record(name+": median ms", milliseconds(times[(count-1)/2]+times[count/2])/2)
	r.record(name+": 90th percentile ms", milliseconds(times[count*9/10]))
}

// sampleMemory follows the peak of the running operator's memory, every sampleInterval, until it is stopped.
func (r *measurement) sampleMemory() (stop func()) {
	stopped := make(chan struct{})
	go func() {
		for {
			r.peak.Store(max(r.peak.Load(), r.operator.Usage(r.t).Memory))
			select {
			case stopped <- struct{}{}:
				return
			case <-r.t.Context().Done():
				return
			case <-time.After(sampleInterval):
			}
		}
	}()
	return func() { <-stopped }
}

func milliseconds(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }
