package rollout

import (
	"strings"
	"time"

	"github.com/skeg-operator/skeg/internal/release"
)

// Slot is a release's admission to a recipe. It lasts until the upgrade has succeeded. The zero value is none.
type Slot struct {
	// Recipe is a [Token].
	Recipe string
	// InFlight is set while the release holds a place. One that was Unwell before needs none, and cannot have Failed.
	InFlight, WasUnhealthy, Failed bool
	// WasPinned is set if it was admitted with a pin to the recipe's own version. Such a pin holds nothing back.
	WasPinned bool
	// HealthySince is when the soak began.
	HealthySince time.Time
}

// Token joins what stands for the recipe of a whole fleet, and for that with one resource's own patches.
func Token(common, own string) string {
	return common + "-" + own
}

// For returns the ticket if it is for some [Token], and else none. A failure outlasts a change to the
// resource's own patches, since the others would still get what has failed.
func (t Slot) For(token string) Slot {
	common, _, _ := strings.Cut(token, "-")
	switch {
	case t.Recipe == token:
		return t
	case t.Failed && strings.HasPrefix(t.Recipe, common+"-"):
		return Slot{Recipe: token, Failed: true, WasPinned: t.WasPinned}
	}
	return Slot{}
}

// Admitted returns the ticket of a member whose turn has come.
func Admitted(recipe string, m Member) Slot {
	return Slot{Recipe: recipe, InFlight: m.State != Unhealthy, WasUnhealthy: m.State == Unhealthy, Failed: m.Failed}
}

// Progress is what a pass has found of a release that is on its way to the latest recipe.
type Progress struct {
	// Arrived is set if the deployed revision has that recipe.
	Arrived bool
	// Decision is the plan for getting there. Unusable is set if the recipe leaves the release with no values.
	Decision release.Decision
	Unusable bool
	// Unknown is set if something could not be read, so that the plan says nothing.
	Unknown bool
}

// After returns the ticket as some progress leaves it.
func (t Slot) After(p Progress) Slot {
	d := p.Decision
	if !p.Arrived {
		// The trial of an earlier recipe says nothing of this one.
		d.Gate = release.NotAtGate
	}
	switch {
	case t == Slot{}, p.Unknown:
		return t
	case p.Arrived && (d.Gate == release.NotAtGate || d.Gate == release.GatePassed):
		return Slot{}
	case t.WasUnhealthy:
		return t
	}
	transient := d.Attempts.Count > 0 && d.Attempts.Failure.Cause == release.Transient
	failedAttempt := d.Step.Traits().FailsRollout && d.Attempts.Count > 0 && !transient
	t.Failed = t.Failed || failedAttempt || d.Gate == release.GateFailed || p.Unusable
	working := d.Step != release.None && (d.Hold == release.Due || d.Hold == release.HelmCLI || d.Hold == release.BackingOff && transient)
	t.InFlight = t.InFlight && (working || d.Gate == release.GatePending)
	if !t.InFlight && !t.Failed {
		// It has been paused before its upgrade began, say. It waits again like any other.
		return Slot{}
	}
	return t
}

// Member returns what a fleet knows of a release from its ticket alone.
func (t Slot) Member(first bool) Member {
	m := Member{State: Busy, First: first, Failed: t.Failed}
	switch {
	case t.InFlight:
		m.State = InFlight
	case t != Slot{}:
		m.State = Settled
	}
	return m
}
