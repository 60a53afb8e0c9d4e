package recipe

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"helm.sh/helm/v3/pkg/chart"

	"github.com/skeg-operator/skeg/internal/jsonvalue"
)

// Forgotten returns the paths, with dots, of those values that an earlier chart knew and this one does
// not. A chart has no list of what it reads, so this goes by its defaults, its schema and its templates' text.
func (r *Recipe) Forgotten(earlier *chart.Chart, values map[string]any) []string {
	later, err := r.ChartFor(values)
	if err != nil {
		// The render will say what is wrong.
		return nil
	}
	var forgotten []string
	var visit func(path []string, value any)
	visit = func(path []string, value any) {
		if members := jsonvalue.Map(value); len(members) > 0 {
			for _, key := range jsonvalue.Keys(members) {
				visit(append(slices.Clip(path), key), members[key])
			}
		} else if len(path) > 0 && r.forgets(earlier, later, path) {
			forgotten = append(forgotten, strings.Join(path, "."))
		}
	}
	visit(nil, values)
	return forgotten
}

func (r *Recipe) forgets(earlier, later *chart.Chart, path []string) bool {
	isSubchart := func(d *chart.Dependency) bool {
		return d != nil && (d.Alias == path[0] || d.Alias == "" && d.Name == path[0])
	}
	switch was, is := slices.ContainsFunc(earlier.Metadata.Dependencies, isSubchart), slices.ContainsFunc(r.chart.Metadata.Dependencies, isSubchart); {
	case was && !is:
		return true
	case is && !slices.ContainsFunc(later.Metadata.Dependencies, func(d *chart.Dependency) bool { return d.Name == path[0] }):
		// The subchart is switched off, so nothing of it is known.
		return false
	}
	before, after := readingOf(earlier, path), readingOf(later, path)
	if hasDefault(earlier.Values, path) && !hasDefault(later.Values, path) {
		return after < readByName && !inSchema(later.Schema, path)
	}
	return before > unread && after == unread
}

// hasDefault counts all that lies under an empty map or a null: that is how a chart invites any keys.
func hasDefault(defaults map[string]any, path []string) bool {
	value, found := defaults[path[0]]
	members := jsonvalue.Map(value)
	if !found || len(path) == 1 || len(members) == 0 {
		return found && (len(path) == 1 || value == nil || members != nil)
	}
	return hasDefault(members, path[1:])
}

func inSchema(text []byte, path []string) bool {
	// A schema that cannot be parsed has no properties.
	schema, _ := jsonvalue.Decode(text)
	for _, key := range path {
		schema = jsonvalue.Map(schema, "properties", key)
	}
	return schema != nil
}

// valueReading is how plainly templates read a value.
type valueReading int

const (
	unread valueReading = iota
	// readWhole means that they take a map that holds it.
	readWhole
	readByName
)

func readingOf(c *chart.Chart, path []string) valueReading {
	reading := unread
	for length := range len(path) + 1 {
		name := regexp.MustCompile(regexp.QuoteMeta(strings.Join(append([]string{".Values"}, path[:length]...), ".")) + `($|[^\w.])`)
		reads := func(file *chart.File) bool {
			return file != nil && bytes.Contains(file.Data, []byte(".Values")) && name.Match(file.Data)
		}
		switch {
		case !slices.ContainsFunc(slices.Concat(c.Templates, c.Files), reads):
		case length == len(path):
			reading = readByName
		default:
			reading = readWhole
		}
	}
	for _, subchart := range c.Dependencies() {
		switch {
		case path[0] == "global":
			reading = max(reading, readingOf(subchart, path))
		case path[0] == subchart.Name() && len(path) > 1:
			reading = max(reading, readingOf(subchart, path[1:]))
		case subchart.Metadata.Type == "library":
			// Its templates run with its parent's values.
			reading = max(reading, readingOf(subchart, path))
		}
	}
	return reading
}
