package render

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"runtime"
	"runtime/debug"
	"strings"

	"github.com/skeg-operator/skeg/internal/helmversion"
	"github.com/skeg-operator/skeg/internal/memory"
)

func init() {
	if os.Getenv(marker) != "" {
		serve()
	}
}

// child is the state of a render process, which renders one chart at a time.
type child struct {
	pipe   pipe
	orders chan order
	// loaded is the chart of the last render.
	loaded *loadedChart
	// hasLookupFailed is set if a lookup of the present render has got no answer.
	hasLookupFailed bool
}

// leastGarbage is what a few renders of a small chart leave.
const leastGarbage = 8 << 20

// serve never returns. The process ends when its parent closes the pipe or dies, even amid a render.
func serve() {
	fmt.Print("\n" + marker + "\n")
	memory.Pace(leastGarbage)
	runtime.MemProfileRate = 0
	c := &child{pipe: pipe{os.Stdin, os.Stdout}, orders: make(chan order)}
	go func() {
		for {
			var next order
			if c.pipe.receive(&next) != nil {
				os.Exit(0)
			}
			c.orders <- next
		}
	}()
	for next := range c.orders {
		c.send(c.run(next.Render))
	}
}

func (c *child) send(message report) {
	if c.pipe.send(message) != nil {
		os.Exit(1)
	}
}

// Bounds on what a render hands to its parent, which has to hold it.
const (
	maxOutput   = 16 << 20
	maxMessage  = 16 << 10
	maxWarnings = 20
)

func (c *child) run(o *renderOrder) report {
	debug.SetMemoryLimit(o.Memory * 3 / 4)
	var warnings bytes.Buffer
	log.SetFlags(0)
	log.SetOutput(&warnings)
	result := &Result{Asked: map[string]bool{}}
	var err error
	if o.Files != nil || c.loaded == nil {
		c.loaded, err = load(helmversion.Of(o.Helm), o.Files, o.Directory)
	}
	if err == nil {
		result.Output, err = c.execute(o, result)
	}
	if err == nil {
		result.Output, err = result.Output.patched(o.Patches, o.Inputs.Namespace)
	}
	for line := range strings.Lines(warnings.String()) {
		if len(result.Warnings) < maxWarnings {
			result.Warnings = append(result.Warnings, shorten(strings.TrimSpace(line)))
		}
	}
	if size := result.Output.size(); size > maxOutput {
		err = fmt.Errorf("the release is too large: the chart renders %d bytes, and the limit is %d MiB", size, maxOutput>>20)
	}
	if err != nil {
		result.Output = Output{}
		return report{Result: result, Failure: shorten(err.Error())}
	}
	return report{Result: result}
}

func (o Output) size() int {
	size := len(o.Manifest) + len(o.Notes)
	for _, hook := range o.Hooks {
		size += len(hook.Manifest)
	}
	return size
}

// shorten keeps both ends of a long message, since a template's error names its cause last.
// It cuts between words, because half a secret would not be masked.
func shorten(message string) string {
	if len(message) <= maxMessage {
		return message
	}
	start, end := message[:maxMessage/2], message[len(message)-maxMessage/2:]
	_, end, _ = strings.Cut(end, " ")
	return start[:max(strings.LastIndex(start, " "), 0)] + " ... " + end
}

// execute renders the loaded chart. If that fails under Helm 3 and would not under Helm 4, the error says so.
func (c *child) execute(o *renderOrder, result *Result) (Output, error) {
	var lookups http.RoundTripper
	if o.CanLookUp {
		lookups = c
	}
	c.hasLookupFailed = false
	output, err := c.loaded.execute(o.Inputs, lookups, result)
	if err == nil || !c.mayRenderUnderFour(o.Inputs, err) {
		return output, err
	}
	log.SetOutput(io.Discard)
	underFour, failure := load(helmversion.Four, c.loaded.chart.Raw, o.Directory)
	if failure == nil {
		_, failure = underFour.execute(o.Inputs, lookups, &Result{Asked: map[string]bool{}})
	}
	if failure == nil {
		err = fmt.Errorf("%w; the chart does render with `helm: 4` in watches.yaml", err)
	}
	return output, err
}

// mayRenderUnderFour reports whether it is worth finding out if Helm 4 would get past an error.
func (c *child) mayRenderUnderFour(in Inputs, err error) bool {
	isUnderThree := c.loaded.helm != helmversion.Four && !in.KeepNulls
	saysSoAlready := strings.Contains(err.Error(), "helm: 4")
	return isUnderThree && !saysSoAlready && !c.hasLookupFailed
}

// RoundTrip passes the requests of the template function `lookup` to the parent.
func (c *child) RoundTrip(request *http.Request) (*http.Response, error) {
	c.send(report{Lookup: request.URL.Path})
	given := (<-c.orders).Answer
	if given.Failure != "" {
		c.hasLookupFailed = true
		return nil, errors.New(given.Failure)
	}
	response := &http.Response{
		StatusCode: http.StatusOK, Request: request,
		Header: http.Header{"Content-Type": {"application/json"}}, Body: io.NopCloser(bytes.NewReader(given.Body)),
	}
	if given.Body == nil {
		response.StatusCode = http.StatusNotFound
	}
	return response, nil
}
