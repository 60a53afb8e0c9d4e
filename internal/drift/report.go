package drift

import (
	"time"

	"github.com/skeg-operator/skeg/internal/kube"
	"github.com/skeg-operator/skeg/internal/object"
)

// Reason says why an object is not known to be in sync.
type Reason string

// The reasons, which are those of the Drifted condition.
const (
	OwnedElsewhere      Reason = "OwnedElsewhere"
	ImmutableField      Reason = "ImmutableField"
	RepairFailed        Reason = "RepairFailed"
	Contested           Reason = "Contested"
	DriftDetected       Reason = "DriftDetected"
	StrategyUnavailable Reason = "StrategyUnavailable"
	CheckFailed         Reason = "CheckFailed"
)

// Reasons lists the reasons, gravest first.
var Reasons = []Reason{OwnedElsewhere, ImmutableField, RepairFailed, Contested, DriftDetected, StrategyUnavailable, CheckFailed}

// IsDrift tells a known difference from a check that gave no verdict.
func (r Reason) IsDrift() bool {
	return r != StrategyUnavailable && r != CheckFailed
}

// Finding is a difference in one object, or the failure to look for one.
type Finding struct {
	Ref      object.Ref
	Strategy string
	Reason   Reason
	// Missing is set if the object is gone. Otherwise Paths are the fields that differ,
	// and Managers those who set them.
	Missing  bool
	Paths    []string
	Managers []string
	// Holder is the release or controller that an object is OwnedElsewhere by.
	Holder string
	// Cause says what went wrong, and Remark is the strategy's own reason. Both may quote Secrets.
	Cause, Remark string
}

// Tolerance is the changes to one object that its strategy leaves as they are. Its reason may quote Secrets.
type Tolerance struct {
	Ref    object.Ref
	Paths  []string
	Reason string
}

// Report is the state of a release's objects after a [Monitor.Check].
type Report struct {
	// Checked is the number of objects whose mode is not disabled.
	Checked int
	// Pending is set while checks are running.
	Pending   bool
	Findings  []Finding
	Tolerated []Tolerance
	Holds     []Hold
	// Readings has each object as it was before the checks that have been started.
	Readings []Reading
	// Retry is when a failed check, a contested repair, a recheck or the end of a hold is due, if there is one.
	Retry  time.Time
	Traces Traces
	// Withheld is set if a missing object was not restored because of [Limits.Withheld].
	Withheld bool
	// Misplaced is set if a kind has come, gone or changed its version, so that the objects have to be given anew.
	Misplaced bool
}

// Reading is the outcome of reading one of the release's objects.
type Reading struct {
	Ref object.Ref
	// Live is nil if the object is missing, or if there is an Err.
	Live *kube.Snapshot
	Err  error
	// Expires is set if the object is meant to go once it has finished.
	Expires bool
}

// Reporter is told what a [Monitor] does, possibly from several goroutines at once.
type Reporter interface {
	// Busy reports that a batch of checks has begun, with 1, or ended, with -1.
	Busy(change int)
	// Checked reports a verdict: "in_sync", "drifted" or "error".
	Checked(strategy, result string)
	// Corrected reports a repair.
	Corrected(Finding)
	// Found reports drift that stays, once for each difference.
	Found(Finding)
	// Tolerated and Warned report what a strategy has newly said of an object.
	Tolerated(Tolerance)
	Warned(ref object.Ref, warning string)
	// Answered reports what has come of an annotation that someone has put on a live object.
	Answered(Answer)
}
