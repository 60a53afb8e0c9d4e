package cli

import (
	"syscall"
	"time"
)

// timerSlack is how late the kernel may end a sleep, so as to end several at once. While any goroutine runs, Go's
// runtime keeps a thread that sleeps 20 µs at a time. With the usual slack of 50 µs, that is a tenth of an install's CPU.
// It has to stay below the interval at which a render's memory is read.
const timerSlack = 4 * time.Millisecond

// relaxTimers sets the slack of all threads, which later threads and child processes inherit. It fails in a build with cgo.
func relaxTimers() error {
	if _, _, failure := syscall.AllThreadsSyscall(syscall.SYS_PRCTL, syscall.PR_SET_TIMERSLACK, uintptr(timerSlack), 0); failure != 0 {
		return failure
	}
	return nil
}
