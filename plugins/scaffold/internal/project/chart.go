package project

import (
	"errors"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"helm.sh/helm/v3/pkg/chart"
	"sigs.k8s.io/kubebuilder/v4/pkg/model/resource"
	"sigs.k8s.io/yaml"

	"github.com/skeg-operator/skeg/internal/config"
	"github.com/skeg-operator/skeg/internal/helmversion"
	"github.com/skeg-operator/skeg/internal/jsonvalue"
	"github.com/skeg-operator/skeg/internal/route"
	"github.com/skeg-operator/skeg/plugins/scaffold/internal/outline"
	"github.com/skeg-operator/skeg/plugins/scaffold/internal/rbac"
	"github.com/skeg-operator/skeg/plugins/scaffold/internal/yamledit"
)

const chartsDir = "helm-charts"

// Chart is a chart, and how to add it.
type Chart struct {
	*chart.Chart
	// Origin is where it was loaded from.
	Origin  string
	Renders Renders
	// Typed asks for Go types, and a translator.
	Typed bool
	// SchemaFile, if set, has the vendor's own schema of the spec.
	SchemaFile string
	// KeepPrevious keeps the chart that this one replaces under olderCharts.
	KeepPrevious bool
	// UpgradeFrom, if set, becomes the watch's `upgrade.from`.
	UpgradeFrom string
}

// AddChart adds an API that a chart implements. With Force it can also move one to another version of its chart.
func (p *Project) AddChart(res resource.Resource, c Chart) error {
	s, err := p.settings()
	if err != nil {
		return err
	}
	if c.Typed || slices.Contains(s.Typed, res.Kind) {
		dir, err := p.packageFor(res)
		if err != nil {
			return err
		}
		res.Path = p.Config.GetRepository() + "/" + dir
	}
	exists, err := p.check(res)
	if err != nil {
		return err
	}
	a := api{Resource: res, ChartDir: chartsDir + "/" + c.Name()}
	a.Description = fmt.Sprintf("%s is a release of the %s chart.", res.Kind, c.Name())
	if err := p.checkChart(a, c, s.Hybrid, exists); err != nil {
		return err
	}
	if a.Own, err = readOwnAPI(c); err != nil {
		return err
	}
	a.Helm = helmFor(res)
	if c.Chart, err = helmversion.Of(a.Helm).Load(c.Raw); err != nil {
		return err
	}
	is, err := p.outlineOf(c.Chart)
	users, unknown := p.usersOf(a.ChartDir)
	if err := errors.Join(err, unknown); err != nil {
		return err
	}
	others := slices.DeleteFunc(users, func(other api) bool { return other.Kind == a.Kind })
	switch {
	case exists:
		err = p.updateChart(a, c, is)
		// The chart is theirs too.
		for _, other := range others {
			err = errors.Join(err, p.updateChart(other, Chart{Chart: c.Chart, Origin: c.Origin, KeepPrevious: c.KeepPrevious, UpgradeFrom: c.UpgradeFrom}, is))
		}
	case len(others) > 0 && p.Force:
		return fmt.Errorf("%s is the chart of %s: pass --kind %[2]s to move that to this version, or leave --force out to add a second kind", a.ChartDir, others[0].Kind)
	default:
		err = p.addNewChart(a, c, is)
	}
	if err != nil {
		return err
	}
	return p.copyChart(c.Chart, c.Origin, a.ChartDir)
}

