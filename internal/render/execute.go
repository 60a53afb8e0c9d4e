package render

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"path"
	"slices"
	"strings"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"

	"github.com/skeg-operator/skeg/internal/generated"
	"github.com/skeg-operator/skeg/internal/helmversion"
	"github.com/skeg-operator/skeg/internal/jsonvalue"
	"github.com/skeg-operator/skeg/internal/recipe"
)

// loadedChart is a chart as one version of Helm has loaded it.
type loadedChart struct {
	helm    helmversion.Version
	chart   *chart.Chart
	schemas *recipe.Schemas
}

func load(helm helmversion.Version, files []*chart.File, directory string) (*loadedChart, error) {
	c, err := helm.Load(files)
	if err != nil {
		return nil, err
	}
	return &loadedChart{helm: helm, chart: c, schemas: recipe.NewSchemas(c, directory)}, nil
}

// execute renders as Helm's install and upgrade do. It runs in the child.
// It notes in result what the templates drew, and what they asked about the cluster's APIs.
func (l *loadedChart) execute(in Inputs, lookups http.RoundTripper, result *Result) (Output, error) {
	helm := l.helm
	if in.KeepNulls {
		helm = helmversion.ThreeKeepingNulls
	}
	given := map[string]any{}
	maps.Copy(given, jsonvalue.Clone(in.Values))
	c, err := helm.Resolve(recipe.Copy(l.chart), given)
	if err != nil {
		return Output{}, err
	}
	if required := c.Metadata.KubeVersion; required != "" && !chartutil.IsCompatibleRange(required, in.Capabilities.Version) {
		return Output{}, fmt.Errorf("chart requires kubeVersion: %s which is incompatible with Kubernetes %s", required, in.Capabilities.Version)
	}
	values, err := helm.Coalesce(c, given)
	if err == nil && !in.Options.SkipSchema {
		err = l.schemas.Validate(c, values)
	}
	if err != nil {
		return Output{}, err
	}
	if in.Later {
		shiftChart(c)
		shiftValues(values)
	}
	current = result
	recorder := generated.NewRecorder(in.Replay)
	files, err := helm.Execute(c, helmversion.Context{
		Values:  values,
		Release: in.release(),
		Capabilities: &capabilities{
			KubeVersion: chartutil.KubeVersion{Version: in.Capabilities.Version, Major: in.Capabilities.Major, Minor: in.Capabilities.Minor},
			APIVersions: in.Capabilities.APIs,
			HelmVersion: helm.BuildInfo(),
		},
		Funcs:     recorder.Funcs(),
		Lookups:   lookups,
		EnableDNS: in.Options.EnableDNS,
	})
	result.Draws = recorder.Draws()
	if err != nil {
		return Output{}, err
	}
	notes := takeNotes(files, path.Join(c.Name(), "templates", notesFile), in.Options.SubchartNotes)
	hooks, manifest, err := helm.Sort(files)
	return Output{Manifest: manifest, Notes: notes, Hooks: HooksOf(hooks)}, err
}

// release returns .Release.
func (in Inputs) release() map[string]any {
	return map[string]any{"Name": in.Name, "Namespace": in.Namespace, "Revision": in.Revision, "IsInstall": in.Install, "IsUpgrade": !in.Install, "Service": "Helm"}
}

const notesFile = "NOTES.txt"

// takeNotes deletes all notes from the rendered files, and returns those that are to be shown.
func takeNotes(files map[string]string, ownNotes string, subchartNotes bool) string {
	var notes []string
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if !strings.HasSuffix(name, notesFile) {
			continue
		}
		if subchartNotes || name == ownNotes {
			notes = append(notes, files[name])
		}
		delete(files, name)
	}
	return strings.Join(notes, "\n")
}

// capabilities looks like Helm's to a template, and notes which APIs it asks about. A release
// then has to be rendered again only when one of those comes or goes.
type capabilities struct {
	KubeVersion chartutil.KubeVersion
	APIVersions apiVersions
	// HelmVersion has a type that Helm does not export.
	HelmVersion any
}

// apiVersions has to be a list for templates, so it cannot hold its own notes.
type apiVersions []string

// current takes the notes of the one render that a child is running.
var current *Result

// Has is what templates call.
func (v apiVersions) Has(name string) bool {
	current.Asked[name] = slices.Contains(v, name)
	return current.Asked[name]
}

// MarshalJSON is what toYaml and toJson call.
func (v apiVersions) MarshalJSON() ([]byte, error) {
	current.AskedAll = true
	return json.Marshal([]string(v))
}

// String is what printing calls.
func (v apiVersions) String() string {
	current.AskedAll = true
	return fmt.Sprint([]string(v))
}
