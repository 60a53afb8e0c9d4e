package pool_test

import (
	"context"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/skeg-operator/skeg/internal/pool"
)

func TestOnlyATaskThatWaitsGivesUpItsPermit(t *testing.T) {
	for name, test := range map[string]struct {
		first func(*pool.Yielder)
		// delay is how long the second task has to wait for the only permit.
		delay time.Duration
	}{
		"at work":     {func(*pool.Yielder) { time.Sleep(time.Hour) }, time.Hour},
		"a long wait": {func(y *pool.Yielder) { y.Yield(); time.Sleep(time.Hour) }, 0},
		"a slow call": {func(y *pool.Yielder) { defer y.IfSlow()(); time.Sleep(time.Hour) }, 250 * time.Millisecond},
		"quick calls": {func(y *pool.Yielder) {
			for range 10 {
				end := y.IfSlow()
				time.Sleep(100 * time.Millisecond)
				end()
			}
		}, time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				p, start := pool.New(1), time.Now()
				permit, yielder := p.Reserve(func() {}), &pool.Yielder{}
				yielder.Hold(permit)
				pool.Start(t.Context(), permit, func(context.Context) bool { test.first(yielder); return true }, func() {})
				synctest.Wait()
				delay, err := pool.Start(t.Context(), p.Reserve(func() {}), func(context.Context) time.Duration { return time.Since(start) }, func() {}).Result()
				if err != nil || delay != test.delay {
					t.Errorf("the second task began after %s, %v; want %s", delay, err, test.delay)
				}
				time.Sleep(time.Hour)
			})
		})
	}
}

func TestAPanicEndsOnlyItsTask(t *testing.T) {
	p, ended := pool.New(1), make(chan struct{})
	_, err := pool.Start(t.Context(), p.Reserve(func() {}), func(context.Context) int { panic("a bad answer") }, func() { close(ended) }).Result()
	if err == nil || !strings.Contains(err.Error(), "a bad answer") {
		t.Errorf("got %v", err)
	}
	<-ended
	if next, err := pool.Start(t.Context(), p.Reserve(func() {}), func(context.Context) int { return 7 }, func() {}).Result(); next != 7 || err != nil {
		t.Errorf("the next task gave %d, %v", next, err)
	}
}

func TestPermitsGoInOrderToThoseWhoStillWantThem(t *testing.T) {
	p := pool.New(1)
	var told []string
	reserve := func(name string) *pool.Permit { return p.Reserve(func() { told = append(told, name) }) }
	first, second, third, fourth := reserve("first"), reserve("second"), reserve("third"), reserve("fourth")
	second.Release()
	if !first.Granted() || third.Granted() {
		t.Fatal("leaving the queue freed a permit")
	}
	first.Release()
	first.Release()
	if !third.Granted() || fourth.Granted() || !slices.Equal(told, []string{"third"}) {
		t.Errorf("one permit was left, and %q were told", told)
	}
}
