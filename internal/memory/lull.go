package memory

import (
	"context"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

// A lull is an interval in which less than lullBytes are allocated.
const (
	lullInterval = time.Second
	lullBytes    = 512 << 10
)

// ReturnInLulls hands free memory back to the system in the first lull after some work, which
// Go's runtime would take minutes to do. It returns when ctx ends.
func ReturnInLulls(ctx context.Context) {
	// A collection is the sign of work. Between them, nothing here wakes the process.
	collected := make(chan struct{}, 1)
	afterEachCollection(func() {
		select {
		case collected <- struct{}{}:
		default:
		}
	})
	var atLastReturn uint64
	for {
		select {
		case <-ctx.Done():
			return
		case <-collected:
		}
		// Measuring the work against the heap keeps this from adding much to what collections cost anyway.
		if awaitLull(ctx) && allocated()-atLastReturn > read("/gc/heap/live:bytes") {
			runtime.GC() // Pooled buffers survive one collection.
			debug.FreeOSMemory()
			atLastReturn = allocated()
		}
	}
}

// awaitLull returns false if ctx ends first.
func awaitLull(ctx context.Context) bool {
	for {
		before := allocated()
		select {
		case <-ctx.Done():
			return false
		case <-time.After(lullInterval):
		}
		if allocated()-before < lullBytes {
			return true
		}
	}
}

func allocated() uint64 {
	return read("/gc/heap/allocs:bytes")
}

func read(metric string) uint64 {
	sample := []metrics.Sample{{Name: metric}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}
