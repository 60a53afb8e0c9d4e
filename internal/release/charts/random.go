package charts

import (
	"encoding/base64"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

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
		if at < 0 || FieldDiffers(unmatched[at].Object, object.Object, second[twin].Object) {
			return true
		}
		// A chart may render one object twice.
		unmatched, second = slices.Delete(unmatched, at, at+1), slices.Delete(slices.Clone(second), twin, twin+1)
	}
	return false
}

// FieldDiffers is [Differs] for one value of an object.
func FieldDiffers(deployed, first, second any) bool {
	if strategy.Equal(first, second) {
		return !strategy.Equal(deployed, first)
	}
	switch first := first.(type) {
	case map[string]any:
		deployedFields, _ := deployed.(map[string]any)
		secondFields, _ := second.(map[string]any)
		for key, field := range first {
			if _, stable := secondFields[key]; stable && FieldDiffers(deployedFields[key], field, secondFields[key]) {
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
			if FieldDiffers(deployedItems[i], item, secondItems[i]) {
				return true
			}
		}
	case string:
		deployedText, _ := deployed.(string)
		secondText, _ := second.(string)
		return textDiffers(deployedText, first, secondText)
	}
	return false
}

// textDiffers looks into text that is random in part, such as a configuration file
// or a URL with a password in it.
func textDiffers(deployed, first, second string) bool {
	if plain := decoded(deployed, first, second); plain != nil {
		deployed, first, second = plain[0], plain[1], plain[2]
	}
	if firstLines := lines(first); len(firstLines) > 1 {
		return FieldDiffers(lines(deployed), firstLines, lines(second))
	}
	words := [3][]string{wordsOf(deployed), wordsOf(first), wordsOf(second)}
	// The random part may have any number of words, so only those before and after it count.
	for range 2 {
		for i := 0; i < min(len(words[1]), len(words[2]))-1 && words[1][i] == words[2][i]; i++ {
			if len(words[1][i]) >= minStableWord && (i >= len(words[0]) || words[0][i] != words[1][i]) {
				return true
			}
		}
		for _, list := range words {
			slices.Reverse(list)
		}
	}
	return false
}

// minStableWord is the length from which two renders do not share a word by chance.
const minStableWord = 4

// word takes in the alphabet of base64, so that encoded bytes are one word.
var word = regexp.MustCompile(`[\w+/=.]+`)

func wordsOf(text string) []string {
	return word.FindAllString(joinPEM(text), -1)
}

// decoded returns texts out of base64, as in a Secret, or nil if one is not text in base64.
func decoded(texts ...string) []string {
	plain := make([]string, len(texts))
	for i, text := range texts {
		raw, err := base64.StdEncoding.DecodeString(text)
		if plain[i] = string(raw); err != nil || !utf8.Valid(raw) {
			return nil
		}
	}
	return plain
}

// pemBlock counts as one line, since two random certificates share lines by chance.
var pemBlock = regexp.MustCompile(`(?s)-----BEGIN .*?-----END `)

func joinPEM(text string) string {
	return pemBlock.ReplaceAllStringFunc(text, func(block string) string { return strings.Join(strings.Fields(block), "") })
}

func lines(text string) []any {
	var found []any
	for line := range strings.Lines(joinPEM(text)) {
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
