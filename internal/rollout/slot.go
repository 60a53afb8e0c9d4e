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
	// InFlight is set while the release counts against `rollout.maxConcurrent`.
	InFlight bool
	// Canary is set if it was admitted as one. It stays one while it is in flight, whatever becomes of its labels.
	Canary bool
	// WasUnhealthy is set if the release was unhealthy before it was admitted. Its failure then counts only if NoneWasHealthy is set.
	WasUnhealthy, NoneWasHealthy bool
	// Failed is set from a failure with the recipe until a success.
	Failed bool
	// WasPinned is set if it was admitted with a pin to the recipe's own version. Such a pin holds nothing back.
	WasPinned bool
	// HealthySince is when the soak began.
	HealthySince time.Time
}

// Token joins what stands for the recipe of a whole fleet, and for that with one resource's own patches.
func Token(common, own string) string {
	return common + "-" + own
}

// For returns the slot if it is for some [Token], and else none. A place in flight and a failure
// outlast a change to the resource's own patches, since the others would still get the same recipe.
func (s Slot) For(token string) Slot {
	common, _, _ := strings.Cut(token, "-")
	switch {
	case s.Recipe == token:
		return s
	case (s.InFlight || s.Failed) && strings.HasPrefix(s.Recipe, common+"-"):
		s.Recipe = token
		s.HealthySince = time.Time{}
		return s
	}
	return Slot{}
}

// Admitted returns the slot of a member that has just been admitted, for the first time or for another attempt.
func (s Slot) Admitted(recipe string, m Member, noneWasHealthy bool) Slot {
	if m.State == Unhealthy {
		return Slot{Recipe: recipe, InFlight: true, WasUnhealthy: true, NoneWasHealthy: noneWasHealthy}
	}
	return Slot{Recipe: recipe, InFlight: true, Canary: m.First, WasUnhealthy: s.WasUnhealthy, NoneWasHealthy: s.NoneWasHealthy, Failed: s.Failed}
}

// CountsAsFailure reports whether the release has failed in a way that counts against `rollout.maxFailures`.
func (s Slot) CountsAsFailure() bool {
	return s.Failed && (!s.WasUnhealthy || s.NoneWasHealthy)
}

// Progress is what a reconcile has found of a release that is on its way to the latest recipe.
type Progress struct {
	// Arrived is set if the deployed revision has that recipe.
	Arrived bool
	// Decision is the plan for getting there. Unusable is set if the recipe leaves the release with no values.
	Decision release.Decision
	Unusable bool
	// Unknown is set if the server has not answered, so that the plan says nothing.
	Unknown bool
}

// After returns the slot as some progress leaves it.
func (s Slot) After(p Progress) Slot {
	d := p.Decision
	if !p.Arrived {
		// The health gate of an earlier recipe says nothing of this one.
		d.Gate = release.NotAtGate
	}
	// Until its record has been checked, as after a new hash key, it is not known whether the revision is at the health gate.
	isUnchecked := d.Step.Traits().Checks == release.BeforeChecks && d.Attempts.Count == 0
	switch {
	case s == Slot{}, p.Unknown, isUnchecked:
		return s
	case p.Arrived && (d.Gate == release.NotAtGate || d.Gate == release.GatePassed):
		return Slot{}
	}
	failedAttempt := d.Step.Traits().FailsRollout && d.Attempts.Count > 0
	s.Failed = s.Failed || failedAttempt || d.Gate == release.GateFailed || p.Unusable && !p.Arrived
	waitsBriefly := d.Hold == release.HelmCLI || d.Hold == release.BackingOff && d.Attempts.IsWaiting()
	working := d.Step != release.None && (d.Hold == release.Due || waitsBriefly)
	// Without its slot the upgrade would be rolled back, and its hooks run again.
	isPausedMidway := d.Hold == release.Paused && d.UnderWay
	s.InFlight = s.InFlight && (working || isPausedMidway || d.Gate == release.GatePending)
	switch {
	case s.InFlight, s.Failed:
		return s
	case s.WasUnhealthy && d.Hold != release.Paused:
		// It cannot even begin. If it waited again, it would be admitted again at once.
		s.Failed = true
		s.NoneWasHealthy = false
		return s
	}
	// It has been paused before its upgrade began, say. It waits again like any other.
	return Slot{}
}

// Member returns what a fleet knows of a release from its slot alone.
func (s Slot) Member(first bool) Member {
	m := Member{State: Unseen, First: first || s.Canary && s.InFlight, Failed: s.CountsAsFailure(), WasUnhealthy: s.WasUnhealthy}
	switch {
	case s.InFlight:
		m.State = InFlight
	case s != Slot{}:
		m.State = Settled
	}
	return m
}
