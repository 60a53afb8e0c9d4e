package clustercmd

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/skeg-operator/skeg/internal/cli/show"
	"github.com/skeg-operator/skeg/internal/mask"
)

type driftSummary struct {
	Groups []driftGroup `json:"groups"`
}

// driftKey is one kind of edit to the objects of one kind of resource.
type driftKey struct {
	ResourceGroup string `json:"resourceGroup"`
	ResourceKind  string `json:"resourceKind"`
	Group         string `json:"group"`
	Kind          string `json:"kind"`
	// Path is empty for objects that are missing, or belong to someone else.
	Path string `json:"path,omitempty"`
	// Manager is empty for a field that was removed.
	Manager string `json:"manager,omitempty"`
	Missing bool   `json:"missing,omitempty"`
}

type driftGroup struct {
	driftKey
	Objects int           `json:"objects"`
	Example show.Identity `json:"example"`
}

func (g driftGroup) String() string {
	return fmt.Sprintf("%s (%s), such as %s", g.what(), show.Count(g.Objects, "object"), g.Example)
}

func (k driftKey) what() string {
	if k.Missing {
		return "(missing)"
	}
	return cmp.Or(k.Path, "(not the release's)")
}

// groupsOf counts the drifted objects, the largest group first.
func groupsOf(items []comparedResource) []driftGroup {
	groups := []driftGroup{}
	places := map[driftKey]int{}
	for _, item := range items {
		for _, object := range item.Objects {
			for _, key := range keysOf(item.Identity, object) {
				if _, isKnown := places[key]; !isKnown {
					places[key] = len(groups)
					groups = append(groups, driftGroup{driftKey: key, Example: object.Identity})
				}
				groups[places[key]].Objects++
			}
		}
	}
	slices.SortStableFunc(groups, func(a, b driftGroup) int {
		return cmp.Or(b.Objects-a.Objects, cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Path, b.Path))
	})
	return groups
}

func keysOf(resource show.Identity, object comparedObject) []driftKey {
	if !object.Verdict.isDrift() {
		return nil
	}
	whole := driftKey{ResourceGroup: resource.Group(), ResourceKind: resource.Kind, Group: object.Group(), Kind: object.Kind, Missing: object.Verdict == verdictMissing}
	if len(object.Changes) == 0 {
		return []driftKey{whole}
	}
	var keys []driftKey
	for _, change := range object.Changes {
		managers := change.Managers
		if len(managers) == 0 {
			managers = []string{""}
		}
		for _, manager := range managers {
			key := whole
			key.Path = change.Path
			key.Manager = manager
			if !slices.Contains(keys, key) {
				keys = append(keys, key)
			}
		}
	}
	return keys
}

func summaryText(groups []driftGroup) string {
	if len(groups) == 0 {
		return ""
	}
	rows := [][]string{{"OBJECTS", "KIND", "PATH", "MANAGER", "EXAMPLE"}}
	for _, g := range groups {
		rows = append(rows, []string{strconv.Itoa(g.Objects), g.Kind, g.what(), cmp.Or(g.Manager, "-"), path.Join(g.Example.Namespace, g.Example.Name)})
	}
	return show.Table(rows)
}

// suggestedEntry is an entry of a policy.
type suggestedEntry struct {
	Group string `json:"group"`
	Kind  string `json:"kind"`
	Drift struct {
		Rules []suggestedRule `json:"rules"`
	} `json:"drift"`
}

type suggestedRule struct {
	Match  suggestedMatch    `json:"match"`
	Ignore []suggestedIgnore `json:"ignore"`
}

type suggestedMatch struct {
	Group string `json:"group"`
	Kind  string `json:"kind"`
}

type suggestedIgnore struct {
	Path    string `json:"path"`
	Manager string `json:"manager,omitempty"`
}

// suggestionFor returns the narrowest policy that tolerates some groups, and the groups that no `ignore` can cover.
func suggestionFor(groups []driftGroup) (entries []suggestedEntry, left []driftGroup) {
	entries = []suggestedEntry{}
	for _, g := range groups {
		if g.Path == "" || strings.Contains(g.Path, mask.Placeholder) {
			left = append(left, g)
			continue
		}
		entry := findOrAdd(&entries, suggestedEntry{Group: g.ResourceGroup, Kind: g.ResourceKind}, func(e suggestedEntry) bool {
			return e.Group == g.ResourceGroup && e.Kind == g.ResourceKind
		})
		match := suggestedMatch{Group: g.Group, Kind: g.Kind}
		rule := findOrAdd(&entry.Drift.Rules, suggestedRule{Match: match}, func(r suggestedRule) bool { return r.Match == match })
		rule.Ignore = append(rule.Ignore, suggestedIgnore{Path: g.Path, Manager: g.Manager})
	}
	return entries, left
}

func findOrAdd[T any](list *[]T, fresh T, isSame func(T) bool) *T {
	at := slices.IndexFunc(*list, isSame)
	if at < 0 {
		at = len(*list)
		*list = append(*list, fresh)
	}
	return &(*list)[at]
}

func suggestionText(entries []suggestedEntry) string {
	if len(entries) == 0 {
		return ""
	}
	// It is all text.
	text, _ := yaml.Marshal(entries)
	return "# Add this to your policy. Delete each `ignore` entry whose edits are to be undone.\n" + string(text)
}
