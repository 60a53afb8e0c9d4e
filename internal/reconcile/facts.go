package reconcile

import (
	"cmp"

	"github.com/skeg-operator/skeg/internal/drift"
	"github.com/skeg-operator/skeg/internal/fleet"
	"github.com/skeg-operator/skeg/internal/kube"
	"github.com/skeg-operator/skeg/internal/release"
	"github.com/skeg-operator/skeg/internal/rollout"
	"github.com/skeg-operator/skeg/internal/status"
)

// This file turns an observed state into what the status and the rollout are told. It is pure.

// factsOf returns all that the status goes by, but for the deployed release itself. Checked is nil if the objects were not looked at.
func factsOf(o observed, d release.Decision, c *checked, r *results, rolloutFacts *status.RolloutFacts) status.Facts {
	f := status.Facts{
		Pause:      o.config.Pause,
		Mode:       o.config.Mode,
		Decision:   d,
		Rollout:    rolloutFacts,
		Unusable:   o.unusable(),
		Unreadable: o.unreadable(d.Step),
		Retained:   o.retained,
	}
	if c != nil {
		f.Drift = &c.drift
		f.Readiness = c.readiness
	}
	if o.records == nil {
		return f
	}
	if f.Rollout != nil {
		f.Rollout.RolledBackFrom = rolledBackFrom(o, r.attempts[release.Upgrade])
	}
	f.Decision = d.AsUpgrade(r.attempts[release.Upgrade])
	f.CRDsCompared = r.crds != nil || !o.tools.Recipe.HasCRDs()
	if r.crds != nil {
		f.OutdatedCRDs = r.crds.Outdated
	}
	if o.records.deployed == nil {
		f.Lost = o.recordsLost
		f.Drift = &drift.Report{}
		return f
	}
	f.Deployed = true
	f.Outdated = o.isOutdated()
	if o.target.Queued && o.target.Reason != rollout.ToLatest && d.Step == release.Upgrade {
		// The release has to stay on its deployed recipe, which was not kept. What the latest recipe differs in is not pending, but a new spec is.
		f.Decision.Step = release.None
		f.Outdated = o.hasNewSpec()
	}
	return f
}

// rolloutFacts returns what the status is to say of the release's recipe, or nil if that is not known.
func rolloutFacts(o observed, slot rollout.Slot, member rollout.Member) *status.RolloutFacts {
	kind := o.config.Kind
	if o.records == nil || kind.Fault != nil {
		return nil
	}
	latest := o.way.Next
	if o.way.IsPinned {
		latest = o.config.Latest
	}
	return &status.RolloutFacts{
		Target:        o.target.Target,
		Slot:          slot,
		Next:          latest.Name + " " + latest.Version,
		Obstacle:      o.way.Obstacle,
		Stops:         o.way.Stops,
		ClosedUntil:   o.closedUntil,
		Versions:      versionsOf(o),
		Pin:           o.config.Pin,
		Halted:        o.rollout.Halted,
		RolloutPaused: kind.Rollout != nil && kind.Rollout.Paused,
		Unhealthy:     member.State == rollout.Unhealthy,
	}
}

// versionsOf returns nil for a watch that has only one. The records must be known.
func versionsOf(o observed) *status.Versions {
	if !o.config.HasVersions() {
		return nil
	}
	versions := &status.Versions{Running: o.versions.Running, Wanted: o.way.Wanted, Reachable: o.way.Reachable, MetRequest: o.versions.MetRequest}
	// An install takes the marks off retained claims, so the status has to remember their version.
	// It must not do so while that version blocks the install: deleting the claims is the way out.
	if o.records.deployed != nil || o.way.Obstacle == "" {
		versions.Running = o.way.From
	}
	if o.records.isAtGate() {
		versions.UpgradedFrom = cmp.Or(o.versions.UpgradedFrom, o.versions.Running)
	}
	isMet := o.hasNextRecipe() && !o.way.IsOnItsWay() && !o.records.isAtGate() && !o.way.IsPinned && o.way.Obstacle == ""
	if isMet || versions.MetRequest == nil {
		versions.MetRequest = &o.config.Request
	}
	return versions
}

// fleetReport returns what bears on the rollout. Checked is nil if the objects were not looked at.
func fleetReport(o observed, d release.Decision, c *checked) fleet.Report {
	r := fleet.Report{Kind: o.config.Kind, Canary: o.config.Canary, Outage: kube.Transient(o.recordsErr)}
	if o.records == nil {
		return r
	}
	unreadable := o.unreadable(d.Step)
	r.Known = true
	r.Outage = kube.Transient(unreadable) || c != nil && c.readiness.Unanswered() > 0
	r.Target = o.target.Target
	r.Deployed = o.records.deployed != nil
	r.Arrived = o.hasNextRecipe()
	r.HasPin = o.config.Pin != ""
	r.PinIsLatest = o.config.Pin == o.config.Latest.Version
	r.OnItsWay = o.way.IsOnItsWay()
	r.WantsOlder = o.way.Wanted != o.config.Latest.Version
	r.Paused = o.config.Pause != nil
	r.ValuesUnknown = kube.Transient(o.values.err)
	r.ValuesUnusable = o.values.err != nil && !r.ValuesUnknown
	objectsAreWell := c != nil && len(c.readiness.Unhealthy) == 0
	r.Unhealthy = !objectsAreWell || o.unusable() != nil || unreadable != nil || d.IsFailing()
	r.Decision = d
	return r
}

// isSettled reports whether a release is deployed as its inputs call for, and not paused.
func isSettled(f status.Facts) bool {
	isCurrent := f.Deployed && !f.Outdated
	return isCurrent && f.Pause == nil && !f.Decision.Step.Traits().DelaysExtensions
}
