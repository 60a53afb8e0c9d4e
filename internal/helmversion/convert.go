package helmversion

import (
	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/release"
	"helm.sh/helm/v4/pkg/chart/common"
	chart4 "helm.sh/helm/v4/pkg/chart/v2"
	release4 "helm.sh/helm/v4/pkg/release/v1"
)

// The two versions have types of their own for the same things. A converted chart shares its content with the original.

func toFour(c *chart.Chart) *chart4.Chart {
	file := func(f *chart.File) *common.File { return &common.File{Name: f.Name, Data: f.Data} }
	dependency := func(d *chart.Dependency) *chart4.Dependency { return (*chart4.Dependency)(d) }
	m := c.Metadata
	converted := &chart4.Chart{
		Raw:       each(c.Raw, file),
		Templates: each(c.Templates, file),
		Files:     each(c.Files, file),
		Values:    c.Values,
		Schema:    c.Schema,
		Metadata: &chart4.Metadata{
			Name:         m.Name,
			Home:         m.Home,
			Sources:      m.Sources,
			Version:      m.Version,
			Description:  m.Description,
			Keywords:     m.Keywords,
			Icon:         m.Icon,
			APIVersion:   m.APIVersion,
			Condition:    m.Condition,
			Tags:         m.Tags,
			AppVersion:   m.AppVersion,
			Deprecated:   m.Deprecated,
			Annotations:  m.Annotations,
			KubeVersion:  m.KubeVersion,
			Type:         m.Type,
			Maintainers:  each(m.Maintainers, func(one *chart.Maintainer) *chart4.Maintainer { return (*chart4.Maintainer)(one) }),
			Dependencies: each(m.Dependencies, dependency),
		},
	}
	if lock := c.Lock; lock != nil {
		converted.Lock = &chart4.Lock{Generated: lock.Generated, Digest: lock.Digest, Dependencies: each(lock.Dependencies, dependency)}
	}
	converted.SetDependencies(each(c.Dependencies(), toFour)...)
	return converted
}

func fromFour(c *chart4.Chart) *chart.Chart {
	file := func(f *common.File) *chart.File { return &chart.File{Name: f.Name, Data: f.Data} }
	dependency := func(d *chart4.Dependency) *chart.Dependency { return (*chart.Dependency)(d) }
	m := c.Metadata
	converted := &chart.Chart{
		Raw:       each(c.Raw, file),
		Templates: each(c.Templates, file),
		Files:     each(c.Files, file),
		Values:    c.Values,
		Schema:    c.Schema,
		Metadata: &chart.Metadata{
			Name:         m.Name,
			Home:         m.Home,
			Sources:      m.Sources,
			Version:      m.Version,
			Description:  m.Description,
			Keywords:     m.Keywords,
			Icon:         m.Icon,
			APIVersion:   m.APIVersion,
			Condition:    m.Condition,
			Tags:         m.Tags,
			AppVersion:   m.AppVersion,
			Deprecated:   m.Deprecated,
			Annotations:  m.Annotations,
			KubeVersion:  m.KubeVersion,
			Type:         m.Type,
			Maintainers:  each(m.Maintainers, func(one *chart4.Maintainer) *chart.Maintainer { return (*chart.Maintainer)(one) }),
			Dependencies: each(m.Dependencies, dependency),
		},
	}
	if lock := c.Lock; lock != nil {
		converted.Lock = &chart.Lock{Generated: lock.Generated, Digest: lock.Digest, Dependencies: each(lock.Dependencies, dependency)}
	}
	converted.SetDependencies(each(c.Dependencies(), fromFour)...)
	return converted
}

func hookFromFour(h *release4.Hook) *release.Hook {
	return &release.Hook{
		Name:              h.Name,
		Kind:              h.Kind,
		Path:              h.Path,
		Manifest:          h.Manifest,
		Weight:            h.Weight,
		Events:            each(h.Events, word[release4.HookEvent, release.HookEvent]),
		DeletePolicies:    each(h.DeletePolicies, word[release4.HookDeletePolicy, release.HookDeletePolicy]),
		OutputLogPolicies: each(h.OutputLogPolicies, word[release4.HookOutputLogPolicy, release.HookOutputLogPolicy]),
	}
}

func word[From, To ~string](from From) To { return To(from) }

// each keeps an empty list apart from none, since Helm treats `dependencies: []` differently.
func each[From, To any](items []From, convert func(From) To) []To {
	if items == nil {
		return nil
	}
	converted := make([]To, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}
