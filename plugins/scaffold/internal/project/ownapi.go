package project

import (
	"fmt"
	"maps"
	"os"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/skeg-operator/skeg/internal/config"
	"github.com/skeg-operator/skeg/internal/crdschema"
	"github.com/skeg-operator/skeg/internal/jsonvalue"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/plugins/scaffold/internal/outline"
	"github.com/skeg-operator/skeg/plugins/scaffold/internal/ownapi"
	"github.com/skeg-operator/skeg/plugins/scaffold/internal/yamledit"
)

// This file is for a kind whose spec is the vendor's own, and not the chart's values.

// ownAPI is the vendor's schema, and what is started from it.
type ownAPI struct {
	Spec  *crdschema.Schema
	Watch ownapi.Watch
	// sample is the spec of a new kind's first sample.
	sample map[string]any
}

func readOwnAPI(c Chart) (*ownAPI, error) {
	if c.SchemaFile == "" {
		return nil, nil
	}
	content, err := os.ReadFile(c.SchemaFile)
	if err != nil {
		return nil, fmt.Errorf("--schema: %w", err)
	}
	spec, err := ownapi.Parse(content)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", c.SchemaFile, err)
	}
	return &ownAPI{Spec: spec, Watch: ownapi.StartWatch(*spec, c.Values)}, nil
}

// startSample is for a new kind.
func (p *Project) startSample(own *ownAPI) {
	var guessed []string
	if own.sample, guessed = ownapi.Sample(*own.Spec); len(guessed) > 0 {
		p.warn("the sample has placeholders for %s: change them, or give those fields an example in the schema", strings.Join(guessed, ", "))
	}
}

// reportUnplaced is for a watch whose `values` have just been started.
func (p *Project) reportUnplaced(a api) {
	var names []string
	for _, field := range a.Own.Watch.Others {
		names = append(names, field.Name)
	}
	if len(names) > 0 {
		p.warn("the chart has no value named %s: under values in %s, say where each goes, and run `make rbac`", strings.Join(names, " or "), watchesFile)
	}
}

// startValues gives a watch that has none its `values`, and returns it as it then is.
func (p *Project) startValues(a api, watch config.Watch) (config.Watch, error) {
	if a.Own == nil || watch.Values != nil {
		return watch, nil
	}
	p.warn("the spec of a %s no longer reaches the chart, and the API server drops the fields that the schema lacks: change the samples, and any resources that exist", a.Kind)
	p.reportUnplaced(a)
	start := a.Own.Watch
	start.HasVersion = start.HasVersion && watch.VersionFrom == nil
	watch.Values = start.Values()
	return watch, p.editWatch(watch, func(text string, entry *yaml.Node) string {
		return yamledit.AddToMapping(text, entry, part("own_api", start))
	})
}

// withSpec returns an outline with the vendor's schema in place of the one that the chart gives.
func withSpec(o outline.Outline, spec *crdschema.Schema) (outline.Outline, error) {
	properties := maps.Clone(jsonvalue.Map(o.Schema, "properties"))
	properties["spec"] = spec
	whole := map[string]any{"properties": properties}
	if spec.Default == nil {
		whole["required"] = []string{"spec"}
	}
	var err error
	o.Schema, err = jsonvalue.Normalize(whole)
	return o, err
}

// specSchema returns the schema of a kind's spec as the project's CRD has it, or nil.
func (p *Project) specSchema(a api) (*crdschema.Schema, error) {
	if a.Own != nil {
		return a.Own.Spec, nil
	}
	if !p.Tree.Exists(a.crdFile()) {
		return nil, nil
	}
	content, err := p.Tree.Read(a.crdFile())
	if err != nil {
		return nil, err
	}
	objects, err := object.Parse(string(content))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", a.crdFile(), err)
	}
	return crdschema.SpecIn(objects, a.gvk())
}
