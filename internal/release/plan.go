package release

import (
	"fmt"
	"time"
)

// Target is what a release is meant to be.
type Target struct {
	// Inputs is a digest of all that an attempt goes by: the recipe, the values and the settings.
	Inputs string
	// Values is the digest of the values. It is empty if they are Unusable, or could not be read.
	Values   string
	Unusable bool
	// Regeneration is the resource's [AnnotationDigest].
	Regeneration string
	// Lookups says whether the capabilities or looked-up objects have changed since the deployed revision was rendered.
	Lookups LookupChange
	// Patches is what [ComparePatches] has found of the deployed revision.
	Patches PatchEffect
	// CRDsPending is set until the CRDs in crds/ have been compared with the cluster's as they are now.
	CRDsPending bool

	// Unblocked is set if an object that stood in the way of the last attempt has gone.
	Unblocked bool
	// LookupsChanged is set if something that the last attempt looked up has changed.
	LookupsChanged bool
	// Retries is how often an upgrade may be tried after its first attempt. Below zero there is no limit.
	Retries int

	// Health matters only to a revision that has not passed the Gate yet.
	Gate   Gate
	Health Health
	// ReconcileNow is the [AnnotationDigest] of skeg.dev/reconcile-now. With a new one, the chart's tests run again.
	ReconcileNow string
	// Queued is set if the release may not have the recipe yet.
	Queued bool
	// Behind is set if a later recipe is on its way to the release. That may want what the present one has dropped.
	Behind bool
	// Protected is set once [Protect] has been done.
	Protected bool

	Paused, Deleting bool
}

// LookupChange is how the cluster has changed since a revision was rendered.
type LookupChange int

// The degrees of change.
const (
	Unchanged LookupChange = iota
	// Changed means that lookups or capabilities differ, which may or may not change the render.
	Changed
	// ChangedRender means that a [Rerender] has found that they do.
	ChangedRender
)

// PatchEffect is what a recipe's new patches do to a release.
type PatchEffect int

// The effects.
const (
	NotCompared PatchEffect = iota
	NoEffect
	HasEffect
)

// Hold is what keeps a step from being taken now.
type Hold int

// The holds.
const (
	// Due means that nothing does.
	Due Hold = iota
	Paused
	// BackingOff and HelmCLI end at [Decision.Until].
	BackingOff
	HelmCLI
	// Exhausted means that no attempts are left.
	Exhausted
	// Queued means that nothing but [Target.Queued] does.
	Queued
)

// Decision is the one step that a release needs, and why.
type Decision struct {
	Step   Step
	Reason string
	Hold   Hold
	Until  time.Time
	// Attempts are those at this step with the present inputs.
	Attempts Attempts
	// Gate is how the deployed revision stands at the gate, and GateUntil when time alone changes that.
	Gate      GateState
	GateUntil time.Time
	// UnderWay is set if an attempt has begun to run hooks or write objects, and has neither ended nor been undone.
	UnderWay bool
	// Repair is set if the objects may be checked against the deployed revision meanwhile.
	Repair bool
}

// IsFailing reports whether the step has failed in a way that bears on the release. Housekeeping does not.
func (d Decision) IsFailing() bool {
	return d.Attempts.Count > 0 && !d.Step.Traits().Housekeeping
}

// Plan decides on a release's next step. A nil history is one that could not be read.
// Attempts holds the failures of each step; those for other inputs do not count.
func Plan(target Target, history *History, attempts map[Step]Attempts, now time.Time) Decision {
	decide := func(step Step, reason string) Decision {
		d := Decision{Step: step, Reason: reason}
		if tried := attempts[step]; tried.Inputs == target.Inputs {
			d.Attempts = tried
		}
		d.Hold, d.Until = hold(target, history, d, now)
		return d
	}
	switch {
	case target.Deleting:
		return decide(Uninstall, "the resource is being deleted")
	case history == nil:
		// A repair could take the objects back to a revision that is no longer the deployed one.
		return Decision{Reason: "the release's records cannot be read"}
	case history.Foreign != "":
		return Decision{Reason: history.Foreign}
	}
	d := decide(need(target, history))
	if d.Step == ApplyCRDs && d.Hold == BackingOff && mayPrune(target, history) {
		d = decide(Prune, leftoversRemain)
	}
	// An attempt that has failed has had its rollback. One that was cut short must not stay half done while it waits for a slot.
	wasCutShort := d.Attempts.Count == 0 || history.hasRetryUnderWay(target.Values, d.Attempts.Last)
	if d.Hold == Queued && history.Deployed != nil && history.Halfway() && wasCutShort {
		d = decide(Rollback, "a revision is unfinished, and the release has to wait for a rollout slot")
	}
	gate, gateUntil := gateState(target, history, now)
	// A rollback that keeps failing must not stand in the way of an upgrade that would mend things.
	upgradeIsDue := d.Step == Upgrade && d.Hold == Due
	first := decide(afterGate(target, history, gate, d))
	if first.Step != None && (first.Hold == Due || !upgradeIsDue) {
		d = first
	}
	if until := history.cliUntil(); now.Before(until) && d.Hold != Paused {
		d.Hold = HelmCLI
		d.Until = until
	}
	protect := decide(Protect, "data may have an owner reference")
	if history.Unprotected && !target.Protected && protect.Hold == Due {
		d = protect
	}
	d.Gate = gate
	d.GateUntil = gateUntil
	d.UnderWay = history.isUnderWay()
	d.Repair = mayRepair(target, history, d)
	return d
}

