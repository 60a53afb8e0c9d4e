package drift

import (
	"time"

	"github.com/skeg-operator/skeg/internal/cluster"
)

// Reason says why an object is not known to be in sync.
type Reason string

// The reasons, which are those of the Drifted condition.
const (
	ImmutableField      Reason = "ImmutableField"
	RepairFailed        Reason = "RepairFailed"
	Contested           Reason = "Contested"
	DriftDetected       Reason = "DriftDetected"
	StrategyUnavailable Reason = "StrategyUnavailable"
	CheckFailed         Reason = "CheckFailed"
)

// Reasons lists the reasons, gravest first.
var Reasons = []Reason{ImmutableField, RepairFailed, Contested, DriftDetected, StrategyUnavailable, CheckFailed}

// IsDrift tells a known difference from a check that gave no verdict.
func (r Reason) IsDrift() bool {
	return r != StrategyUnavailable && r != CheckFailed
}

// Finding is a difference in one object, or the failure to look for one.
type Finding struct {
	Ref      cluster.Ref
	Strategy string
	Reason   Reason
	// Missing is set if the object is gone. Otherwise Paths are the fields that differ,
	// and Managers those who set them.
	Missing  bool
	Paths    []string
	Managers []string
	// Cause says what went wrong. It may quote Secrets.
	Cause string
}

// Report is the state of a release's objects after a pass.
type Report struct {
	// Checked is the number of objects whose mode is not disabled.
	Checked int
	// Pending is set while an object has no verdict yet, because its strategy is slow.
	Pending  bool
	Findings []Finding
	// Unhealthy describes each object that is missing, or not current by kstatus.
	Unhealthy []string
	// Retry is when a failed check or a held repair is due, if there is one.
	Retry time.Time
}

// Observer hears what a [Monitor] does, possibly from several goroutines at once.
type Observer interface {
	// Checked reports a verdict: "in_sync", "drifted" or "error".
	Checked(strategy, result string)
	// Corrected reports a repair.
	Corrected(Finding)
	// Found reports drift that stays, once for each difference.
	Found(Finding)
}

// Comparison is one object's verdict for a person to read, with nothing masked.
type Comparison struct {
	// Finding has no Reason if the object is in sync.
	Finding
	// Disabled is set for an object that is not checked.
	Disabled bool
	// Live and Repaired are the enforced part of a drifted object, before and after a repair.
	Live, Repaired map[string]any
}
