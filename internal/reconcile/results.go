package reconcile

import (
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/skeg-operator/skeg/internal/action"
	"github.com/skeg-operator/skeg/internal/crds"
	"github.com/skeg-operator/skeg/internal/kube"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/release"
	"github.com/skeg-operator/skeg/internal/status"
)

// results is what actions have found out, and the records do not say. Each part holds only as long as what
// its action went by is unchanged. Nothing in it makes a request.
type results struct {
	// attempts is nil until those in the status have been taken up.
	attempts map[release.Step]release.Attempts
	// gateFailures outlasts the action of the next upgrade, whose success is not yet the upgrade's.
	gateFailures release.Attempts
	// failedRender is what the last failed attempt looked up.
	failedRender *release.Inputs

	// review and trusted are the findings of the take-over with the ID reviewed.
	review   release.Review
	trusted  map[object.Key]bool
	reviewed actionID
	// differingContent is that of a deployed record from which a new render has been found to differ.
	differingContent string

	// patches is the finding of the comparison with the ID compared.
	patches  release.PatchEffect
	compared actionID
	// crds is what was found of crds/, with crdInputs.
	crds      *crds.Found
	crdInputs string

	// protected is set once [release.Protect] has succeeded.
	protected bool
	// retained are the objects that the last action has retained.
	retained []object.Ref
}

// past is the part of [results] that holds for one observed state.
type past struct {
	review release.Review
	// trusted are the objects of the deployed record that may be written as it has them. Nil stands for all.
	trusted map[object.Key]bool
	// renderDiffers is set if the chart is known to render differently in the cluster as it is now.
	renderDiffers bool
	patches       release.PatchEffect
	protected     bool
}

// about returns what holds for an observed state.
func (r *results) about(o observed) past {
	p := past{protected: r.protected}
	if o.records == nil || o.records.deployed == nil {
		return p
	}
	content := o.records.deployed.content
	p.renderDiffers = r.differingContent == content
	if r.compared.content == content && r.compared.inputs == o.values.inputs {
		p.patches = r.patches
	}
	if r.reviewed.versions == o.records.versions && r.reviewed.inputs == o.values.inputs {
		p.review = r.review
	}
	switch {
	case o.records.history.Deployed.Sealed:
	case r.reviewed.content == content && r.trusted != nil:
		p.trusted = r.trusted
	default:
		p.trusted = map[object.Key]bool{}
	}
	return p
}

// note takes in how an action went. The message of a failure must be set.
func (r *results) note(id actionID, result action.Result, now time.Time) {
	r.retained = result.Retained
	if result.CRDs != nil {
		r.crds = result.CRDs
		r.crdInputs = id.crdInputs
	}
	if errors.Is(result.Err, kube.ErrInterrupted) {
		// The step is due again as soon as nothing holds it.
		r.forgetWait(id.step)
		return
	}
	if result.Err != nil && result.Failure.Cause == release.Transient {
		r.attempts[id.step] = r.attempts[id.step].Failed(id.step, id.inputs, result.Failure, now)
		return
	}
	if result.Err != nil {
		before := r.attempts[id.step]
		result.Failure.Blockers = stillBlocking(before.Failure.Blockers, result.Failure)
		r.attempts[id.step] = before.Failed(id.step, id.inputs, result.Failure, now)
		r.failedRender = result.Inputs
		return
	}
	delete(r.attempts, id.step)
	switch {
	case id.step.Traits().MakesRevision:
		clear(r.attempts)
	case id.step == release.Accept:
		r.gateFailures = release.Attempts{}
	case id.step == release.Protect:
		r.protected = true
	case result.Review != release.Unreviewed:
		r.review, r.trusted, r.reviewed = result.Review, result.Trusted, id
	case result.Patches != release.NotCompared:
		r.patches = result.Patches
		r.compared = id
	case result.ChangedRender:
		r.differingContent = id.content
	}
}

