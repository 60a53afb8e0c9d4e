package charts

import (
	"regexp"
	"slices"
	"strings"

	"helm.sh/helm/v3/pkg/chart"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/skeg-operator/skeg/plugins/strategy"
)

// Is returns a test for rendered objects that have the same identity as object.
func Is(object *unstructured.Unstructured) func(*unstructured.Unstructured) bool {
	return func(other *unstructured.Unstructured) bool {
		return other.GetName() == object.GetName() && other.GetKind() == object.GetKind() &&
			other.GetNamespace() == object.GetNamespace() && other.GetAPIVersion() == object.GetAPIVersion()
	}
}

// Differs reports whether a new render differs from the deployed one in more than
// what is random. What is random shows as a difference between first and second,
// which are two renders of the same inputs.
func Differs(deployed, first, second []*unstructured.Unstructured) bool {
	if len(deployed) != len(first) {
		return true
	}
	unmatched := slices.Clone(deployed)
	for _, object := range first {
		twin := slices.IndexFunc(second, Is(object))
		if twin < 0 {
			// Its name is random.
			continue
		}
		at := slices.IndexFunc(unmatched, Is(object))
		if at < 0 || differs(unmatched[at].Object, object.Object, second[twin].Object) {
			return true
		}
		// A chart may render one object twice.
		unmatched, second = slices.Delete(unmatched, at, at+1), slices.Delete(slices.Clone(second), twin, twin+1)
	}
	return false
}

func differs(deployed, first, second any) bool {
	if strategy.Equal(first, second) {
		return !strategy.Equal(deployed, first)
	}
	switch first := first.(type) {
	case map[string]any:
		deployedFields, _ := deployed.(map[string]any)
		secondFields, _ := second.(map[string]any)
		for key, field := range first {
			if _, stable := secondFields[key]; stable && differs(deployedFields[key], field, secondFields[key]) {
				return true
			}
		}
		return len(first) == len(secondFields) && len(first) != len(deployedFields)
	case []any:
		deployedItems, _ := deployed.([]any)
		secondItems, _ := second.([]any)
		if len(first) != len(secondItems) || len(first) != len(deployedItems) {
			return len(first) == len(secondItems)
		}
		for i, item := range first {
			if differs(deployedItems[i], item, secondItems[i]) {
				return true
			}
		}
	case string:
		// A configuration file may have one random line, and another that did change.
		if firstLines := lines(first); len(firstLines) > 1 {
			return differs(lines(deployed), firstLines, lines(second))
		}
	}
	return false
}

// pemBlock counts as one line, since two random certificates share lines by chance.
var pemBlock = regexp.MustCompile(`(?s)-----BEGIN .*?-----END `)

func lines(value any) []any {
	text, _ := value.(string)
	var found []any
	for line := range strings.Lines(pemBlock.ReplaceAllStringFunc(text, func(block string) string { return strings.ReplaceAll(block, "\n", " ") })) {
		found = append(found, line)
	}
	return found
}

var (
	templateAction = regexp.MustCompile(`(?s)\{\{.*?\}\}`)
	// templateToken matches text in quotes too, so that a word inside it is passed over.
	templateToken = regexp.MustCompile("\"(?:[^\"\\\\]|\\\\.)*\"|`[^`]*`|[$.\\w]+")
)

// laterNow differs from now in every unit from the second to the year.
const laterNow = `(now | dateModify "9721h1m1s")`

// Later returns copies of a chart and its values in which the template function `now`
// gives another time. Helm's engine has no clock to set, so the templates are rewritten.
func Later(original *chart.Chart, values map[string]any) (*chart.Chart, map[string]any) {
	later := Copy(original)
	shiftChart(later)
	values = strategy.Clone(values)
	shiftValues(values)
	return later, values
}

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
