// Package render turns a recipe and values into a manifest, hooks and notes. It is the one
// render path, for the operator and the commands alike.
//
// Go cannot stop a template, or bound its memory. So each render runs in a child process, which
// is killed when it passes a limit. The child is the running program itself, started again with
// a marker that this package's init function sees, so a program that imports the package needs
// nothing more. The child has no credentials: it asks its parent for whatever the chart looks up.
package render

import (
	"context"
	"slices"

	"github.com/skeg-operator/skeg/internal/generated"
	"github.com/skeg-operator/skeg/internal/pool"
	"github.com/skeg-operator/skeg/internal/recipe"
)

// Request is one render.
type Request struct {
	Recipe *recipe.Recipe
	Inputs Inputs
	// Lookup answers the chart's requests to the API server by their path, with nil for "not found".
	// If it is nil itself, `lookup` finds nothing.
	Lookup func(ctx context.Context, path string) ([]byte, error)
	// Suspect is set if the last render for this release passed a limit. Such renders run one at a time.
	Suspect bool
	// Yielder, if set, is told when the render turns out to be a long one.
	Yielder *pool.Yielder
}

// Inputs are all that the templates are told, besides what they look up.
type Inputs struct {
	Values map[string]any
	// Name, Namespace, Revision and Install make up .Release.
	Name, Namespace string
	Revision        int
	Install         bool
	Capabilities    Capabilities
	// Later sets the clock forward, so that whatever is read off it differs from another render's.
	Later bool
	// KeepNulls renders a recipe for Helm 3 with [helmversion.ThreeKeepingNulls].
	KeepNulls bool
	// Replay has the random functions repeat an earlier render, with the values in use. If it is nil, every value is new.
	Replay  *generated.Replay
	Options Options
}

// Options are those of Helm's that bear on a render.
type Options struct {
	SkipSchema, SubchartNotes, EnableDNS bool
}

// Capabilities is what the templates are told of the cluster.
type Capabilities struct {
	Version, Major, Minor string
	// APIs are written group/version and group/version/Kind.
	APIs []string
}

// Output is what a chart renders, and what a release record keeps of that.
type Output struct {
	Manifest, Notes string
	Hooks           []Hook
}

// Result is how a render went. After a failure, it still tells what was asked up to then.
type Result struct {
	Output Output
	// Asked holds the answer to each question about an API. AskedAll is set if the whole list was printed.
	Asked    map[string]bool
	AskedAll bool
	// Draws is what the random functions returned. It holds passwords.
	Draws generated.Draws
	// Warnings are Helm's. They may quote values.
	Warnings []string
}

// Hook is a manifest that Helm runs at some events in a release's life.
type Hook struct {
	Name, Kind, Path, Manifest string
	Events, DeletePolicies     []string
	// LogPolicies say when `helm test` prints the logs of the hook.
	LogPolicies []string
	Weight      int
}

// The events of hooks that the operator asks about.
const (
	PreInstall   = "pre-install"
	PostInstall  = "post-install"
	PreUpgrade   = "pre-upgrade"
	PostUpgrade  = "post-upgrade"
	PreRollback  = "pre-rollback"
	PostRollback = "post-rollback"
	PreDelete    = "pre-delete"
	PostDelete   = "post-delete"
	Test         = "test"
)

// RunsAt reports whether the hook runs at any of some events.
func (h Hook) RunsAt(events ...string) bool {
	return slices.ContainsFunc(h.Events, func(event string) bool { return slices.Contains(events, event) })
}

// IsTest reports whether the hook is only for `helm test`, which the operator runs only at the health gate, and only on request.
func (h Hook) IsTest() bool {
	return !slices.ContainsFunc(h.Events, func(event string) bool { return event != Test })
}

// ChartError is a fault in the chart or its values. The same inputs will fail in the same way.
type ChartError struct{ Message string }

func (e *ChartError) Error() string { return e.Message }

// LimitError is a render that was stopped for taking too much time or memory.
type LimitError struct {
	Message string
	// crowded is set if other renders were using memory at the time.
	crowded bool
	// crash is how the process ended, if the renderer did not end it.
	crash error
}

func (e *LimitError) Error() string { return e.Message }
func (e *LimitError) Unwrap() error { return e.crash }
