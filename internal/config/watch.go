package config

import (
	"io/fs"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/yamlfile"
	"github.com/skeg-operator/skeg/plugins/strategy"
)

// Watch is one entry of watches.yaml, with its defaults filled in.
type Watch struct {
	GVK schema.GroupVersionKind
	// Chart is the path of the chart, as it is written and as it was found.
	Chart, ChartPath string
	// ChartFS is set in place of ChartPath if the chart comes with the program.
	ChartFS fs.FS
	// Helm is 3 or 4.
	Helm                    int
	WatchDependentResources bool
	// Selector picks the custom resources to manage. It is never nil.
	Selector labels.Selector
	// ReconcilePeriod is nil where the flag applies.
	ReconcilePeriod *time.Duration
	// OverrideValues has its environment variables and templates expanded.
	OverrideValues map[string]string
	FixedValues    map[string]any
	// Values is nil if a resource's spec is the chart's values. Otherwise it is the tree from which package mapping makes those.
	Values map[string]any
	// Expressions are those in Values, for checks.
	Expressions []Expression
	Patches     []Patch
	// OlderCharts each differ from the watch only in the keys that belong to a recipe.
	OlderCharts []Watch
	// VersionFrom is the path of the field in which a resource asks for a chart version, or nil.
	VersionFrom []string
	// BriefStatus has the status only name the manifest's objects.
	BriefStatus bool
	MaxHistory  int
	Confine     bool
	ValuesFrom  []Source
	Drift       Drift
	Health      []HealthRule
	Outputs     []Output
	// AllowNamespaces are globs for the other namespaces that a resource's values may name.
	AllowNamespaces []string
	// Locked keeps a resource's annotations from lowering the mode, pausing or pinning.
	Locked bool
	// Adopt takes over existing objects that no release and no controller owns.
	Adopt bool
	// ServiceAccountName is the account, in the release's namespace, to act as. Empty means the operator's own.
	ServiceAccountName string
	// ReleaseNamespace holds the new releases of a cluster-scoped kind.
	ReleaseNamespace string
	Upgrade          Upgrade
	Data             Data
	// Rollout is nil if a new recipe is to reach every release at once.
	Rollout *Rollout
	// Digest changes with the watch's settings, but not with its pace, its comments or its place in the file.
	Digest string
	// WithoutRecipe is the YAML of a list with just this watch, less the keys that belong to its recipe.
	WithoutRecipe string
	// Position is where the watch starts, and ChartPosition where it names its chart.
	Position, ChartPosition yamlfile.Position
}

// Source is a Secret or ConfigMap that feeds a release's values.
type Source struct {
	// Kind is "Secret" or "ConfigMap".
	Kind string
	// Name is the source's name, unless NameFrom is set.
	Name string
	// NameFrom is the path of the field, in the custom resource, that names the source.
	NameFrom []string
	Key      string
	// TargetPath is where the value goes, as a string. If it is empty, the value is YAML to merge.
	TargetPath []string
	Optional   bool
}

// Mode says what is done about drift. A lower mode does less.
type Mode int

// The modes, lowest first.
const (
	Disabled Mode = iota
	Warn
	Correct
)

// Policy is how one rendered object is treated.
type Policy struct {
	Strategy string
	// Origin is where the strategy was chosen.
	Origin  Origin
	Options strategy.Options
	Mode    Mode
	// Recreate is `onImmutable: recreate`.
	Recreate bool
	Ignore   []object.Ignore
	// MaxHold is zero if the object cannot be held.
	MaxHold time.Duration
}

// HealthRuleFor returns the last of the watch's health rules that matches an object, or nil.
func (w *Watch) HealthRuleFor(o *unstructured.Unstructured) *HealthRule {
	for i := range slices.Backward(w.Health) {
		if w.Health[i].Match.Matches(o) {
			return &w.Health[i]
		}
	}
	return nil
}
