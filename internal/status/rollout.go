package status

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"

	"github.com/skeg-operator/skeg/internal/release"
	"github.com/skeg-operator/skeg/internal/rollout"
)

// The reasons of the UpToDate condition. It is True only with the first.
const (
	Current       = "Current"
	Waiting       = "Waiting"
	Upgrading     = "Upgrading"
	Halted        = "Halted"
	Pinned        = "Pinned"
	RolledBack    = "RolledBack"
	NoUpgradePath = "NoUpgradePath"
)

// RolloutFacts are how a release stands to the operator's latest recipe.
type RolloutFacts struct {
	Target rollout.Target
	Slot   rollout.Slot
	// RolledBackFrom is the value of [Status.RolledBackFrom].
	RolledBackFrom string
	// Next names the chart that the release is to get next or, if it is pinned, the latest. Pin is the pinned version.
	Next, Pin string
	// Stops are the versions that are still to be deployed, and Obstacle says why there is no way to the wanted one.
	Stops    []string
	Obstacle string
	// ClosedUntil is when the next window opens, if none is open.
	ClosedUntil time.Time
	// Versions may be nil.
	Versions *Versions
	// Halted and RolloutPaused are set if the rollout is halted or paused, and Unhealthy if the release goes last in it.
	Halted, RolloutPaused, Unhealthy bool
}

// Slot returns the release's slot in a rollout, or the zero value.
func (s Status) Slot() rollout.Slot {
	r := s.Rollout
	if r == nil {
		return rollout.Slot{}
	}
	return rollout.Slot{
		Recipe:         r.Recipe,
		InFlight:       r.InFlight,
		WasUnhealthy:   r.WasUnhealthy,
		NoneWasHealthy: r.NoneWasHealthy,
		Canary:         r.Canary,
		Failed:         r.Failed,
		WasPinned:      r.WasPinned,
		HealthySince:   r.HealthySince,
	}
}

func (s *Editor) describeSlot(f RolloutFacts) {
	s.Rollout = nil
	slot := f.Slot
	if slot == (rollout.Slot{}) {
		return
	}
	s.Rollout = &Rollout{
		Recipe:         slot.Recipe,
		InFlight:       slot.InFlight,
		WasUnhealthy:   slot.WasUnhealthy,
		NoneWasHealthy: slot.NoneWasHealthy,
		Canary:         slot.Canary,
		Failed:         slot.Failed,
		WasPinned:      slot.WasPinned,
		HealthySince:   slot.HealthySince.UTC(),
		Halted:         slot.CountsAsFailure() && f.Halted && f.Target.Reason != rollout.Pinned,
	}
}

func (s *Editor) describeRollout(f Facts) {
	if f.Rollout == nil {
		return
	}
	s.describeSlot(*f.Rollout)
	s.RolledBackFrom = f.Rollout.RolledBackFrom
	s.Versions = f.Rollout.Versions
	reason, message := f.upToDateReason()
	value := metav1.ConditionFalse
	if reason == Current {
		value = metav1.ConditionTrue
	}
	if target := f.Rollout.Target; target.Queued && target.Reason != rollout.ToLatest && f.Deployed {
		message += " The recipe that it runs is not kept, so new values wait too."
	}
	s.set(upToDate, value, reason, message).ObservedGeneration = s.generation
}

// upToDateReason returns the reason and message of the UpToDate condition.
// They name no other release and no count: each change would be a write to every resource that waits.
func (f Facts) upToDateReason() (reason, message string) {
	r := f.Rollout
	d := f.Decision
	waits := r.Target.Reason == rollout.NotAdmitted && r.Slot == rollout.Slot{}
	failure := f.failure()
	underWay := d.Step.Traits().WritesObjects || d.Gate != release.NotAtGate || r.Slot.InFlight
	behind := waits || !f.Deployed || f.Outdated || underWay || len(r.Stops) > 0
	switch {
	case r.Target.Reason == rollout.NoPath:
		return NoUpgradePath, "The release stays as it is: " + r.Obstacle + "."
	case r.Target.Reason == rollout.OutsideWindow:
		return Waiting, fmt.Sprintf("The release waits for its window to get %s, until %s.", r.Next, timestamp(r.ClosedUntil))
	case r.Target.Reason == rollout.Pinned:
		return Pinned, fmt.Sprintf("The release is pinned to version %s. The latest chart is %s.", r.Pin, r.Next)
	case r.Target.Reason == rollout.RolledBack:
		return RolledBack, fmt.Sprintf("The release was not healthy with %s. It stays on its good recipe until there is a new one, or skeg.dev/reconcile-now changes.", r.Next)
	case !behind:
		return Current, ""
	case waits && r.Halted && !f.Deployed && r.Target.Queued:
		return Halted, fmt.Sprintf("The rollout of %s is halted, and no earlier recipe is kept to install.", r.Next)
	case waits && r.Halted:
		return Halted, fmt.Sprintf("The rollout of %s is halted, because other releases have failed with it.", r.Next)
	case !waits && failure != nil && failure.Cause == release.Unhealthy && d.Gate == release.NotAtGate:
		return RolledBack, "The upgrade was not healthy. Mend its cause. If that is not in the values alone, set a new value of skeg.dev/reconcile-now."
	case r.Slot.Failed && r.Halted && !r.Slot.InFlight:
		return Halted, fmt.Sprintf("This release has failed with %s, and the rollout is halted.", r.Next)
	case f.Pause != nil:
		return Waiting, "The release waits until it is no longer paused."
	case r.RolloutPaused && (waits || d.Hold == release.Queued):
		return Waiting, fmt.Sprintf("The rollout of %s is paused.", r.Next)
	case waits && r.Unhealthy:
		return Waiting, fmt.Sprintf("The release is not healthy, so it gets %s last.", r.Next)
	case waits:
		return Waiting, fmt.Sprintf("The release waits for a rollout slot to get %s.", r.Next)
	case len(r.Stops) > 1:
		return Upgrading, fmt.Sprintf("The release is on its way through the versions %s.", strings.Join(r.Stops, ", "))
	}
	return Upgrading, fmt.Sprintf("The release is on its way to %s, with its present values.", r.Next)
}

// Summary is what a status says of its resource, in brief.
type Summary struct {
	ChartVersion string
	// HasRequest is set if the resource has asked for a version of its own choice.
	HasRequest bool
	// UpToDate and Unready are the reasons of two conditions. Unready is empty if the resource is ready.
	UpToDate, Unready string
	Paused            bool
	// Fault is the message of a failure, and Note that of the UpToDate condition.
	Fault, Note string
	// Halting is set if the release is one of those that halt a rollout.
	Halting bool
	Slot    rollout.Slot
	// Stale is set if the status is not yet that of the present spec.
	Stale bool
}

// Summarize reads a resource's status.
func Summarize(resource *unstructured.Unstructured) Summary {
	s := Of(resource)
	summary := Summary{
		ChartVersion: s.Release().ChartVersion,
		HasRequest:   ptr.Deref(s.KnownVersions().MetRequest, "") != "",
		UpToDate:     s.condition(upToDate).Reason,
		Note:         s.condition(upToDate).Message,
		Fault:        s.fault().Message,
		Paused:       s.indexOf(paused) >= 0,
		Halting:      s.Rollout != nil && s.Rollout.Halted,
		Slot:         s.Slot(),
		Stale:        s.ObservedGeneration != resource.GetGeneration(),
	}
	if condition := s.condition(ready); condition.Status != metav1.ConditionTrue {
		summary.Unready = cmp.Or(condition.Reason, "Progressing")
	}
	return summary
}
