package pool

import (
	"sync"
	"sync/atomic"
)

// Each calls work with every index below count, for up to width of them at once, and returns when all have ended.
func Each(count, width int, work func(index int)) {
	var next atomic.Int32
	worker := func() {
		for i := int(next.Add(1)) - 1; i < count; i = int(next.Add(1)) - 1 {
			work(i)
		}
	}
	// A few workers, since each new goroutine has to grow its stack all over again.
	var workers sync.WaitGroup
	for range min(width, count) - 1 {
		workers.Go(func() {
			GrowStack()
			worker()
		})
	}
	worker()
	workers.Wait()
}
