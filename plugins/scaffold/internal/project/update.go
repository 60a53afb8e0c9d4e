package project

import (
	"errors"
	"fmt"
	"path"

	"helm.sh/helm/v3/pkg/chart"
	"sigs.k8s.io/yaml"

	"github.com/skeg-operator/skeg/internal/config"
	"github.com/skeg-operator/skeg/internal/jsonvalue"
	"github.com/skeg-operator/skeg/internal/recipe"
	"github.com/skeg-operator/skeg/internal/route"
	"github.com/skeg-operator/skeg/plugins/scaffold/internal/crd"
	"github.com/skeg-operator/skeg/plugins/scaffold/internal/outline"
	"github.com/skeg-operator/skeg/plugins/scaffold/internal/rbac"
)

// maxReleaseName is Helm's limit.
const maxReleaseName = 53

// outlineFile notes what was derived from a kind's chart. With it, edits of the CRD can be told from
// changes of the chart, even where the new chart has been put over the old one.
func (a api) outlineFile() string {
	return "config/crd/derived/" + path.Base(a.crdFile())
}

func (p *Project) outlineOf(c *chart.Chart) (outline.Outline, error) {
	spec, trimmed, err := crd.SpecSchema(c)
	if err != nil {
		return outline.Outline{}, err
	}
	if trimmed {
		p.warn("the chart's schema is too large for a CRD, which therefore has less detail; Helm still checks all of it")
	}
	name := map[string]any{"name": map[string]any{"type": "string", "maxLength": maxReleaseName}}
	schema, err := jsonvalue.Normalize(map[string]any{"properties": map[string]any{"metadata": map[string]any{"properties": name}, "spec": spec}})
	if err != nil {
		return outline.Outline{}, err
	}
	return outline.Of(c, schema)
}

func (p *Project) writeOutline(a api, o outline.Outline) error {
	content, err := yaml.Marshal(o)
	p.Tree.Write(a.outlineFile(), append([]byte("# What skeg-sdk last derived from the chart, to compare its next version with. Do not edit.\n"), content...))
	return err
}

// readOutline falls back on the project's chart, for an API that was added without an outline.
func (p *Project) readOutline(a api, current *chart.Chart) (outline.Outline, error) {
	if !p.Tree.Exists(a.outlineFile()) {
		o, err := p.outlineOf(current)
		// Such a CRD has no limit on names yet.
		clear(jsonvalue.Map(o.Schema, "properties", "metadata"))
		return o, err
	}
	var o outline.Outline
	content, err := p.Tree.Read(a.outlineFile())
	if err := errors.Join(err, yaml.Unmarshal(content, &o)); err != nil {
		return o, fmt.Errorf("%s: %w; without that file, the project's chart stands in for it", a.outlineFile(), err)
	}
	o.Schema, err = jsonvalue.Normalize(o.Schema)
	return o, err
}

func (p *Project) outlinePresentChart(a api) error {
	_, current, err := watchOf(a.Resource)
	if err != nil {
		return err
	}
	o, err := p.readOutline(a, current.Chart())
	if err != nil {
		return err
	}
	return p.writeOutline(a, o)
}

// updateChart keeps the watch, the samples and the edits of the CRD, and reports what the chart's users will notice.
func (p *Project) updateChart(a api, c Chart, is outline.Outline) error {
	watch, current, err := watchOf(a.Resource)
	if err != nil {
		return err
	}
	if current.Name != c.Name() || !p.Tree.Exists(a.ChartDir+"/Chart.yaml") {
		return fmt.Errorf("%s does not take the chart of %s from %s, so that is not the chart to replace", watchesFile, a.Kind, a.ChartDir)
	}
	if !p.Tree.Exists(a.outlineFile()) && current.Version == c.Metadata.Version {
		p.warn("%s was missing, and %s has this version already: if it had another before, those changes are neither listed nor in the CRD", a.outlineFile(), a.ChartDir)
	}
	was, err := p.readOutline(a, current.Chart())
	allowed, unread := p.permissions(a)
	if err := errors.Join(err, unread); err != nil {
		return err
	}
	shipped, err := p.updateWatch(a, watch, current, c)
	if err != nil {
		return err
	}
	result, err := p.deriveRules(a, shipped, c.Renders)
	if err != nil {
		return err
	}
	switch {
	case a.Own != nil:
		is, err = withSpec(is, a.Own.Spec)
	case watch.Values != nil:
		// The spec is the vendor's own, so the chart's schema has no bearing on it.
		is.Schema = was.Schema
	}
	if err == nil && !a.Typed() {
		err = p.updateCRD(a, was, is)
	}
	return errors.Join(err, p.setImages(a, result.Images), p.widenWatch(a, watch, result.Reach), p.reportChanges(a, was, is, allowed), p.writeOutline(a, is))
}

// updateWatch makes the changes that the flags ask for, and returns what the watch then ships.
func (p *Project) updateWatch(a api, watch config.Watch, current *recipe.Recipe, next Chart) (shipment, error) {
	shipped := shipment{latest: next.Chart, older: current.Older}
	inherited := route.Chart{Version: next.Metadata.Version, From: watch.Upgrade.From}
	if next.UpgradeFrom == "" && !inherited.Takes(current.Version) {
		return shipped, fmt.Errorf("upgrade.from is %q, so no release of %s could get this chart: give its own range with --upgrade-from", inherited.From, current.Version)
	}
	if next.KeepPrevious {
		if err := p.keepPrevious(a, watch, current, next); err != nil {
			return shipped, err
		}
		shipped.older = current.Shipped()
	}
	var err error
	shipped.watch, err = p.startValues(a, watch)
	return shipped, errors.Join(err, p.setUpgradeFrom(watch.GVK, next.UpgradeFrom))
}

// updateCRD carries the changes of the chart's schema over.
func (p *Project) updateCRD(a api, was, is outline.Outline) error {
	return p.Tree.Edit(a.crdFile(), func(text string) (string, error) {
		text, kept, err := crd.Update(text, a.Version, was.Schema, is.Schema)
		for _, place := range kept {
			p.warn("%s: the schema has changed at %s, which you have edited or named in a rule; that stays as it is, so check it", a.crdFile(), place)
		}
		return text, err
	})
}

// permissions lists all that the roles allow which the rules of a kind may go into.
func (p *Project) permissions(a api) (map[string][]string, error) {
	all := map[string][]string{}
	for name, suffix := range map[string]string{roleFile: "", clusterRoleFile: ", in the whole cluster", a.accountRoleFile(): ", for the service account"} {
		if !p.Tree.Exists(name) {
			continue
		}
		content, err := p.Tree.Read(name)
		if err == nil {
			err = rbac.Collect(all, content, suffix)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	}
	return all, nil
}

func (p *Project) reportChanges(a api, was, is outline.Outline, allowed map[string][]string) error {
	allows, err := p.permissions(a)
	p.Report = append(p.Report, fmt.Sprintf("%s moves from chart version %s to %s.", a.Kind, was.Version, is.Version))
	for _, topic := range []struct {
		name  string
		lines []string
	}{{"Values", was.ValueChanges(is)}, {"Permissions", rbac.Changes(allowed, allows)}, {"Definitions in crds/", was.CRDChanges(is)}} {
		if len(topic.lines) == 0 {
			p.Report = append(p.Report, topic.name+": none removed or changed")
			continue
		}
		p.Report = append(p.Report, topic.name+":")
		for _, line := range topic.lines {
			p.Report = append(p.Report, "  "+line)
		}
	}
	return err
}
