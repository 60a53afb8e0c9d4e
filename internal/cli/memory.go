package cli

import (
	"context"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

const (
	// ballastSize is added to the heap and never touched, so it takes no memory itself.
	// The heap is otherwise so small that a single install would set off a collection.
	ballastSize = 16 << 20
	// A lull is an interval in which less than lullBytes are allocated.
	lullInterval = 2 * time.Second
	lullBytes    = 1 << 20
)

// tendMemory trades memory for processor time while the operator is busy, and hands
// it back in the first lull after, which Go's runtime would take minutes to do.
func tendMemory(ctx context.Context) {
	ballast := make([]byte, ballastSize)
	defer runtime.KeepAlive(ballast)
	samples := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}, {Name: "/gc/heap/live:bytes"}}
	var atLastTick, atLastRelease uint64
	ticker := time.NewTicker(lullInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		metrics.Read(samples)
		allocated, live := samples[0].Value.Uint64(), samples[1].Value.Uint64()
		// Measuring the work against the heap keeps this from adding much to what collections cost anyway.
		if allocated-atLastTick < lullBytes && allocated-atLastRelease > 2*live {
			debug.FreeOSMemory()
			atLastRelease = allocated
		}
		atLastTick = allocated
	}
}
