package recipe

import (
	"cmp"
	"fmt"
	"path/filepath"

	"helm.sh/helm/v3/pkg/chart"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/skeg-operator/skeg/internal/config"
	"github.com/skeg-operator/skeg/internal/helmversion"
	"github.com/skeg-operator/skeg/internal/route"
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
	l := &bookLoader{problems: problems, loaded: map[chartSource]*chart.Chart{}}
	book := Book{}
	for i := range watches {
		if latest := l.load(&watches[i]); latest != nil {
			l.loadOlder(latest, watches[i].OlderCharts)
			book[watches[i].GVK] = latest
		}
	}
	return watches, book, l.problems.Sorted()
}

// bookLoader loads each chart once, however many watches have it.
type bookLoader struct {
	problems yamlfile.Problems
	loaded   map[chartSource]*chart.Chart
}

type chartSource struct {
	path string
	helm int
}

func (l *bookLoader) note(watch *config.Watch, severity yamlfile.Severity, format string, args ...any) {
	l.problems = append(l.problems, yamlfile.Problem{Position: watch.ChartPosition, Severity: severity, Cause: fmt.Sprintf(format, args...)})
}

// load returns nil if the chart cannot be loaded.
func (l *bookLoader) load(watch *config.Watch) *Recipe {
	source := chartSource{watch.ChartPath, watch.Helm}
	c, shared := l.loaded[source]
	var err error
	switch {
	case watch.ChartFS != nil:
		c, err = loadFS(watch.ChartFS, helmversion.Of(watch.Helm))
	case watch.ChartPath == "":
		return nil
	case !shared:
		c, err = LoadChart(watch.ChartPath, helmversion.Of(watch.Helm))
	}
	if err != nil {
		l.note(watch, yamlfile.Fatal, "cannot load the chart %q: %v", watch.Chart, err)
		return nil
	}
	if watch.ChartPath != "" {
		l.loaded[source] = c
	}
	r := New(c, filepath.Base(cmp.Or(watch.Chart, c.Name())), SettingsOf(watch))
	if shared {
		return r
	}
	for _, address := range NewSchemas(c, r.Directory).Unresolved() {
		l.note(watch, yamlfile.Advice, "values.schema.json refers to %s, which is not among the chart's files; it is never fetched, and accepts every value", address)
	}
	return r
}

func (l *bookLoader) loadOlder(latest *Recipe, entries []config.Watch) {
	entryOf := map[*Recipe]*config.Watch{}
	for i := range entries {
		switch older := l.load(&entries[i]); {
		case older == nil:
		case route.Compare(older.Version, latest.Version) >= 0:
			l.note(&entries[i], yamlfile.Fatal, "this chart has the version %s, which is not older than the watch's %s", older.Version, latest.Version)
		case OfVersion(older.Version, latest.Older...) != nil:
			l.note(&entries[i], yamlfile.Fatal, "olderCharts has the version %s twice", older.Version)
		default:
			latest.Older = append(latest.Older, older)
			entryOf[older] = &entries[i]
		}
	}
	for _, older := range latest.Older {
		if route.Find(older.Version, latest.Waypoint(), Waypoints(latest.Older)) == nil {
			l.note(entryOf[older], yamlfile.Advice, "by upgrade.from, no way leads from version %s to %s", older.Version, latest.Version)
		}
	}
}
