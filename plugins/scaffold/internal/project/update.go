package project

import (
	"errors"
	"fmt"
	"path"

	"helm.sh/helm/v3/pkg/chart"
	"sigs.k8s.io/yaml"

	"github.com/skeg-operator/skeg/internal/jsonvalue"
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
	o, err := p.readOutline(a, current)
	if err != nil {
		return err
	}
	return p.writeOutline(a, o)
}

// updateCRD carries the changes of the chart's schema over.
func (p *Project) updateCRD(a api, was, is outline.Outline) error {
	return p.Tree.Edit(a.crdFile(), func(text string) (string, error) {
		text, kept, err := crd.Update(text, a.Version, was.Schema, is.Schema)
		for _, place := range kept {
			p.warn("%s: the chart's schema has changed at %s, which you have edited or named in a rule; that stays as it is, so check it", a.crdFile(), place)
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
