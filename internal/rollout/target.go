package rollout

import "github.com/skeg-operator/skeg/internal/release"

// Facts are all that decide on the recipe of one release. Recipes are given by their IDs.
type Facts struct {
	// Next is the recipe that the release is to get next: the operator's latest, that of the version that its resource asks for, or a stop on the way.
	Next string
	// NoPath is set if no way leads from the deployed version to the one that is wanted, or pinned.
	NoPath bool
	// Requested is set if the resource has itself asked for another version. That waits for no slot and no window.
	Requested bool
	// OutsideWindow is set if no upgrade to a new recipe may begin now, and none has.
	OutsideWindow bool
	// Midway is set if an attempt with the next recipe has begun, and has neither ended nor been given up.
	Midway bool
	// Deployed is set if there is a revision. Running is its recipe, or "" if that is not kept.
	Deployed bool
	Running  string
	// IsPinned is set if the resource has a pin that holds it from the latest recipe. Pinned is
	// the recipe that the pin stands for, or "" if none is kept.
	IsPinned bool
	Pinned   string

	// RolledBack is set if it is to stay away from the latest recipe, because it has been rolled back from that.
	RolledBack bool
	// NeedsSlot is set if there is a rollout. LastGood is the recipe for new releases while it is Halted, or "".
	NeedsSlot, Halted bool
	LastGood          string
	Slot              Slot
}

// Reason is why a release has its target recipe.
type Reason int

// The reasons.
const (
	// ToLatest means that nothing holds the release back.
	ToLatest Reason = iota
	Pinned
	// NotAdmitted means that the rollout has not given it a slot yet.
	NotAdmitted
	// RolledBack means that it was unhealthy with the latest recipe.
	RolledBack
	// NoPath and OutsideWindow are as in [Facts].
	NoPath
	OutsideWindow
)

// Target is the recipe that a release is to run for now.
type Target struct {
	Recipe string
	Reason Reason
	// Queued is set if it may not be installed or upgraded with it. Unless the reason is ToLatest, the
	// recipe then only stands in for one that is not kept.
	Queued bool
	// ClaimsSlot is set if it takes a slot without waiting for its turn, because its upgrade has begun already.
	ClaimsSlot bool
}

// Choose returns a release's target recipe.
func Choose(f Facts) Target {
	stay := func(recipe string, reason Reason) Target {
		if recipe == "" {
			return Target{Recipe: f.Next, Reason: reason, Queued: true}
		}
		return Target{Recipe: recipe, Reason: reason}
	}
	switch {
	case f.NoPath:
		return stay(f.Running, NoPath)
	case f.IsPinned && f.Pinned != "":
		return stay(f.Pinned, Pinned)
	case f.IsPinned:
		return stay(f.Running, Pinned)
	case f.RolledBack && f.Deployed && f.Running != f.Next:
		return stay(f.Running, RolledBack)
	case f.Running == f.Next, f.Deployed && f.Requested:
		return Target{Recipe: f.Next}
	case f.Deployed && f.OutsideWindow && !f.Slot.InFlight:
		return stay(f.Running, OutsideWindow)
	case !f.NeedsSlot, !f.Deployed && !f.Halted:
		return Target{Recipe: f.Next}
	case !f.Deployed:
		return stay(f.LastGood, NotAdmitted)
	case f.Slot != Slot{}:
		// One that has failed stays with the recipe, and has to be admitted again for each further attempt.
		return Target{Recipe: f.Next, Queued: !f.Slot.InFlight}
	case f.Midway:
		// It began before there was a rollout, or another shipped chart has changed since. Waiting would roll it back.
		return Target{Recipe: f.Next, ClaimsSlot: true}
	}
	return stay(f.Running, NotAdmitted)
}

// Condition is what a reconcile has found of a release, as far as it bears on its admission.
type Condition struct {
	// Arrived is set if the deployed revision has the latest recipe.
	First, Deployed, Arrived, Paused bool
	// Unhealthy is set if its objects are unhealthy, or it cannot be reconciled. During an Outage that says nothing about it.
	Unhealthy, Outage bool
	// WasUnhealthy is as in [Member].
	WasUnhealthy bool
	// OnItsWay is set if the recipe that it has, or is getting, is only a stop.
	OnItsWay bool
	// Overtaken is set if it had a slot for an earlier recipe, and is still at the health gate with that.
	Overtaken bool
	Decision  release.Decision
}

// MemberOf returns what a release wants of the rollout.
func MemberOf(target Target, slot Slot, c Condition) Member {
	d := c.Decision
	m := slot.Member(c.First)
	stepIsDue := d.Step != release.None && d.Hold == release.Due && d.Attempts.Count == 0
	// While a step is due, the objects may not have been looked at.
	isBetweenStops := target.Reason == ToLatest && c.OnItsWay && slot == Slot{} && !c.Paused && (stepIsDue || !c.Unhealthy)
	switch {
	case target.Reason == Pinned:
		return Member{State: Settled}
	case m.State == InFlight:
	case target.Reason == RolledBack, target.Reason == NoPath:
		m.State = Settled
	case target.Reason == OutsideWindow && (c.Paused || c.Unhealthy && !stepIsDue || slot.Failed):
		m.State = Settled
	case target.Reason == OutsideWindow, isBetweenStops:
		// It will want a slot, so the rollout is not over. If it is a canary, the others wait for it.
		m.State = Busy
	case slot.Failed && d.Hold == release.Queued:
		m.State = Retrying
	case slot != Slot{}, target.Reason == ToLatest, !c.Deployed, c.Paused:
		m.State = Settled
		m.Arrived = c.Arrived && slot == Slot{} && !c.Unhealthy
		m.WasUnhealthy = m.WasUnhealthy || c.WasUnhealthy
	case stepIsDue && d.Step.Traits().KeepsPlace:
		m.State = Unseen
	case stepIsDue, c.Outage:
		m.State = Busy
	case c.Overtaken:
		// It was healthy before that recipe, and the latest may be what mends it.
		m.State = Waiting
	case d.Gate == release.GatePending:
		m.State = Busy
	case c.Unhealthy:
		m.State = Unhealthy
	default:
		m.State = Waiting
	}
	return m
}
