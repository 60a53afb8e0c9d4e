package recipe

import (
	"cmp"
	"fmt"
	"path/filepath"

	"helm.sh/helm/v3/pkg/chart"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/skeg-operator/skeg/internal/config"
	"github.com/skeg-operator/skeg/internal/helmversion"
	"github.com/skeg-operator/skeg/internal/yamlfile"
)

// Book holds the recipe of each watch whose chart could be loaded.
type Book map[schema.GroupVersionKind]*Recipe

// Load reads a watches file and its charts. If anything is [yamlfile.Fatal], the error is
// [yamlfile.Problems], and lists the warnings too.
func Load(input config.Input) (*config.File, Book, error) {
	watches, book, problems := Read(input)
	if problems.Worst() == yamlfile.Fatal {
		return nil, nil, problems
	}
	return &config.File{Watches: watches, Warnings: problems}, book, nil
}

// Read is [Load] for tools that go on to look for more problems.
func Read(input config.Input) ([]config.Watch, Book, yamlfile.Problems) {
	watches, problems := config.Read(input)
	type source struct {
		path string
		helm int
	}
	book, loaded := Book{}, map[source]*chart.Chart{}
	for _, watch := range watches {
		note := func(severity yamlfile.Severity, format string, args ...any) {
			problems = append(problems, yamlfile.Problem{Position: watch.ChartPosition, Severity: severity, Cause: fmt.Sprintf(format, args...)})
		}
		c, shared := loaded[source{watch.ChartPath, watch.Helm}]
		var err error
		switch {
		case watch.ChartFS != nil:
			c, err = loadFS(watch.ChartFS, helmversion.Of(watch.Helm))
		case watch.ChartPath == "":
			continue
		case !shared:
			c, err = LoadChart(watch.ChartPath, helmversion.Of(watch.Helm))
		}
		if err != nil {
			note(yamlfile.Fatal, "cannot load the chart %q: %v", watch.Chart, err)
			continue
		}
		if watch.ChartPath != "" {
			loaded[source{watch.ChartPath, watch.Helm}] = c
		}
		r := New(c, filepath.Base(cmp.Or(watch.Chart, c.Name())), SettingsOf(&watch))
		book[watch.GVK] = r
		if shared {
			continue
		}
		for _, address := range NewSchemas(c, r.Directory).Unresolved() {
			note(yamlfile.Advice, "values.schema.json refers to %s, which is not among the chart's files; it is never fetched, and accepts every value", address)
		}
	}
	return watches, book, problems.Sorted()
}
