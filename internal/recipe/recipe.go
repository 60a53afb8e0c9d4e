// Package recipe holds what the operator gives every release of a kind: the chart, and the
// watch's helm, overrideValues, fixedValues and patches. A recipe never changes once it is loaded.
package recipe

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/strvals"

	"github.com/skeg-operator/skeg/internal/config"
	"github.com/skeg-operator/skeg/internal/helmversion"
	"github.com/skeg-operator/skeg/internal/jsonvalue"
	"github.com/skeg-operator/skeg/internal/mapping"
)

// Recipe is a chart with its settings. Its digests are stored, so their forms must not change.
type Recipe struct {
	// Name and Version are the chart's.
	Name, Version string
	// ChartDigest is that of the chart's files, and of the version of Helm that reads them.
	ChartDigest string
	// Digest also covers the patches, and so all that a render goes by besides the values.
	Digest string
	// ID also covers the values that the recipe sets or makes, and its `upgrade.from`. It fits into a label.
	ID string
	// Directory is the last part of the path that the chart was loaded from.
	Directory string
	// Reads is how much of the cluster's capabilities the chart's own files may read.
	Reads Reading

	// Older are the recipes of the watch's olderCharts, if this is its latest. They are no part of this one.
	Older []*Recipe

	// mapping compiles the settings' Values when they are first needed.
	mapping  func() (*mapping.Mapping, error)
	chart    *chart.Chart
	settings Settings
}

// Settings are all of a recipe but its chart.
type Settings struct {
	Overrides map[string]string `json:"overrides,omitempty"`
	Fixed     map[string]any    `json:"fixed,omitempty"`
	Patches   []config.Patch    `json:"patches,omitempty"`
	// Helm is 4, or 0 for Helm 3, so that the recipes of earlier versions keep their IDs.
	Helm int `json:"helm,omitempty"`
	// Values is the watch's `values`, or nil. From is its `upgrade.from`.
	Values map[string]any `json:"values,omitzero"`
	From   string         `json:"from,omitempty"`
}

// SettingsOf returns the settings that a watch gives its recipe.
func SettingsOf(watch *config.Watch) Settings {
	return Settings{Overrides: watch.OverrideValues, Fixed: watch.FixedValues, Patches: watch.Patches, Helm: storedHelm(watch.Helm), Values: watch.Values, From: watch.Upgrade.From}
}

// Complete is the reverse of [SettingsOf]. It gives a watch the keys that belong to the recipe.
func (r *Recipe) Complete(watch *config.Watch) {
	watch.Chart = r.Directory
	watch.Helm = r.Helm().Number()
	watch.OverrideValues = r.settings.Overrides
	watch.FixedValues = r.settings.Fixed
	watch.Patches = r.settings.Patches
	watch.Values = r.settings.Values
	watch.Upgrade.From = r.settings.From
}

func storedHelm(helm int) int {
	if helm == config.DefaultHelm {
		return 0
	}
	return helm
}

// New returns the recipe of a chart and some settings, which nobody may change afterwards. Their version of Helm must have loaded the chart.
func New(c *chart.Chart, directory string, settings Settings) *Recipe {
	digest := sha256.New()
	for _, file := range slices.SortedFunc(slices.Values(c.Raw), func(a, b *chart.File) int { return strings.Compare(a.Name, b.Name) }) {
		fmt.Fprintf(digest, "%q %d\n%s", file.Name, len(file.Data), file.Data)
	}
	if settings.Helm != 0 {
		fmt.Fprintf(digest, "helm %d\n", settings.Helm)
	}
	r := &Recipe{Name: c.Name(), Version: c.Metadata.Version, ChartDigest: hex.EncodeToString(digest.Sum(nil)), Directory: directory, chart: c, settings: settings}
	for _, text := range renderable(c) {
		r.Reads = max(r.Reads, ReadingOf(text))
	}
	return r.With(settings)
}

// An ID is the start of the Digest, and then, if the recipe sets any values, a hyphen and the start of their digest.
const (
	idDigestLength = 32
	idValuesLength = 16
)

// FromFiles is [New] for a chart that is still to be loaded.
func FromFiles(files []*chart.File, directory string, settings Settings) (*Recipe, error) {
	c, err := helmversion.Of(settings.Helm).Load(files)
	if err != nil {
		return nil, err
	}
	return New(c, directory, settings), nil
}

// Under returns the same recipe for another version of Helm.
func (r *Recipe) Under(helm helmversion.Version) (*Recipe, error) {
	settings := r.settings
	settings.Helm = storedHelm(helm.Number())
	changed, err := FromFiles(r.chart.Raw, r.Directory, settings)
	for i := 0; err == nil && i < len(r.Older); i++ {
		var older *Recipe
		older, err = r.Older[i].Under(helm)
		changed.Older = append(changed.Older, older)
	}
	return changed, err
}