// stillBlocking returns a failure's blockers, and those of the last failure that have been deleted
// since. Restoring them would undo the work of someone who is deleting them one by one.
func stillBlocking(before []release.Blocker, failure release.Failure) []release.Blocker {
	blockers := slices.Clone(failure.Blockers)
	if len(blockers) == 0 {
		return nil
	}
	for _, old := range before {
		if !isBlocker(blockers, old.Ref.Key()) {
			blockers = append(blockers, release.Blocker{Ref: old.Ref})
		}
	}
	return blockers
}

func isBlocker(blockers []release.Blocker, key object.Key) bool {
	return slices.ContainsFunc(blockers, func(b release.Blocker) bool { return b.Ref.Key() == key })
}

// blockers returns the objects that stood in the way of the last install or upgrade.
func (r *results) blockers() []release.Blocker {
	return slices.Concat(r.attempts[release.Install].Failure.Blockers, r.attempts[release.Upgrade].Failure.Blockers)
}

// catchUp takes up the attempts in the status, in a new process, and drops those that were made with other inputs.
// The records must be known.
func (r *results) catchUp(o observed, stored status.Status) {
	if r.attempts == nil {
		r.attempts = stored.AttemptsByStep(o.records.deployedRefs(), o.now)
		// While a rollback fails, the status tells of that, and not of the failure at the gate that has led to it.
		if rollback, isFailing := r.attempts[release.Rollback]; isFailing && o.records.history.HasAbandoned(o.values.digest) {
			failure := release.Failure{Cause: release.Unhealthy, Message: "The upgraded objects were not healthy."}
			r.attempts[release.Upgrade] = release.Attempts{Inputs: rollback.Inputs, Count: 1, Last: rollback.Last, Failure: failure}
		}
	}
	// With no policy to go by, the inputs are not those that the attempts were made with.
	if !o.values.isKnown() || o.config.Kind.Fault != nil {
		return
	}
	maps.DeleteFunc(r.attempts, func(_ release.Step, tried release.Attempts) bool { return tried.Inputs != o.values.inputs })
	if len(r.attempts) == 0 {
		r.failedRender = nil
	}
}

// forgetAttempts is for when what has failed is no longer needed. It must not count if it is needed again.
func (r *results) forgetAttempts() {
	r.attempts = map[release.Step]release.Attempts{}
	r.failedRender = nil
}

// forgetWait is for a step that is paused. That time must not count against it.
func (r *results) forgetWait(step release.Step) {
	if tried, ok := r.attempts[step]; ok {
		tried.Wait = release.Wait{}
		r.attempts[step] = tried
	}
}

// noteGateFailure counts a failure at the health gate as a failed attempt at the upgrade. It reports whether that is new.
func (r *results) noteGateFailure(message string, o observed) (isNew bool) {
	failure := release.Failure{Cause: release.Unhealthy, Message: message}
	tried := r.attempts[release.Upgrade]
	if tried.Failure.Cause == release.Unhealthy {
		tried.Failure = failure
		r.attempts[release.Upgrade] = tried
		return false
	}
	if tried.Count == 0 {
		tried = r.gateFailures
	}
	r.gateFailures = tried.Failed(release.Upgrade, o.values.inputs, failure, o.now)
	r.attempts[release.Upgrade] = r.gateFailures
	r.failedRender = o.records.history.Deployed.Inputs
	return true
}

// forgetGateFailure is for a revision whose objects have recovered.
func (r *results) forgetGateFailure() {
	if r.attempts[release.Upgrade].Failure.Cause == release.Unhealthy {
		delete(r.attempts, release.Upgrade)
	}
}

// forgetRerender is for when the lookups are back to what the deployed revision saw.
func (r *results) forgetRerender() {
	r.differingContent = ""
}

// crdsFor returns what was found of crds/ with some inputs, or nil.
func (r *results) crdsFor(inputs string) *crds.Found {
	if r.crdInputs != inputs {
		return nil
	}
	return r.crds
}

func (r *results) forgetCRDs() {
	r.crds = nil
}
