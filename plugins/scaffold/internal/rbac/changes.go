package rbac

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"
)

// Collect adds the verbs of a role's manifest to those by their targets, whose names get a suffix.
func Collect(verbs map[string][]string, manifest []byte, suffix string) error {
	var role rbacObject
	err := yaml.Unmarshal(manifest, &role)
	allowed := permissions{}
	for _, r := range role.Rules {
		allowed.add(r)
	}
	for one := range allowed {
		target := one.url + schema.GroupResource{Group: one.group, Resource: one.resource}.String()
		if one.name != "" {
			target += " called " + one.name
		}
		verbs[target+suffix] = append(verbs[target+suffix], one.verb)
	}
	return err
}

// Changes has a line for each target that gains or loses verbs.
func Changes(before, after map[string][]string) []string {
	var lines []string
	for _, side := range []struct {
		label    string
		has, not map[string][]string
	}{{"added:  ", after, before}, {"removed:", before, after}} {
		for _, target := range slices.Sorted(maps.Keys(side.has)) {
			verbs := slices.DeleteFunc(slices.Sorted(slices.Values(side.has[target])), func(verb string) bool { return slices.Contains(side.not[target], verb) })
			if len(verbs) > 0 {
				lines = append(lines, fmt.Sprintf("%s %s on %s", side.label, strings.Join(verbs, ", "), target))
			}
		}
	}
	return lines
}
