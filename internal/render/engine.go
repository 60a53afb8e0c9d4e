package render

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"strings"
	"text/template"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"
	"helm.sh/helm/v4/pkg/chart/common"
	"helm.sh/helm/v4/pkg/engine"
	"k8s.io/client-go/rest"
)

// templateEngine renders what Helm 3's engine would.
// It runs Helm 4's, because only that one lets a caller replace template functions.
type templateEngine struct {
	// funcs take the place of Helm's functions of the same names.
	funcs template.FuncMap
	// lookups answers `lookup`. If it is nil, `lookup` finds nothing.
	lookups   http.RoundTripper
	enableDNS bool
}

// render returns the text of each template by its path. Top is the context that Helm 3 makes for a chart.
func (e templateEngine) render(c *chart.Chart, top chartutil.Values) (map[string]string, error) {
	var helm4 engine.Engine
	if e.lookups != nil {
		// No request leaves the process, so the host is only a name.
		helm4 = engine.New(&rest.Config{Host: "http://parent.invalid", Transport: e.lookups, QPS: -1})
	}
	helm4.EnableDNS = e.enableDNS

	values, _ := top["Values"].(chartutil.Values)
	adapter := newChartAdapter(c)
	converted := adapter.convert(c, values)
	helm4.CustomTemplateFuncs = helm3Funcs()
	helm4.CustomTemplateFuncs[setUpFunc] = adapter.setUp
	maps.Copy(helm4.CustomTemplateFuncs, e.funcs)

	files, err := helm4.RenderWithContext(context.Background(), converted, common.Values(top))
	if err != nil {
		return nil, onOneLine(err)
	}
	for _, scope := range adapter.scopes {
		delete(files, scope.setUpPath)
	}
	return files, nil
}

// onlyInHelm4 are the functions that Helm 4's engine has added.
// A chart that used one could not be handed back to Helm 3.
var onlyInHelm4 = []string{
	"mustToYaml", "mustToToml", "mustToDuration",
	"durationNanoseconds", "durationMicroseconds", "durationMilliseconds", "durationSeconds",
	"durationMinutes", "durationHours", "durationDays", "durationWeeks",
	"durationRoundTo", "durationTruncateTo",
}

// helm3Funcs returns the functions through which a template could tell the engines apart.
func helm3Funcs() template.FuncMap {
	funcs := template.FuncMap{
		"typeOf": typeOf,
		"typeIs": func(name string, value any) bool { return typeOf(value) == name },
		"typeIsLike": func(name string, value any) bool {
			return typeOf(value) == name || typeOf(value) == "*"+name
		},
	}
	for _, name := range onlyInHelm4 {
		funcs[name] = func(...any) (string, error) {
			return "", fmt.Errorf("function %q is only in Helm 4, and charts are rendered as in Helm 3", name)
		}
	}
	return funcs
}

// typeOf gives Helm 3's name for the type of $ and .Template, which the engine makes anew for each template.
func typeOf(value any) string {
	if values, isHelm4 := value.(common.Values); isHelm4 {
		value = chartutil.Values(values)
	}
	return fmt.Sprintf("%T", value)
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
