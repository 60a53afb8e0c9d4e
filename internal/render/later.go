package render

import (
	"regexp"
	"strings"

	"helm.sh/helm/v3/pkg/chart"
)

var (
	templateAction = regexp.MustCompile(`(?s)\{\{.*?\}\}`)
	// templateToken matches text in quotes too, so that a word inside it is passed over.
	templateToken = regexp.MustCompile("\"(?:[^\"\\\\]|\\\\.)*\"|`[^`]*`|[$.\\w]+")
)

// laterNow differs from now in every unit from the second to the year.
const laterNow = `(now | dateModify "9721h1m1s")`

// shiftChart and shiftValues make the template function `now` give another time. Helm's
// engine has no clock to set, so the templates are rewritten.
func shiftChart(c *chart.Chart) {
	shift := func(files []*chart.File) []*chart.File {
		shifted := make([]*chart.File, len(files))
		for i, file := range files {
			shifted[i] = &chart.File{Name: file.Name, Data: []byte(shiftText(string(file.Data)))}
		}
		return shifted
	}
	c.Templates, c.Files = shift(c.Templates), shift(c.Files)
	shiftValues(c.Values)
	for _, subchart := range c.Dependencies() {
		shiftChart(subchart)
	}
}

// shiftValues reaches the templates that a chart passes to `tpl`.
func shiftValues(value any) any {
	switch value := value.(type) {
	case map[string]any:
		for key, field := range value {
			value[key] = shiftValues(field)
		}
	case []any:
		for i, item := range value {
			value[i] = shiftValues(item)
		}
	case string:
		return shiftText(value)
	}
	return value
}

func shiftText(text string) string {
	if !strings.Contains(text, "now") {
		return text
	}
	return templateAction.ReplaceAllStringFunc(text, func(action string) string {
		return templateToken.ReplaceAllStringFunc(action, func(token string) string {
			if token == "now" {
				return laterNow
			}
			return token
		})
	})
}