// Helm returns the version of Helm that renders the recipe.
func (r *Recipe) Helm() helmversion.Version {
	return helmversion.Of(r.settings.Helm)
}

// With returns the recipe of the same chart and version of Helm, with other settings.
func (r *Recipe) With(settings Settings) *Recipe {
	settings.Helm = r.settings.Helm
	changed := *r
	changed.settings, changed.Digest = settings, r.ChartDigest
	// The settings have been read from YAML, and so can be written as JSON.
	if len(settings.Patches) > 0 {
		changed.Digest, _ = jsonvalue.Digest([]any{r.ChartDigest, settings.Patches})
	}
	changed.ID = changed.Digest[:idDigestLength]
	if len(settings.Overrides)+len(settings.Fixed) > 0 || settings.Values != nil || settings.From != "" {
		values, _ := jsonvalue.Digest(Settings{Overrides: settings.Overrides, Fixed: settings.Fixed, Values: settings.Values, From: settings.From})
		changed.ID += "-" + values[:idValuesLength]
	}
	changed.mapping = sync.OnceValues(func() (*mapping.Mapping, error) { return mapping.New(settings.Values) })
	return &changed
}

// Settings returns the shared settings, which must not be changed.
func (r *Recipe) Settings() Settings {
	return r.settings
}

// RendersAs reports whether the recipe with some ID has this one's chart and patches.
func (r *Recipe) RendersAs(id string) bool {
	return strings.HasPrefix(id, r.Digest[:idDigestLength])
}

// Chart returns the shared chart, which must not be changed or rendered: see [Copy].
func (r *Recipe) Chart() *chart.Chart {
	return r.chart
}

// ChartFor returns a copy of the chart with only the subcharts that some values switch on.
func (r *Recipe) ChartFor(values map[string]any) (*chart.Chart, error) {
	return r.Helm().Resolve(Copy(r.chart), jsonvalue.Clone(values))
}

// DropsNulls reports whether, with some values, the recipe's Helm drops a null that [helmversion.ThreeKeepingNulls] keeps.
func (r *Recipe) DropsNulls(values map[string]any) bool {
	c, err := r.ChartFor(values)
	if err != nil || r.Helm() != helmversion.Three {
		return false
	}
	// Both fail alike.
	dropping, _ := helmversion.Three.Coalesce(c, values)
	keeping, _ := helmversion.ThreeKeepingNulls.Coalesce(c, values)
	return !reflect.DeepEqual(dropping, keeping)
}

// Values returns the layers of values that the recipe sets, the weaker first. They must not be changed.
func (r *Recipe) Values() ([]map[string]any, error) {
	values := map[string]any{}
	for _, key := range slices.Sorted(maps.Keys(r.settings.Overrides)) {
		// As in the stock operator, this is the syntax of `helm --set-string`.
		if err := strvals.ParseIntoString(key+"="+r.settings.Overrides[key], values); err != nil {
			return nil, fmt.Errorf("overrideValues: the entry %s is not in the form of --set-string (write a comma as \\,)", key)
		}
	}
	return []map[string]any{r.settings.Fixed, values}, nil
}

// MissingDependencies returns an error if Chart.yaml names a subchart that is not there.
func (r *Recipe) MissingDependencies() error {
	var missing []string
	for _, wanted := range r.chart.Metadata.Dependencies {
		if !slices.ContainsFunc(r.chart.Dependencies(), func(subchart *chart.Chart) bool { return subchart.Name() == wanted.Name }) {
			missing = append(missing, wanted.Name)
		}
	}
	if len(missing) == 0 {
		return nil
	}
	return fmt.Errorf("its Chart.yaml names %s, which charts/ does not have", strings.Join(missing, ", "))
}

// Mentions reports whether text occurs in anything that the chart could render.
func (r *Recipe) Mentions(text string) bool {
	return slices.ContainsFunc(renderable(r.chart), func(content []byte) bool { return bytes.Contains(content, []byte(text)) })
}

// PatchesMention reports whether text occurs in the JSON of a patch.
func (r *Recipe) PatchesMention(text string) bool {
	return slices.ContainsFunc(r.settings.Patches, func(patch config.Patch) bool { return strings.Contains(patch.JSON, text) })
}

// renderable returns the templates, and all else that a template could pass to `tpl`.
func renderable(c *chart.Chart) [][]byte {
	var texts [][]byte
	for _, file := range slices.Concat(c.Templates, c.Raw) {
		if !strings.HasSuffix(file.Name, ".md") {
			texts = append(texts, file.Data)
		}
	}
	for _, subchart := range c.Dependencies() {
		texts = append(texts, renderable(subchart)...)
	}
	return texts
}
