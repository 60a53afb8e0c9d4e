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

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chart/loader"

	"github.com/skeg-operator/skeg/internal/memory"
	"github.com/skeg-operator/skeg/internal/recipe"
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
	// chart and schemas are those of the last render.
	chart   *chart.Chart
	schemas *recipe.Schemas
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
	err := c.load(o)
	if err == nil {
		var lookups http.RoundTripper
		if o.CanLookUp {
			lookups = c
		}
		result.Output, err = execute(recipe.Copy(c.chart), c.schemas, o.Inputs, lookups, result)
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

func (c *child) load(o *renderOrder) error {
	if o.Files == nil && c.chart != nil {
		return nil
	}
	files := make([]*loader.BufferedFile, len(o.Files))
	for i, file := range o.Files {
		files[i] = &loader.BufferedFile{Name: file.Name, Data: file.Data}
	}
	c.chart, c.schemas = nil, nil
	loaded, err := loader.LoadFiles(files)
	if err == nil {
		c.chart, c.schemas = loaded, recipe.NewSchemas(loaded, o.Directory)
	}
	return err
}

// RoundTrip passes the requests of the template function `lookup` to the parent.
func (c *child) RoundTrip(request *http.Request) (*http.Response, error) {
	c.send(report{Lookup: request.URL.Path})
	given := (<-c.orders).Answer
	if given.Failure != "" {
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
