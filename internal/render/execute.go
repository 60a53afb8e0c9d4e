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
	"helm.sh/helm/v3/pkg/releaseutil"

	"github.com/skeg-operator/skeg/internal/generated"
	"github.com/skeg-operator/skeg/internal/recipe"
)

// execute renders as Helm's install and upgrade do. It runs in the child, and changes the chart
// and the values. It notes in result what the templates drew, and what they asked about the cluster's APIs.
func execute(c *chart.Chart, schemas *recipe.Schemas, in Inputs, lookups http.RoundTripper, result *Result) (Output, error) {
	if in.Values == nil {
		in.Values = map[string]any{}
	}
	if err := chartutil.ProcessDependenciesWithMerge(c, in.Values); err != nil {
		return Output{}, err
	}
	if required := c.Metadata.KubeVersion; required != "" && !chartutil.IsCompatibleRange(required, in.Capabilities.Version) {
		return Output{}, fmt.Errorf("chart requires kubeVersion: %s which is incompatible with Kubernetes %s", required, in.Capabilities.Version)
	}
	release := chartutil.ReleaseOptions{Name: in.Name, Namespace: in.Namespace, Revision: in.Revision, IsInstall: in.Install, IsUpgrade: !in.Install}
	top, err := chartutil.ToRenderValuesWithSchemaValidation(c, in.Values, release, nil, true)
	if err != nil {
		return Output{}, err
	}
	values, _ := top["Values"].(chartutil.Values)
	if !in.Options.SkipSchema {
		if err := schemas.Validate(c, values); err != nil {
			return Output{}, err
		}
	}
	if in.Later {
		shiftChart(c)
		shiftValues(values.AsMap())
	}
	current = result
	top["Capabilities"] = &capabilities{
		KubeVersion: chartutil.KubeVersion{Version: in.Capabilities.Version, Major: in.Capabilities.Major, Minor: in.Capabilities.Minor},
		APIVersions: in.Capabilities.APIs, HelmVersion: chartutil.DefaultCapabilities.HelmVersion,
	}
	recorder := generated.NewRecorder(in.Replay)
	files, err := templateEngine{funcs: recorder.Funcs(), lookups: lookups, enableDNS: in.Options.EnableDNS}.render(c, top)
	result.Draws = recorder.Draws()
	if err != nil {
		return Output{}, err
	}
	return assemble(files, path.Join(c.Name(), "templates", notesFile), in.Options.SubchartNotes)
}

const notesFile = "NOTES.txt"

// assemble sorts rendered files into the form that Helm stores.
func assemble(files map[string]string, ownNotes string, subchartNotes bool) (Output, error) {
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
	hooks, manifests, err := releaseutil.SortManifests(files, nil, releaseutil.InstallOrder)
	if err != nil {
		return Output{}, err
	}
	var parts []string
	for _, m := range manifests {
		parts = append(parts, "---\n# Source: ", m.Name, "\n", m.Content, "\n")
	}
	return Output{Manifest: strings.Join(parts, ""), Notes: strings.Join(notes, "\n"), Hooks: HooksOf(hooks)}, nil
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
