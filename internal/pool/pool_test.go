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

func TestOnlyAJobThatWaitsGivesUpItsPlace(t *testing.T) {
	for name, test := range map[string]struct {
		first func(context.Context)
		// delay is how long the second job has to wait for the only place.
		delay time.Duration
	}{
		"at work":     {func(context.Context) { time.Sleep(time.Hour) }, time.Hour},
		"a long wait": {func(ctx context.Context) { pool.Leave(ctx); time.Sleep(time.Hour) }, 0},
		"a slow call": {func(ctx context.Context) { defer pool.Waiting(ctx)(); time.Sleep(time.Hour) }, 250 * time.Millisecond},
		"quick calls": {func(ctx context.Context) {
			for range 10 {
				end := pool.Waiting(ctx)
				time.Sleep(100 * time.Millisecond)
				end()
			}
		}, time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				p, start := pool.New(1), time.Now()
				pool.Start(t.Context(), p.Reserve(func() {}), func(ctx context.Context) bool { test.first(ctx); return true }, func() {})
				synctest.Wait()
				delay, err := pool.Start(t.Context(), p.Reserve(func() {}), func(context.Context) time.Duration { return time.Since(start) }, func() {}).Result()
				if err != nil || delay != test.delay {
					t.Errorf("the second job began after %s, %v; want %s", delay, err, test.delay)
				}
				time.Sleep(time.Hour)
			})
		})
	}
}

func TestAPanicEndsOnlyItsJob(t *testing.T) {
	p, ended := pool.New(1), make(chan struct{})
	_, err := pool.Start(t.Context(), p.Reserve(func() {}), func(context.Context) int { panic("a bad answer") }, func() { close(ended) }).Result()
	if err == nil || !strings.Contains(err.Error(), "a bad answer") {
		t.Errorf("got %v", err)
	}
	<-ended
	if next, err := pool.Start(t.Context(), p.Reserve(func() {}), func(context.Context) int { return 7 }, func() {}).Result(); next != 7 || err != nil {
		t.Errorf("the next job gave %d, %v", next, err)
	}
}

func TestPlacesGoInOrderToThoseWhoStillWantThem(t *testing.T) {
	p := pool.New(1)
	var told []string
	reserve := func(name string) *pool.Place { return p.Reserve(func() { told = append(told, name) }) }
	first, second, third, fourth := reserve("first"), reserve("second"), reserve("third"), reserve("fourth")
	second.Leave()
	if !first.Ready() || third.Ready() {
		t.Fatal("leaving the queue freed a place")
	}
	first.Leave()
	first.Leave()
	if !third.Ready() || fourth.Ready() || !slices.Equal(told, []string{"third"}) {
		t.Errorf("one place was left, and %q were told", told)
	}
}
