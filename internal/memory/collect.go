// Package memory tunes Go's garbage collector for processes that share one container's limit.
package memory

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"slices"
)

// lasting is the number of collections that data has to outlive to count as lasting.
const lasting = 8

// Pace has garbage collected whenever there are least bytes of it, or more in a process with much
// lasting data to scan. It does nothing if GOGC is set.
//
// Go waits until there is as much garbage as there is live data. But much of that is text, such as cached
// objects, which costs a collection nothing, or is soon gone, such as a parsed manifest. So one large chart
// would take twice its size for little gain, while a small heap would be collected many times in each install.
func Pace(least uint64) {
	if os.Getenv("GOGC") != "" {
		return
	}
	scanned := make([]uint64, lasting)
	afterEachCollection(func() {
		scanned = append(scanned[1:], read("/gc/scan/total:bytes"))
		debug.SetGCPercent(percent(least, read("/gc/heap/live:bytes"), slices.Min(scanned)))
	})
}

// smallestHeap is the size below which Go takes a heap to be that large.
const smallestHeap = 4 << 20

// percent returns the GOGC for a heap, of which some is lasting and has to be scanned. The room
// grows with that part, so that a release of a large fleet costs no more to collect than one of a small fleet.
func percent(least, live, scanned uint64) int {
	room := least + 2*(max(scanned, least)-least)
	return int(100 * room / max(live, smallestHeap))
}

// afterEachCollection calls do now, and again after every collection.
func afterEachCollection(do func()) {
	do()
	// An object without a pointer could share its block with one that lives on.
	runtime.AddCleanup(new(*byte), afterEachCollection, do)
}

// read returns one of the runtime's metrics.
func read(metric string) uint64 {
	sample := []metrics.Sample{{Name: metric}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}
