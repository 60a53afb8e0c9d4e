package helmversion

import (
	"fmt"
	"path"
	"strings"
	"text/template"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"
	"helm.sh/helm/v4/pkg/chart/common"
	chart4 "helm.sh/helm/v4/pkg/chart/v2"
)

// setUpFunc is the name by which templates call [chartAdapter.setUp].
const setUpFunc = "skegSetUpContext"

// chartAdapter hands a Helm 3 chart to Helm 4's engine.
//
// That engine gives .Chart and .Values other types, and templates can tell: `toYaml .Chart` has other keys.
// So the adapter adds a template to each chart, which runs first and puts Helm 3's in the context.
// One walk over .Subcharts would not do, since it has only one of two subcharts that share a name.
type chartAdapter struct {
	// directory holds the added templates. It is deeper than any other, as the engine runs the deepest path first.
	directory string
	scopes    []scope
}

// scope is what the templates of one chart see in Helm 3.
type scope struct {
	setUpPath string
	chart     chartObject
	values    chartutil.Values
}

// chartObject is .Chart. It is an alias because Helm 3's type has no name.
type chartObject = struct {
	chart.Metadata
	IsRoot bool
}

func newChartAdapter(c *chart.Chart) *chartAdapter {
	return &chartAdapter{directory: strings.Repeat("setup/", depth(c)+1)}
}

// depth returns the most slashes in the path of any template.
func depth(c *chart.Chart) int {
	deepest := 0
	for _, file := range c.Templates {
		deepest = max(deepest, strings.Count(path.Join(c.ChartFullPath(), file.Name), "/"))
	}
	for _, subchart := range c.Dependencies() {
		deepest = max(deepest, depth(subchart))
	}
	return deepest
}

// convert returns as much of a chart and its subcharts as the engine reads.
func (a *chartAdapter) convert(c *chart.Chart, values chartutil.Values) *chart4.Chart {
	setUp := &common.File{
		Name: fmt.Sprint(a.directory, len(a.scopes)),
		Data: fmt.Appendf(nil, "{{ %s %d . }}", setUpFunc, len(a.scopes)),
	}
	a.scopes = append(a.scopes, scope{
		setUpPath: path.Join(c.ChartFullPath(), setUp.Name),
		chart:     chartObject{*c.Metadata, c.IsRoot()},
		values:    values,
	})

	// The engine would not run the added template of a library, so it is not told the chart's type.
	converted := &chart4.Chart{Metadata: &chart4.Metadata{Name: c.Name()}, Templates: []*common.File{setUp}}
	isLibrary := strings.EqualFold(c.Metadata.Type, "library")
	for _, file := range c.Templates {
		if !isLibrary || strings.HasPrefix(path.Base(file.Name), "_") {
			converted.Templates = append(converted.Templates, &common.File{Name: file.Name, Data: file.Data})
		}
	}
	for _, file := range c.Files {
		converted.Files = append(converted.Files, &common.File{Name: file.Name, Data: file.Data})
	}
	for _, subchart := range c.Dependencies() {
		own, err := values.Table(subchart.Name())
		if err != nil {
			own = chartutil.Values{}
		}
		converted.AddDependency(a.convert(subchart, own))
	}
	return converted
}

// setUp changes the context that all templates of one chart share.
func (a *chartAdapter) setUp(number int, context map[string]any) string {
	context["Chart"] = a.scopes[number].chart
	context["Values"] = a.scopes[number].values
	// The engine has noted the added template here, and a parent would see that through .Subcharts.
	delete(context, "Template")
	return ""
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
			return "", fmt.Errorf("function %q is only in Helm 4; set `helm: 4` in watches.yaml", name)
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
