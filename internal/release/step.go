package release

import (
	"maps"
	"slices"
)

// Step is one piece of work on a release. Its text is stored in a resource's status, and shown by `skeg plan`.
type Step string

// The steps. Each has a row in [traits], and a function in package action.
const (
	None      Step = ""
	Install   Step = "install"
	Upgrade   Step = "upgrade"
	Uninstall Step = "uninstall"
	// Rollback takes the objects back to the deployed revision, and drops the unfinished ones.
	Rollback Step = "rollback"
	// Test runs the chart's tests, for a revision at the health [Gate].
	Test Step = "test"
	// Accept notes that a revision has passed the health [Gate].
	Accept Step = "accept"
	// Abandon notes that a revision has failed at the gate, and is to be rolled back.
	Abandon Step = "abandon"
	// TakeOver checks a record that this operator did not write as it is, and seals it.
	TakeOver Step = "take-over"
	// Protect removes the owner references that an earlier operator has set on data.
	Protect Step = "protect"
	// Rerender renders the deployed revision again, to see whether new capabilities or looked-up objects call for an upgrade.
	Rerender Step = "verify"
	// ComparePatches renders the deployed revision with new patches. If they change nothing, its record gets the new recipe.
	ComparePatches Step = "compare-patches"
	// ApplyCRDs compares the CRDs in crds/ with the cluster's, and creates or updates them.
	ApplyCRDs Step = "define"
	// Prune finishes what comes after an upgrade: deleting old records, and dropped data if the watch asks for that.
	Prune Step = "prune"
)

// Traits are all that the rest of the operator has to know about a step.
type Traits struct {
	// WritesObjects is set if the step moves objects from one revision to another.
	WritesObjects bool
	// MakesRevision is set if it deploys the recipe anew, and so may have to wait for a rollout.
	MakesRevision bool
	// Checks is how it gets along with drift checks.
	Checks CheckRule
	// IgnoresPause is set if it is taken while the resource is paused.
	IgnoresPause bool
	// Brief is set if it ends within moments, so that the status is not written for it.
	Brief bool
	// KeepsPlace is set if a rollout waits for its end, so that the release keeps its place in the order. A new process takes such steps first.
	KeepsPlace bool
	// DelaysExtensions is set if a hybrid operator's After extensions wait for it.
	DelaysExtensions bool
	// MayDeleteData is set if it deletes data where the settings ask for that.
	MayDeleteData bool

	// Housekeeping is set if its failure says nothing about the release, and is only logged.
	Housekeeping bool
	// FailsRollout is set if its failure counts against a rollout, and against `upgrade.retries`.
	FailsRollout bool
	// Urgent is set if someone is waiting for it, so that it is tried again at least once a minute.
	Urgent bool
	// FailureReason is that of the ReleaseFailed condition. Without one, a failure shows as Irreconcilable.
	FailureReason string
}

// CheckRule is how a step gets along with the drift checks of its release. Each rule includes those before it.
type CheckRule int

// The rules.
const (
	// BesideChecks lets them run at the same time.
	BesideChecks CheckRule = iota
	// AfterChecks has the step wait for those that are running, since each holds the whole release in memory.
	AfterChecks
	// StopsChecks cancels them, and starts none while the step runs. It writes objects, or changes which are desired.
	StopsChecks
	// BeforeChecks also starts none while the step is waiting to run. Until then it is not known what a repair may write.
	BeforeChecks
)

var traits = map[Step]Traits{
	Install:        {WritesObjects: true, MakesRevision: true, Checks: StopsChecks, DelaysExtensions: true, FailureReason: "InstallError"},
	Upgrade:        {WritesObjects: true, MakesRevision: true, Checks: StopsChecks, DelaysExtensions: true, FailureReason: "UpgradeError", FailsRollout: true},
	Rollback:       {WritesObjects: true, Checks: StopsChecks, DelaysExtensions: true, FailureReason: "UpgradeError"},
	Uninstall:      {WritesObjects: true, Checks: StopsChecks, IgnoresPause: true, MayDeleteData: true, Urgent: true, FailureReason: "UninstallError"},
	Test:           {DelaysExtensions: true},
	Accept:         {KeepsPlace: true, Brief: true, DelaysExtensions: true},
	Abandon:        {Checks: StopsChecks, DelaysExtensions: true},
	TakeOver:       {KeepsPlace: true, Checks: BeforeChecks, Brief: true, DelaysExtensions: true},
	Protect:        {KeepsPlace: true, Checks: BeforeChecks, Brief: true, DelaysExtensions: true, IgnoresPause: true, Housekeeping: true},
	Rerender:       {Checks: AfterChecks, DelaysExtensions: true},
	ComparePatches: {Checks: AfterChecks, Brief: true, DelaysExtensions: true},
	ApplyCRDs:      {KeepsPlace: true, Housekeeping: true},
	Prune:          {Housekeeping: true, MayDeleteData: true},
}

// Traits returns the step's traits. Those of [None] are the zero value.
func (s Step) Traits() Traits {
	return traits[s]
}

// Steps returns every step but [None].
func Steps() []Step {
	return slices.Sorted(maps.Keys(traits))
}

// StopsChecks reports whether no drift check may run beside the step.
func (s Step) StopsChecks() bool {
	return traits[s].Checks >= StopsChecks
}
