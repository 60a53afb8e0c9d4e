package render

import (
	"fmt"

	"helm.sh/helm/v3/pkg/release"
	"helm.sh/helm/v3/pkg/releaseutil"
)

// HooksOf converts Helm's hooks. A record that has been edited may hold a null one, which is left out.
func HooksOf(hooks []*release.Hook) []Hook {
	var converted []Hook
	for _, h := range hooks {
		if h != nil {
			converted = append(converted, Hook{
				Name: h.Name, Kind: h.Kind, Path: h.Path, Manifest: h.Manifest, Weight: h.Weight,
				Events: convert[string](h.Events), DeletePolicies: convert[string](h.DeletePolicies),
				LogPolicies: convert[string](h.OutputLogPolicies),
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
			OutputLogPolicies: convert[release.HookOutputLogPolicy](h.LogPolicies),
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

// withManifest returns the hook as a patch has left it. Its name, events, weight and policies are those that the new text gives.
func (h Hook) withManifest(manifest string) (Hook, error) {
	found, _, err := releaseutil.SortManifests(map[string]string{h.Path: manifest}, nil, releaseutil.InstallOrder)
	if err != nil {
		return h, err
	}
	if len(found) == 0 {
		return h, fmt.Errorf("the patches leave the hook %s %s with no event that Helm knows, in its annotation helm.sh/hook", h.Kind, h.Name)
	}
	patched := HooksOf(found)[0]
	patched.Manifest = manifest
	return patched, nil
}
