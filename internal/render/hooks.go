package render

import (
	"helm.sh/helm/v3/pkg/release"
)

// HooksOf converts Helm's hooks. A record that has been edited may hold a null one, which is left out.
func HooksOf(hooks []*release.Hook) []Hook {
	var converted []Hook
	for _, h := range hooks {
		if h != nil {
			converted = append(converted, Hook{
				Name: h.Name, Kind: h.Kind, Path: h.Path, Manifest: h.Manifest, Weight: h.Weight,
				Events: convert[string](h.Events), DeletePolicies: convert[string](h.DeletePolicies),
			})
		}
	}
	return converted
}

// HelmHooks is the reverse of [HooksOf].
func HelmHooks(hooks []Hook) []*release.Hook {
	var converted []*release.Hook
	for _, h := range hooks {
		converted = append(converted, &release.Hook{
			Name: h.Name, Kind: h.Kind, Path: h.Path, Manifest: h.Manifest, Weight: h.Weight,
			Events: convert[release.HookEvent](h.Events), DeletePolicies: convert[release.HookDeletePolicy](h.DeletePolicies),
		})
	}
	return converted
}

func convert[To, From ~string](words []From) []To {
	var converted []To
	for _, word := range words {
		converted = append(converted, To(word))
	}
	return converted
}