const leftoversRemain = "older records, or objects to prune, remain"

func mayPrune(target Target, history *History) bool {
	return history.NeedsPruning && !target.Behind
}

// need classifies a release.
func need(target Target, history *History) (Step, string) {
	deployed := history.Deployed
	switch {
	case deployed == nil && target.Values == "":
		return None, "the values cannot be used"
	case deployed == nil:
		return Install, "no revision is deployed"
	case !deployed.Settled() && history.Review == Unreviewed:
		return TakeOver, fmt.Sprintf("the record of revision %d is not as this operator left it", deployed.Number)
	case target.Unusable && history.Halfway():
		return Rollback, "a revision is unfinished, and the values cannot be used"
	case target.Values == "":
		return None, "the values cannot be used"
	case needsComparing(target, history):
		return ComparePatches, "the patches have changed"
	case !deployed.SameChart && (target.Patches != NoEffect || deployed.Values != target.Values):
		return Upgrade, "the chart has changed"
	case deployed.Values != target.Values:
		return Upgrade, "the values have changed"
	case deployed.Inputs.NeedsRegeneration(target.Regeneration):
		return Upgrade, "the generated values are to be drawn anew"
	case history.Review == Unverified:
		return Upgrade, "the record is not what the chart renders"
	case target.Lookups == ChangedRender:
		return Upgrade, "the chart renders differently in the cluster as it is now"
	case target.Lookups == Changed && deployed.SameChart:
		return Rerender, "something else that the render went by has changed"
	case history.Halfway(), len(history.Unfinished) > 0:
		return Rollback, "a revision is unfinished, and no longer wanted"
	case target.CRDsPending:
		return ApplyCRDs, "the CRDs in crds/ have not been compared with the cluster's"
	case mayPrune(target, history):
		return Prune, leftoversRemain
	}
	return None, "the release is up to date"
}

// needsComparing reports whether only the patches have changed, so that the release may need no upgrade.
// A revision at the health gate keeps its record as it is until it has passed. It is compared again then.
func needsComparing(target Target, history *History) bool {
	deployed := history.Deployed
	onlyPatches := deployed.OtherPatches && deployed.Values == target.Values && len(history.Unfinished) == 0
	isToBeResealed := target.Patches == NoEffect && deployed.AtGateSince.IsZero()
	return onlyPatches && !target.Queued && (target.Patches == NotCompared || isToBeResealed)
}

func hold(target Target, history *History, d Decision, now time.Time) (Hold, time.Time) {
	tried := d.Attempts
	// A noisy neighbour must not bring back an attempt that runs hooks once the limit is reached.
	renewed := target.Unblocked || target.LookupsChanged && tried.Failure.Harmless
	// A new process does not know what has let a retry begin early. It must not leave that half done.
	interrupted := d.Step.Traits().MakesRevision && history.hasRetryUnderWay(target.Values, tried.Last)
	overLimit := target.Retries >= 0 && tried.Count > target.Retries
	outOfRetries := d.Step.Traits().FailsRollout && overLimit
	failedGate := tried.Failure.Cause == Unhealthy
	switch {
	case d.Step == None:
	case target.Paused && !d.Step.Traits().IgnoresPause:
		return Paused, time.Time{}
	case now.Before(tried.Wait.Next):
		return BackingOff, tried.Wait.Next
	case tried.Count == 0, tried.IsWaiting(), renewed, interrupted:
	case outOfRetries, failedGate && !target.LookupsChanged:
		return Exhausted, time.Time{}
	case now.Before(tried.Next) && (!target.LookupsChanged || failedGate):
		return BackingOff, tried.Next
	}
	if target.Queued && d.Step.Traits().MakesRevision {
		return Queued, time.Time{}
	}
	return Due, time.Time{}
}

func mayRepair(target Target, history *History, d Decision) bool {
	switch {
	case history.Deployed == nil:
		return false
	case target.Paused:
		// A pause allows no repair anyway, and drift is still to be reported.
		return true
	case d.Hold == HelmCLI, d.Step.Traits().Checks == BeforeChecks, !history.Deployed.Taken():
		return false
	case d.UnderWay && d.Hold == Due && d.Step != None:
		// The step is about to settle which way the objects go.
		return false
	}
	// An interrupted revision is taken up again as soon as the cluster answers.
	outage := d.Step == None && !target.Unusable || d.Attempts.IsWaiting()
	return !d.UnderWay || !outage
}
