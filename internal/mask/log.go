package mask

import (
	"io"
	"sync"

	"github.com/go-logr/logr"
)

// Registry masks text that may come from any release, such as a strategy's output.
// Its zero value is empty.
type Registry struct {
	sets sync.Map
}

// Add includes a set, until remove is called.
func (r *Registry) Add(set *Set) (remove func()) {
	r.sets.Store(set, nil)
	return func() { r.sets.Delete(set) }
}

// Text masks a message with every set.
func (r *Registry) Text(text string) string {
	for key := range r.sets.Range {
		if set, ok := key.(*Set); ok {
			text = set.Text(text)
		}
	}
	return text
}

// Writer masks each write on its way to w.
func (r *Registry) Writer(w io.Writer) io.Writer {
	return maskingWriter{r, w}
}

type maskingWriter struct {
	registry *Registry
	next     io.Writer
}

func (w maskingWriter) Write(text []byte) (int, error) {
	_, err := io.WriteString(w.next, w.registry.Text(string(text)))
	return len(text), err
}

// maxVerbosity is below the levels at which client-go logs the bodies of requests.
const maxVerbosity = 7

// Logger returns a logger that drops the levels at which libraries log whole objects.
func Logger(log logr.Logger) logr.Logger {
	if log.GetSink() == nil {
		return log
	}
	return log.WithSink(cappedSink{log.GetSink()})
}

type cappedSink struct{ logr.LogSink }

func (s cappedSink) Enabled(level int) bool {
	return level <= maxVerbosity && s.LogSink.Enabled(level)
}

func (s cappedSink) WithValues(keysAndValues ...any) logr.LogSink {
	return cappedSink{s.LogSink.WithValues(keysAndValues...)}
}

func (s cappedSink) WithName(name string) logr.LogSink {
	return cappedSink{s.LogSink.WithName(name)}
}