func (p *Project) checkChart(a api, c Chart, isHybrid, exists bool) error {
	_, badRange := route.ParseRange(c.UpgradeFrom)
	switch {
	case c.Typed && !isHybrid:
		return errors.New("--typed needs a project made with --hybrid")
	case a.Typed() && c.SchemaFile != "":
		return errors.New("--schema does not apply to a kind with Go types, from which its schema is made")
	case path.Clean(a.ChartDir) != a.ChartDir || strings.ContainsAny(c.Name(), `/\`):
		return fmt.Errorf("the chart's name, %q, cannot name a directory", c.Name())
	case c.Metadata.Type == "library":
		return fmt.Errorf("%s is a library chart, which cannot be installed", c.Name())
	case badRange != nil:
		return fmt.Errorf("--upgrade-from: %w", badRange)
	case exists && !p.Force:
		return fmt.Errorf("the API %s exists already: pass --force to move it to this chart", a.Kind)
	case !exists && c.KeepPrevious:
		return fmt.Errorf("the project has no API %s, and so no previous chart: name the kind with --kind", a.Kind)
	}
	return nil
}

// helmFor returns the version of Helm in a kind's watch. A new kind has no releases that a change could roll, so it gets Helm 4.
func helmFor(res resource.Resource) int {
	// What is wrong with the file is reported where a watch is needed.
	watches, _ := config.Read(config.Input{Path: watchesFile})
	for _, watch := range watches {
		if watch.GVK.Group == res.QualifiedGroup() && watch.GVK.Kind == res.Kind {
			return watch.Helm
		}
	}
	return helmversion.Four.Number()
}

// usersOf returns the APIs whose watches take their chart from a directory.
func (p *Project) usersOf(dir string) ([]api, error) {
	resources, err := p.Config.GetResources()
	// What is wrong with the file is reported where a watch is needed.
	watches, _ := config.Read(config.Input{Path: watchesFile})
	var users []api
	for _, res := range resources {
		if slices.ContainsFunc(watches, func(w config.Watch) bool { return w.GVK.Kind == res.Kind && path.Clean(w.Chart) == dir }) {
			users = append(users, api{Resource: res, ChartDir: dir})
		}
	}
	return users, err
}

func (p *Project) addNewChart(a api, c Chart, is outline.Outline) (err error) {
	// This is how the watch of a new API is written.
	watch := config.Watch{GVK: a.gvk(), Helm: a.Helm, Upgrade: config.Upgrade{UpdateCRDs: true}}
	if a.Own != nil {
		watch.Values = a.Own.Watch.Values()
		p.startSample(a.Own)
		p.reportUnplaced(a)
		if is, err = withSpec(is, a.Own.Spec); err != nil {
			return err
		}
	}
	result, err := p.deriveRules(a, shipment{watch: watch, latest: c.Chart}, c.Renders)
	if err != nil {
		return err
	}
	schema, spec := jsonvalue.Map(is.Schema, "properties", "spec"), p.sampleSpec(a, c.Chart, result.Required)
	if a.Typed() {
		values := map[string]any{"type": "object", "x-kubernetes-preserve-unknown-fields": true}
		schema, spec = map[string]any{"type": "object", "properties": map[string]any{"values": values}}, map[string]any{"values": spec}
		err = p.addChartTypes(a)
	}
	// Both have been JSON before.
	schemaText, _ := yaml.Marshal(schema)
	sampleText, _ := yaml.Marshal(map[string]any{"spec": spec})
	a.NamespaceKeys = namespaceKeys(a, result.Reach)
	a.SpecSchema, a.SampleSpec = string(schemaText), string(sampleText)
	if err := errors.Join(err, p.addManifests(a), p.Tree.Edit(watchesFile, func(text string) (string, error) {
		return yamledit.Append(text, "", part("watch", a))
	})); err != nil {
		return err
	}
	p.try("the bundle will not list the chart's images", p.addImagesFile(a))
	return errors.Join(p.setUpgradeFrom(watch.GVK, c.UpgradeFrom), p.setImages(a, result.Images), p.writeOutline(a, is))
}

func (p *Project) copyChart(c *chart.Chart, origin, dir string) error {
	from, _ := os.Stat(origin)
	to, _ := os.Stat(dir)
	inPlace := os.SameFile(from, to)
	if p.Force && !inPlace {
		// A template that the new version dropped must not stay.
		if err := p.Tree.Remove(dir); err != nil {
			return err
		}
	}
	for _, file := range c.Raw {
		if name := dir + "/" + file.Name; !inPlace || !p.Tree.Exists(name) {
			p.create(name, file.Data)
		}
	}
	return nil
}

// sampleSpec shows one value at most, unless the chart needs more: whatever a custom resource
// sets no longer follows the chart's defaults when those change.
func (p *Project) sampleSpec(a api, c *chart.Chart, required *rbac.Values) map[string]any {
	if a.Own != nil {
		return a.Own.sample
	}
	spec := map[string]any{}
	if required != nil {
		spec = required.Content
		p.warn("the chart does not render with its defaults, so the sample holds the values of %s; the bundle publishes it, so take out any secret", required.Name)
	} else {
		for _, key := range []string{"replicaCount", "replicas"} {
			if count, ok := c.Values[key].(float64); ok {
				spec[key] = count
			}
		}
	}
	return spec
}
