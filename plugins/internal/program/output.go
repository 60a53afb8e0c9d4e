package program

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

const (
	// A longer line is left out whole, since cutting it could split a secret so
	// that it is no longer recognised.
	maxLineBytes = 32 << 10

	// Lines beyond this rate are counted and not logged.
	linesPerSecond, lineBurst = 20, 200

	// Output beyond this rate ends the program. Each line counts lineCost bytes more,
	// so that short ones cannot keep the operator busy either.
	floodBytesPerSecond, floodBurst, lineCost = 1 << 20, 8 << 20, 128

	maxQuoteBytes = 200
)

var (
	errFlood = errors.New("it flooded its output")

	// crashLine finds the line that explains a crash among those of a stack trace.
	crashLine = regexp.MustCompile(`^(panic|fatal error|\w*(Error|Exception))\b.*:`)
)

// output turns all that a program prints into a bounded number of log lines.
type output struct {
	config  Config
	onFlood func()
	lines   *rate.Limiter
	volume  *rate.Limiter

	mu      sync.Mutex
	dropped int
	last    string // Redacted only when it is used.
	lastAt  time.Time
	crashed bool // Whether last is a crashLine.
}

func newOutput(config Config, onFlood func()) *output {
	return &output{
		config:  config,
		onFlood: onFlood,
		lines:   rate.NewLimiter(linesPerSecond, lineBurst),
		volume:  rate.NewLimiter(floodBytesPerSecond, floodBurst),
	}
}

func (o *output) line(text string) {
	if strings.TrimSpace(text) == "" {
		return
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	now := time.Now()
	if crashed := crashLine.MatchString(text); crashed || !o.crashed || now.Sub(o.lastAt) > time.Second {
		o.last, o.lastAt, o.crashed = text, now, crashed
	}
	if !o.lines.AllowN(now, 1) {
		o.dropped++
		return
	}
	o.reportDropped()
	o.config.Output(o.config.Redact(text))
}

func (o *output) reportDropped() {
	if o.dropped > 0 {
		o.config.Output(fmt.Sprintf("(%d lines left out)", o.dropped))
		o.dropped = 0
	}
}

// lastWords returns the recent line most likely to explain an exit, if there is one.
func (o *output) lastWords() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	if time.Since(o.lastAt) > 5*time.Second {
		return ""
	}
	return shorten(o.config.Redact(o.last))
}

// stream returns a writer for one of the program's streams.
func (o *output) stream() io.WriteCloser { return &stream{output: o} }

type stream struct {
	*output
	pending []byte
	length  int // Of the line so far, including what pending has no room for.
	flooded bool
}

func (s *stream) Write(data []byte) (int, error) {
	if s.flooded || !s.volume.AllowN(time.Now(), len(data)+lineCost*bytes.Count(data, []byte("\n"))) {
		s.flooded, s.pending, s.length = true, nil, 0
		s.onFlood()
		return 0, errFlood
	}
	for piece := range bytes.Lines(data) {
		s.length += len(piece)
		if s.length <= maxLineBytes {
			s.pending = append(s.pending, piece...)
		}
		if piece[len(piece)-1] == '\n' {
			s.flush()
		}
	}
	return len(data), nil
}

func (s *stream) flush() {
	if s.length > maxLineBytes {
		s.line(fmt.Sprintf("(a line of %d bytes left out)", s.length))
	} else {
		s.line(strings.TrimRight(string(s.pending), "\r\n"))
	}
	s.pending, s.length = s.pending[:0], 0
}

func (s *stream) Close() error {
	s.flush()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.reportDropped()
	return nil
}

// shorten fits redacted text into an error message.
func shorten(text string) string {
	if len(text) > maxQuoteBytes {
		text = text[:maxQuoteBytes] + "..."
	}
	return strings.ToValidUTF8(text, "")
}
