package pool

import (
	"slices"
	"sync"
	"sync/atomic"
	"testing"
)

func TestEachIndexIsWorkedOnOnceAndSoManyAtATime(t *testing.T) {
	for _, c := range []struct{ count, width int }{{0, 4}, {1, 4}, {3, 4}, {50, 4}, {5, 1}} {
		atOnce := min(c.count, c.width)
		// The first calls return only once all of them have begun.
		var begun sync.WaitGroup
		begun.Add(atOnce)
		var working atomic.Int32
		calls := make([]int, c.count)
		Each(c.count, c.width, func(i int) {
			defer working.Add(-1)
			if now := int(working.Add(1)); now > c.width {
				t.Errorf("%+v: %d are at work", c, now)
			}
			if calls[i]++; i < atOnce {
				begun.Done()
				begun.Wait()
			}
		})
		if !slices.Equal(calls, slices.Repeat([]int{1}, c.count)) {
			t.Errorf("%+v: the calls by index are %v", c, calls)
		}
	}
}
