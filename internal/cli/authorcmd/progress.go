package authorcmd

import (
	"fmt"
	"io"
	"sync/atomic"
	"time"
)

// progress says how far long work has got: on one line of a terminal, or every few
// seconds in a log. Quick work prints nothing.
type progress struct {
	done           atomic.Int64
	finish, closed chan struct{}
}

func startProgress(out io.Writer, verb, noun string, total int) *progress {
	const eraseLine = "\r\x1b[K"
	every, before, after, last := 5*time.Second, "", "\n", ""
	if isTerminal(out) {
		every, before, after, last = time.Second/2, eraseLine, "", eraseLine
	}
	p := &progress{finish: make(chan struct{}), closed: make(chan struct{})}
	go func() {
		defer close(p.closed)
		ticks := time.Tick(every)
		for shown := ""; ; shown = last {
			select {
			case <-ticks:
				_, _ = fmt.Fprintf(out, "%s%s %d of %s%s", before, verb, p.done.Load(), count(total, noun), after)
			case <-p.finish:
				_, _ = io.WriteString(out, shown)
				return
			}
		}
	}()
	return p
}

func (p *progress) step() {
	p.done.Add(1)
}

func (p *progress) stop() {
	close(p.finish)
	<-p.closed
}
