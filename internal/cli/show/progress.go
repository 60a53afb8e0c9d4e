package show

import (
	"fmt"
	"io"
	"sync/atomic"
	"time"
)

// Progress says how far long work has got: on one line of a terminal, or every few
// seconds in a log. Quick work prints nothing.
type Progress struct {
	done           atomic.Int64
	finish, closed chan struct{}
}

// StartProgress begins to count up to a total.
func StartProgress(out io.Writer, verb, noun string, total int) *Progress {
	const eraseLine = "\r\x1b[K"
	every, before, after, last := 5*time.Second, "", "\n", ""
	if isTerminal(out) {
		every, before, after, last = time.Second/2, eraseLine, "", eraseLine
	}
	p := &Progress{finish: make(chan struct{}), closed: make(chan struct{})}
	go func() {
		defer close(p.closed)
		ticks := time.Tick(every)
		for shown := ""; ; shown = last {
			select {
			case <-ticks:
				_, _ = fmt.Fprintf(out, "%s%s %d of %s%s", before, verb, p.done.Load(), Count(total, noun), after)
			case <-p.finish:
				_, _ = io.WriteString(out, shown)
				return
			}
		}
	}()
	return p
}

// Step counts one more as done.
func (p *Progress) Step() {
	p.done.Add(1)
}

// Stop erases what was shown.
func (p *Progress) Stop() {
	close(p.finish)
	<-p.closed
}
