package project

import (
	"errors"
	"fmt"
	"os"
	"path"
	"strings"

	"helm.sh/helm/v3/pkg/chart"
	"sigs.k8s.io/kubebuilder/v4/pkg/model/resource"
	"sigs.k8s.io/yaml"

	"github.com/skeg-operator/skeg/internal/config"
	"github.com/skeg-operator/skeg/plugins/scaffold/internal/crd"
	"github.com/skeg-operator/skeg/plugins/scaffold/internal/rbac"
	"github.com/skeg-operator/skeg/plugins/scaffold/internal/yamledit"
)

const chartsDir = "helm-charts"

// AddChart adds an API that a chart implements. With Force it can also update one: that replaces the
// chart, the CRD and the derived rules, and keeps the watch and the sample. origin is where the chart
// was loaded from.
func (p *Project) AddChart(res resource.Resource, c *chart.Chart, origin string, renders Renders) error {
	exists, err := p.check(res)
	if err != nil {
		return err
	}
	a := api{Resource: res, ChartDir: chartsDir + "/" + c.Name()}
	a.Description = fmt.Sprintf("%s is a release of the %s chart.", res.Kind, c.Name())
	switch {
	case path.Clean(a.ChartDir) != a.ChartDir || strings.ContainsAny(c.Name(), `/\`):
		return fmt.Errorf("the chart's name, %q, cannot name a directory", c.Name())
	case c.Metadata.Type == "library":
		return fmt.Errorf("%s is a library chart, which cannot be installed", c.Name())
	case exists && !p.Force:
		return fmt.Errorf("the API %s exists already: pass --force to replace its chart, CRD and derived rules", res.Kind)
	}
	// This is how the watch of a new API is written.
	watch := config.Watch{Upgrade: config.Upgrade{UpdateDefinitions: true}}
	if exists {
		var current *chart.Chart
		watch, current, err = watchOf(res)
		if err != nil {
			return err
		}
		if current.Name() != c.Name() || !p.Tree.Exists(a.ChartDir+"/Chart.yaml") {
			return fmt.Errorf("%s does not take the chart of %s from %s, so that is not the chart to replace", watchesFile, res.Kind, a.ChartDir)
		}
	}
	required, err := p.deriveRules(res, watch, c, renders)
	if err != nil {
		return err
	}
	a.SpecSchema, err = p.specSchema(c)
	if err != nil {
		return err
	}
	if err := p.copyChart(c, origin, a.ChartDir); err != nil {
		return err
	}
	if exists {
		p.Tree.Write(a.crdFile(), []byte(part("crd", a)))
		return nil
	}
	a.SampleSpec, err = p.sampleSpec(c, required)
	if err != nil {
		return err
	}
	return errors.Join(p.addManifests(a), p.Tree.Edit(watchesFile, func(text string) (string, error) {
		return yamledit.Append(text, "", part("watch", a))
	}))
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

func (p *Project) specSchema(c *chart.Chart) (string, error) {
	schema, trimmed, err := crd.SpecSchema(c)
	if err != nil {
		return "", err
	}
	if trimmed {
		p.warn("the chart's schema is too large for a CRD, which therefore has less detail; Helm still checks all of it")
	}
	encoded, err := yaml.Marshal(schema)
	return string(encoded), err
}

// sampleSpec shows one value at most, unless the chart needs more: whatever a custom resource
// sets no longer follows the chart's defaults when those change.
func (p *Project) sampleSpec(c *chart.Chart, required *rbac.Values) (string, error) {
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
	encoded, err := yaml.Marshal(map[string]any{"spec": spec})
	return string(encoded), err
}
