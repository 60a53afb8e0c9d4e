package config

import (
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/skeg-operator/skeg/internal/spelling"
	"github.com/skeg-operator/skeg/internal/yamlfile"
)

// shape is a map with fixed keys.
type shape struct {
	what string
	// stock are the keys that helm-operator reads. They match in any letter case, as
	// they do there, and no further: override_values must not start to apply on a change of image.
	stock []string
	// own are Skeg's keys. They also match with hyphens or underscores.
	own []string
}

var (
	settingKeys = []string{"strategy", "options", "mode", "onImmutable", "ignore"}
	// recipeKeys belong to a recipe, as upgrade.from does. They may hold secret values.
	recipeKeys     = []string{"chart", "helm", "overrideValues", "fixedValues", "values", "patches", "relatedImages"}
	selectorKeys   = []string{"matchLabels", "matchExpressions"}
	expressionKeys = []string{"key", "operator", "values"}

	watchShape = shape{
		what:  "a watch",
		stock: []string{"group", "version", "kind", "chart", "watchDependentResources", "selector", "reconcilePeriod", "dryRunOption", "overrideValues"},
		own: []string{
			"maxHistory", "confine", "valuesFrom", "drift", "adopt", "serviceAccountName", "releaseNamespace", "upgrade", "rollout",
			"fixedValues", "patches", "relatedImages", "health", "outputs", "data", "allowNamespaces", "helm",
			"values", "versionFrom", "olderCharts", "briefStatus",
		},
	}
	upgradeShape      = shape{what: "upgrade", own: []string{"crds", "retries", "healthTimeout", "onUnhealthy", "from", "test", "hookTimeout", "windows"}}
	windowShape       = shape{what: "a window", own: []string{"cron", "duration", "timeZone"}}
	olderShape        = shape{what: "an entry of olderCharts", own: append([]string{"upgrade"}, recipeKeys...)}
	olderUpgradeShape = shape{what: "the upgrade of an older chart", own: []string{"from"}}
	dataShape         = shape{what: "data", own: []string{"whenDropped", "whenDeleted"}}
	rolloutShape      = shape{what: "rollout", own: []string{"first", "maxConcurrent", "maxFailures", "soak", "paused"}}
	entryShape        = shape{what: "a policy entry", own: []string{"group", "version", "kind", "namespaces", "names", "selector", "drift", "upgrade", "rollout", "adopt", "patches", "data", "allowNamespaces"}}
	healthShape       = shape{what: "an entry of health", own: []string{"match", "healthy", "failed"}}
	outputShape       = shape{what: "an output", own: []string{"match", "value"}}
	patchShape        = shape{what: "an entry of patches", own: []string{"match", "patch"}}
	sourceShape       = shape{what: "a valuesFrom entry", own: []string{"kind", "name", "nameFrom", "key", "targetPath", "optional"}}
	driftShape        = shape{what: "drift", own: append([]string{"rules", "locked", "maxHold"}, settingKeys...)}
	ruleShape         = shape{what: "a rule", own: append([]string{"match"}, settingKeys...)}
	matchShape        = shape{what: "match", own: []string{"group", "kind", "name", "namespace", "selector"}}
	ignoreShape       = shape{what: "an ignore entry", own: []string{"path", "manager"}}
)

func (s shape) keys() []string {
	return slices.Concat(s.stock, s.own)
}

// strictness is the severity of a key that the shape does not read. A map that
// helm-operator also reads must still load.
func (s shape) strictness() yamlfile.Severity {
	if len(s.stock) > 0 {
		return yamlfile.Unread
	}
	return yamlfile.Fatal
}

func (s shape) name(key string) (string, yamlfile.Severity) {
	if i := slices.IndexFunc(s.stock, func(known string) bool { return strings.EqualFold(known, key) }); i >= 0 {
		return s.stock[i], yamlfile.Unread
	}
	folded := spelling.Fold(key)
	if i := slices.IndexFunc(s.own, func(known string) bool { return strings.EqualFold(known, folded) }); i >= 0 {
		return s.own[i], yamlfile.Fatal
	}
	return key, s.strictness()
}

// fields returns a map's values by their keys' proper names, or nil if it is not a map.
func (r *reader) fields(s shape, node *yaml.Node) map[string]*yaml.Node {
	if !r.Is(yaml.MappingNode, s.what, node) {
		return nil
	}
	fields, known := map[string]*yaml.Node{}, s.keys()
	for _, entry := range r.Entries(s.what, node, s.name) {
		if slices.Contains(known, entry.Name) {
			fields[entry.Name] = entry.Value
		} else {
			r.Note(s.strictness(), entry.Key, "unknown key %q in %s; %s", entry.Name, s.what, s.advise(entry.Name))
		}
	}
	return fields
}

// neighbours are the shapes whose keys end up in another by a slip of indentation.
var neighbours = map[string][]shape{
	watchShape.what:   {driftShape, ruleShape, upgradeShape, rolloutShape, dataShape},
	upgradeShape.what: {watchShape, rolloutShape, dataShape},
	dataShape.what:    {watchShape},
	rolloutShape.what: {watchShape, upgradeShape},
	driftShape.what:   {ruleShape, ignoreShape, watchShape},
	ruleShape.what:    {matchShape, ignoreShape},
	matchShape.what:   {ruleShape, patchShape},
	entryShape.what:   {driftShape, ruleShape, upgradeShape, rolloutShape, dataShape},
	healthShape.what:  {matchShape},
	outputShape.what:  {matchShape},
	patchShape.what:   {matchShape},
	ignoreShape.what:  {ruleShape},
}

func (s shape) advise(key string) string {
	for _, other := range neighbours[s.what] {
		if name, _ := other.name(key); slices.Contains(other.keys(), name) {
			return fmt.Sprintf("it belongs in %s", other.what)
		}
	}
	if name, _ := watchShape.name(key); s.what == entryShape.what && slices.Contains(watchShape.keys(), name) {
		return "only watches.yaml can set it"
	}
	if name, _ := watchShape.name(key); s.what == olderShape.what && slices.Contains(watchShape.keys(), name) {
		return "it is the same for all charts of a watch"
	}
	return spelling.Suggest(key, s.keys())
}
