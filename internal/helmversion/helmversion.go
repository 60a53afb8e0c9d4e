// Package helmversion is all that differs between rendering with Helm 3 and with Helm 4.
//
// Everywhere else a chart has Helm 3's type, which is also the form that a record stores. [Four] converts it for each call.
package helmversion

import (
	"errors"
	"maps"
	"net/http"
	"regexp"
	"strings"
	"text/template"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/release"
	"helm.sh/helm/v4/pkg/engine"
	"k8s.io/client-go/rest"
)

// Version is one major version of Helm. Its methods are the stages of a render, in their order.
type Version interface {
	// Number is the value of `helm` in watches.yaml.
	Number() int
	// Read loads a chart from a directory or an archive, and Load from its raw files.
	Read(location string) (*chart.Chart, error)
	Load(files []*chart.File) (*chart.Chart, error)
	// Resolve returns a chart with only the subcharts that some values switch on, and with the values that it imports from them.
	// It may change both arguments.
	Resolve(c *chart.Chart, values map[string]any) (*chart.Chart, error)
	// Coalesce returns some values with the defaults of a resolved chart beneath them.
	Coalesce(c *chart.Chart, values map[string]any) (map[string]any, error)
	// BuildInfo is .Capabilities.HelmVersion. Helm does not export its type.
	BuildInfo() any
	// Execute returns the text of each template of a resolved chart, by its path.
	Execute(c *chart.Chart, in Context) (map[string]string, error)
	// Sort parts that text into hooks, and a manifest in the order of installing.
	Sort(files map[string]string) (hooks []*release.Hook, manifest string, err error)
}

// The versions.
var (
	// Three renders as helm-operator does.
	Three Version = three{}
	// Four renders as the Helm 4 CLI does.
	Four Version = four{}
	// ThreeKeepingNulls leaves a null in the values where Helm 3.19.5 and later do. Skeg v0.2.0 has made its revisions so.
	ThreeKeepingNulls Version = three{keepsNulls: true}
)

// Of returns the version with a number. Zero stands for the default.
func Of(number int) Version {
	if number == Four.Number() {
		return Four
	}
	return Three
}

// Context is all that templates are given.
type Context struct {
	// Values, Release and Capabilities are the objects of those names.
	Values, Release map[string]any
	Capabilities    any
	// Funcs take the place of Helm's functions of the same names.
	Funcs template.FuncMap
	// Lookups answers `lookup`. If it is nil, `lookup` finds nothing.
	Lookups   http.RoundTripper
	EnableDNS bool
}

// engine returns Helm 4's. It runs the templates for both versions, because only that one lets a caller replace functions.
func (in Context) engine() engine.Engine {
	var e engine.Engine
	if in.Lookups != nil {
		// No request leaves the process, so the host is only a name.
		e = engine.New(&rest.Config{Host: "http://parent.invalid", Transport: in.Lookups, QPS: -1})
	}
	e.EnableDNS = in.EnableDNS
	e.CustomTemplateFuncs = template.FuncMap{}
	maps.Copy(e.CustomTemplateFuncs, in.Funcs)
	return e
}

// document is one entry of a manifest.
func document(source, content string) string {
	return "---\n# Source: " + source + "\n" + content + "\n"
}

// traceStep is one template in the trace that Helm 4 makes of an error: its place, and what it was executing.
var traceStep = regexp.MustCompile(`(?:^|\n)(.+:\d+:\d+)\n  (executing ".*>:)\n    `)

// onOneLine folds a trace back into Helm 3's message, which suits a condition or an event.
func onOneLine(err error) error {
	message := err.Error()
	if at := traceStep.FindStringIndex(message); at == nil || at[0] > 0 {
		return err
	}
	message = traceStep.ReplaceAllString(message, " template: $1: $2 ")
	message = strings.ReplaceAll(message, "\ntemplate: ", " template: ")
	return errors.New(strings.TrimSpace(message))
}
