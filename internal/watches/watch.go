package watches

import (
	"time"

	"helm.sh/helm/v3/pkg/chart"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/skeg-operator/skeg/internal/pointer"
	"github.com/skeg-operator/skeg/plugins/strategy"
)

// Watch is one entry of watches.yaml, with its defaults filled in.
type Watch struct {
	GVK schema.GroupVersionKind
	// Chart is shared. Helm changes the chart that it renders, so render a copy.
	Chart                   *chart.Chart
	WatchDependentResources bool
	// Selector picks the custom resources to manage. It is never nil.
	Selector labels.Selector
	// ReconcilePeriod is nil where the flag applies.
	ReconcilePeriod *time.Duration
	// OverrideValues has its environment variables and templates expanded.
	OverrideValues map[string]string
	MaxHistory     int
	Confine        bool
	ValuesFrom     []Source
	Drift          Drift
	// Position is where the watch starts, and ChartPosition where it names its chart.
	Position, ChartPosition Position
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
	Options  strategy.Options
	Mode     Mode
	// Recreate is `onImmutable: recreate`.
	Recreate bool
	Ignore   []Ignore
}

// Ignore names fields that others may change. If both parts are set, both must hold.
type Ignore struct {
	Path    pointer.Pattern
	Manager string
}
