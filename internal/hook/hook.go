// Package hook runs a chart's hooks, in Helm's order and by Helm's delete policies. Unlike Helm's own
// actions it stores each run as it goes, so that it can go on where another process has left off.
package hook

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/skeg-operator/skeg/internal/render"
)

// The delete policies.
const (
	beforeCreation = "before-hook-creation"
	onSuccess      = "hook-succeeded"
	onFailure      = "hook-failed"
)

// Named is a hook, with the name that its runs are stored under.
type Named struct {
	render.Hook
	Key string
	// Index is its place among all the hooks of its revision.
	Index int
}

// At returns the hooks that run at an event, in their order: by weight, then by name, and else as they are given.
// As in Helm, one that lists the event twice runs twice.
func At(event string, hooks []render.Hook) []Named {
	var named []Named
	seen := map[string]int{}
	for i, hook := range hooks {
		for _, listed := range hook.Events {
			if listed != event {
				continue
			}
			key := hook.Kind + "/" + hook.Name
			// Hooks that go by generateName have no name, and two in different namespaces may have the same.
			seen[key]++
			named = append(named, Named{hook, fmt.Sprint(key, "/", seen[key]), i})
		}
	}
	slices.SortStableFunc(named, func(a, b Named) int { return cmp.Or(cmp.Compare(a.Weight, b.Weight), cmp.Compare(a.Name, b.Name)) })
	return named
}

// isDeleted reports whether a delete policy covers a hook.
func isDeleted(hook render.Hook, policy string) bool {
	switch {
	case hook.Kind == "CustomResourceDefinition":
		return false
	case len(hook.DeletePolicies) == 0:
		return policy == beforeCreation
	}
	return slices.Contains(hook.DeletePolicies, policy)
}
