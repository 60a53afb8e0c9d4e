package pool

// usualDepth is the stack that it takes to decode or compare a workload, or to make a request.
const usualDepth = 24 << 10

// GrowStack has a new goroutine's stack grown at once to what most work needs. Go would double it a few times
// on the way down, and move every frame each time. Here there are hardly any to move.
func GrowStack() {
	reserveFrame(false)
}

// reserveFrame has a large frame, which is never cleared or touched.
//
//go:noinline
func reserveFrame(use bool) {
	if use {
		var frame [usualDepth]byte
		keep(frame[:])
	}
}

//go:noinline
func keep([]byte) {}
