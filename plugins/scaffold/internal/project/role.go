package project

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"
	"sigs.k8s.io/kubebuilder/v4/pkg/model/resource"

	"github.com/skeg-operator/skeg/internal/config"
	"github.com/skeg-operator/skeg/internal/recipe"
	"github.com/skeg-operator/skeg/plugins/scaffold/internal/rbac"
	"github.com/skeg-operator/skeg/plugins/scaffold/internal/yamledit"
)

// Renders lists what a chart is rendered with, besides its defaults, to derive its permissions.
// PROJECT remembers it, and later commands add to it.
type Renders struct {
	// Values are the paths of values files.
	Values      []string `json:"values,omitempty"`
	APIVersions []string `json:"apiVersions,omitempty"`
}

// IsZero reports whether there is nothing to add.
func (r Renders) IsZero() bool { return len(r.Values)+len(r.APIVersions) == 0 }

// RefreshRules derives the rules of one chart's kind again, or of all if kind is empty.
func (p *Project) RefreshRules(kind string, more Renders) error {
	resources, err := p.Config.GetResources()
	if err != nil {
		return err
	}
	s, err := p.settings()
	if err != nil {
		return err
	}
	resources = slices.DeleteFunc(resources, func(r resource.Resource) bool {
		return r.Path != "" && !slices.Contains(s.Typed, r.Kind) || kind != "" && !strings.EqualFold(r.Kind, kind)
	})
	switch {
	case len(resources) == 0:
		return fmt.Errorf("PROJECT has no %s with a chart", strings.TrimSpace("kind "+kind))
	case len(resources) > 1 && !more.IsZero():
		return errors.New("the project has several charts: say with --kind which one the values are for")
	}
	for _, res := range resources {
		watch, latest, err := watchOf(res)
		if err != nil {
			return err
		}
		result, err := p.deriveRules(api{Resource: res}, shipment{watch, latest.Chart(), latest.Older}, more)
		if err == nil {
			err = errors.Join(p.setImages(api{Resource: res}, result.Images), p.widenWatch(api{Resource: res}, watch, result.Reach))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func watchOf(res resource.Resource) (config.Watch, *recipe.Recipe, error) {
	file, book, err := recipe.Load(config.Input{Path: watchesFile})
	if err != nil {
		return config.Watch{}, nil, err
	}
	for _, watch := range file.Watches {
		if watch.GVK.Group == res.QualifiedGroup() && watch.GVK.Kind == res.Kind {
			return watch, book[watch.GVK], nil
		}
	}
	return config.Watch{}, nil, fmt.Errorf("%s has no watch for %s.%s", watchesFile, res.Kind, res.QualifiedGroup())
}

// shipment is a watch and its charts, as they will be once the command has ended.
type shipment struct {
	watch  config.Watch
	latest *chart.Chart
	older  []*recipe.Recipe
}

func (s shipment) input() rbac.Input {
	input := rbac.Input{
		Chart:       s.latest,
		Settings:    withOwnImages(recipe.SettingsOf(&s.watch)),
		UpdatesCRDs: s.watch.Upgrade.UpdateCRDs,
		RunsTests:   s.watch.Upgrade.Test,
	}
	for _, older := range s.older {
		input.Older = append(input.Older, older.With(withOwnImages(older.Settings())))
	}
	return input
}

// withOwnImages leaves the images as the chart renders them, whatever this shell's variables are.
func withOwnImages(settings recipe.Settings) recipe.Settings {
	settings.Patches = slices.DeleteFunc(slices.Clone(settings.Patches), func(patch config.Patch) bool { return patch.Image != "" })
	return settings
}

// deriveRules writes a watch's sections of the roles.
func (p *Project) deriveRules(a api, shipped shipment, more Renders) (rbac.Result, error) {
	watch := shipped.watch
	name := a.Plural + "." + a.QualifiedGroup()
	renders, err := p.remember(name, more)
	samples, unread := p.samples(a)
	if err := errors.Join(err, unread); err != nil {
		return rbac.Result{}, err
	}
	input := shipped.input()
	input.APIVersions = renders.APIVersions
	input.Samples = samples
	for _, file := range renders.Values {
		values, err := chartutil.ReadValuesFile(file)
		if err != nil {
			return rbac.Result{}, fmt.Errorf("values file %s, from --values or PROJECT: %w", file, err)
		}
		input.Values = append(input.Values, rbac.Values{Name: file, Content: values})
	}
	result, err := rbac.Derive(input)
	if err != nil {
		return result, fmt.Errorf("deriving the role for %s: %w", a.Kind, err)
	}
	for _, warning := range result.Warnings {
		p.warn("%s: %s", a.Kind, warning)
	}
	sections := []rbac.Section{rbac.CustomResource(a.QualifiedGroup(), a.Plural)}
	if watch.ServiceAccountName == "" {
		sections = append(sections, result.Sections...)
	} else {
		sections = append(sections, rbac.Account(watch.ServiceAccountName), result.Watched)
		p.writeAccountRole(a, watch, result.Sections)
	}
	if hasSources(watch, "ConfigMap") {
		sections = append(sections, rbac.ConfigMapSources())
	}
	if p.Tree.Exists(readerRoleFile) {
		if err := p.setRules(readerRoleFile, name, rbac.Reading(slices.Concat(sections[:1], result.Sections, []rbac.Section{result.Storage})...)); err != nil {
			return result, err
		}
	}
	if !p.Tree.Exists(clusterRoleFile) {
		return result, p.setRules(roleFile, name, append(sections, result.Storage)...)
	}
	namespaced, clusterWide := result.Split(sections...)
	if !a.API.Namespaced {
		// Its releases go to a namespace that the operator need not watch.
		namespaced, clusterWide = nil, slices.Concat(sections, rbac.Own())
	}
	return result, errors.Join(p.setRules(roleFile, name, namespaced...), p.setRules(clusterRoleFile, name, append(clusterWide, result.Storage)...))
}

func hasSources(watch config.Watch, kind string) bool {
	return slices.ContainsFunc(watch.ValuesFrom, func(source config.Source) bool { return source.Kind == kind })
}

// writeAccountRole writes a sample of the role that a tenant's service account needs. No
// kustomization lists it: whoever administers a tenant's namespace binds it there.
func (p *Project) writeAccountRole(a api, watch config.Watch, sections []rbac.Section) {
	for _, kind := range []string{"ConfigMap", "Secret"} {
		if hasSources(watch, kind) {
			sections = append(sections, rbac.AccountSources(kind))
		}
	}
	role := struct{ Kind, Name, Account, Rules string }{a.Kind, a.Lower() + "-account-role", watch.ServiceAccountName, rbac.Format(sections...)}
	p.Tree.Write(a.accountRoleFile(), []byte(part("account_role", role)))
}

// remember adds to what PROJECT has for a CRD, and returns the sum. Paths are kept relative to the
// project, so that they hold in a clone.
func (p *Project) remember(name string, more Renders) (Renders, error) {
	s, err := p.settings()
	if err != nil || more.IsZero() {
		return s.Renders[name], err
	}
	root, err := os.Getwd()
	if err != nil {
		return Renders{}, err
	}
	renders := s.Renders[name]
	for _, file := range more.Values {
		if relative, err := filepath.Rel(root, file); err == nil {
			file = relative
		}
		renders.Values = appendNew(renders.Values, filepath.ToSlash(filepath.Clean(file)))
	}
	for _, apiVersion := range more.APIVersions {
		renders.APIVersions = appendNew(renders.APIVersions, apiVersion)
	}
	if s.Renders == nil {
		s.Renders = map[string]Renders{}
	}
	s.Renders[name] = renders
	return renders, p.Config.EncodePluginConfig(Key, s)
}

func appendNew(list []string, item string) []string {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}

func (p *Project) setRules(file, name string, sections ...rbac.Section) error {
	return p.Tree.Edit(file, func(text string) (string, error) {
		return yamledit.SetSection(text, "rules", name, rbac.Format(sections...))
	})
}
