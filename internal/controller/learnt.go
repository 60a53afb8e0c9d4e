package controller

import (
	"maps"
	"slices"
	"time"

	"github.com/skeg-operator/skeg/internal/apply"
	"github.com/skeg-operator/skeg/internal/job"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/release"
)

// learnt is what jobs have found out, and the records do not say. Each part holds only
// as long as what the job went by is unchanged.
type learnt struct {
	// attempts is nil until those in the status have been taken up.
	attempts map[release.Step]release.Attempts
	// failedTrials outlasts the job of the next upgrade, whose success is not yet the upgrade's.
	failedTrials release.Attempts
	// failedRender is what the last failed attempt looked up.
	failedRender *release.Inputs

	// review is a take-over's outcome for some records and inputs, and trusted its verdicts on one record's content.
	review                 release.Review
	reviewed               jobIdentity
	trusted                map[object.Key]bool
	changedRenderOfContent string

	// definitions is what was found of crds/, with some inputs.
	definitions *apply.Definitions
	definedWith string

	// protected is set once [release.Protect] has succeeded.
	protected bool
	// retained are the objects that the last job has retained.
	retained []object.Ref
}

// takeIn notes how a job went. The failure's message must be set.
func (l *learnt) takeIn(of jobIdentity, result job.Result, now time.Time) {
	l.retained = result.Retained
	if result.Definitions != nil {
		l.definitions, l.definedWith = result.Definitions, of.definitions
	}
	if result.Err != nil {
		before := l.attempts[of.step]
		result.Failure.Blockers = stillBlocking(before.Failure.Blockers, result.Failure)
		l.attempts[of.step], l.failedRender = before.Failed(of.step, of.inputs, result.Failure, now), result.Inputs
		return
	}
	delete(l.attempts, of.step)
	switch of.step {
	case release.Install, release.Upgrade:
		clear(l.attempts)
	case release.Accept:
		l.failedTrials = release.Attempts{}
	case release.TakeOver:
		l.review, l.reviewed, l.trusted = result.Review, of, result.Trusted
	case release.Protect:
		l.protected = true
	case release.Verify:
		if result.ChangedRender {
			l.changedRenderOfContent = of.content
		}
	}
}

// stillBlocking returns a failure's blockers, and those of the last failure that have been deleted
// since. Restoring them would undo the work of someone who is deleting them one by one.
func stillBlocking(before []release.Blocker, failure release.Failure) []release.Blocker {
	blockers := slices.Clone(failure.Blockers)
	if len(blockers) == 0 && failure.Cause != release.Accident {
		return nil
	}
	for _, old := range before {
		if !slices.ContainsFunc(blockers, func(b release.Blocker) bool { return b.Ref.Key() == old.Ref.Key() }) {
			blockers = append(blockers, release.Blocker{Ref: old.Ref})
		}
	}
	return blockers
}

// recallTrial is for a new process. While a rollback fails, the status tells of that, and not of the trial that has led to it.
func (l *learnt) recallTrial(history *release.History, values string) {
	if rollback, isFailing := l.attempts[release.Rollback]; isFailing && history.HasAbandoned(values) {
		failure := release.Failure{Cause: release.Unhealthy, Message: "The upgraded objects were not healthy."}
		l.attempts[release.Upgrade] = release.Attempts{Inputs: rollback.Inputs, Count: 1, Last: rollback.Last, Failure: failure}
	}
}

// keepAttempts drops the attempts that were made with other inputs.
func (l *learnt) keepAttempts(inputs string) {
	maps.DeleteFunc(l.attempts, func(_ release.Step, tried release.Attempts) bool { return tried.Inputs != inputs })
	if len(l.attempts) == 0 {
		l.failedRender = nil
	}
}

// forgetAttempts is for when what has failed is no longer needed. It must not count if it is needed again.
func (l *learnt) forgetAttempts() {
	clear(l.attempts)
	l.failedRender = nil
}

// blockers returns the objects that stood in the way of the last install or upgrade.
func (l *learnt) blockers() []release.Blocker {
	return slices.Concat(l.attempts[release.Install].Failure.Blockers, l.attempts[release.Upgrade].Failure.Blockers)
}

// reviewOf returns what a take-over has found of some records, with some inputs.
func (l *learnt) reviewOf(stamp, inputs string) release.Review {
	if l.reviewed.stamp != stamp || l.reviewed.inputs != inputs {
		return release.Unreviewed
	}
	return l.review
}

// trustedOf returns which objects of a record that is not sealed may be written. It is never nil.
func (l *learnt) trustedOf(content string) map[object.Key]bool {
	if l.reviewed.content != content || l.trusted == nil {
		return map[object.Key]bool{}
	}
	return l.trusted
}
