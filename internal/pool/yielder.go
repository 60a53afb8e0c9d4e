package pool

import (
	"sync/atomic"
)

// Yielder lets the clients that a series of tasks work with release the permit of the present task.
// It is safe for concurrent use. A nil Yielder, or one that holds no permit, does nothing.
type Yielder struct {
	permit atomic.Pointer[Permit]
}

// Hold makes a permit the one to release.
func (y *Yielder) Hold(permit *Permit) {
	y.permit.Store(permit)
}

func (y *Yielder) held() *Permit {
	if y == nil {
		return nil
	}
	return y.permit.Load()
}

// Yield releases the permit, because a long wait is ahead.
func (y *Yielder) Yield() {
	if permit := y.held(); permit != nil {
		permit.Release()
	}
}

// IfSlow marks a call to another process, until end is called. It releases the permit if the answer is slow to come.
func (y *Yielder) IfSlow() (end func()) {
	return y.held().ReleaseIfSlow()
}
