package status

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/skeg-operator/skeg/internal/config"
	"github.com/skeg-operator/skeg/internal/drift"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/readiness"
	"github.com/skeg-operator/skeg/internal/release"
)

// Facts are what a reconcile has found of a resource that is not being deleted. Whatever
// is not known leaves its part of the status as it is.
type Facts struct {
	// Pause is nil unless something stops upgrades and repairs.
	Pause    *Pause
	Decision release.Decision
	// Mode is the resource's drift mode, whether or not it is paused.
	Mode     config.Mode
	Operator Operator
	// Deployed is set if a revision is, and Outdated if that is not what its recipe and the values call for.
	Deployed, Outdated bool
	// Rollout is nil if it is not known.
	Rollout *RolloutFacts
	// Unusable is a fault in what a user gave, and Unreadable a failure to read something.
	Unusable, Unreadable error

	// Release is the deployed revision. Lost is set if there is none, although the status shows one.
	Release *Release
	Lost    bool
	// Drift is nil if the objects were not looked at. Readiness then says nothing.
	Drift     *drift.Report
	Readiness readiness.Report
	// CRDsCompared is set if the CRDs in crds/ have been compared with the cluster's. OutdatedCRDs describes those that differ.
	CRDsCompared bool
	OutdatedCRDs []string
	// Retained are the objects that the release no longer has, and that Skeg has not deleted.
	Retained []object.Ref
}

// Pause is why upgrades and repairs are stopped: an annotation, perhaps Until some time, or else a fault in the admin's Policy.
type Pause struct {
	Annotation string
	Until      time.Time
	Policy     error
}

func (s *Editor) describePause(p *Pause) {
	switch {
	case p == nil:
		s.remove(paused)
	case p.Policy != nil:
		s.raise(paused, "PolicyUnusable", "Installs, upgrades and repairs are stopped until the operator's policy is mended: "+s.cause(p.Policy))
	case p.Until.IsZero():
		s.raise(paused, paused, fmt.Sprintf("Upgrades and repairs are stopped by the annotation %s.", p.Annotation))
	default:
		s.raise(paused, paused, fmt.Sprintf("Upgrades and repairs are stopped by the annotation %s, until %s.", p.Annotation, timestamp(p.Until)))
	}
}

func (s *Editor) describeMode(f Facts) {
	switch {
	case f.isPolicyUnusable():
	case f.Mode == config.Correct:
		s.DriftMode = ""
	default:
		s.DriftMode = f.Mode.String()
	}
}

// Describe works out the status of a resource that is not being deleted.
func (s *Editor) Describe(f Facts) {
	s.ObservedGeneration = s.generation
	s.set(initialized, metav1.ConditionTrue, initialized, "")
	s.Operator = &f.Operator
	s.describePause(f.Pause)
	s.describeMode(f)
	s.describeRelease(f)
	s.describeFailures(f)
	s.describeAttempts(f)
	s.describeCRDs(f)
	s.describeRetained(f.Retained)
	if f.Drift != nil {
		s.describeDrift(*f.Drift)
		s.describeOutputs(f.Readiness.Outputs)
	}
	if f.Drift != nil && !f.isPolicyUnusable() {
		s.describeHolds(f.Drift.Holds)
	}
	s.describeReady(f)
	s.describeProgress(f)
	s.describeRollout(f)
}

// failure returns the failure of the step that is needed, if it has one that bears on the release.
func (f Facts) failure() *release.Failure {
	if f.Decision.IsFailing() {
		return &f.Decision.Attempts.Failure
	}
	return nil
}

// describeFailures shows only failures with the present inputs, so that an old error never stands beside a new generation.
func (s *Editor) describeFailures(f Facts) {
	step := f.Decision.Step
	failure := f.failure()
	obstacles := []string{s.cause(errors.Join(f.Unusable, f.Unreadable))}
	failed := ""
	switch {
	case failure == nil:
	case step.Traits().FailureReason == "", failure.Rendering && step != release.Install:
		// As with the stock operator, a running release whose chart does not render has not failed.
		obstacles = append(obstacles, failure.Message)
	default:
		failed = failure.Message
	}
	obstacles = slices.DeleteFunc(obstacles, func(text string) bool { return text == "" })
	s.raise(irreconcilable, "ReconcileError", strings.Join(obstacles, "; "))
	if failed != "" || !f.isPolicyUnusable() {
		s.raise(releaseFailed, step.Traits().FailureReason, failed)
	}
}

// isPolicyUnusable reports whether there is no policy to go by, and so no telling whether a failure still holds.
func (f Facts) isPolicyUnusable() bool {
	return f.Pause != nil && f.Pause.Policy != nil
}

func (s *Editor) describeCRDs(f Facts) {
	switch d := f.Decision; {
	case d.Step == release.ApplyCRDs && d.Attempts.Count > 0:
		s.set(crdsOutdated, metav1.ConditionUnknown, "CheckFailed", d.Attempts.Failure.Message)
	case f.CRDsCompared:
		s.raise(crdsOutdated, "DefinitionsDiffer", listed(f.OutdatedCRDs, "; "))
	}
}

func (s *Editor) describeReady(f Facts) {
	step := f.Decision.Step
	if !step.Traits().WritesObjects {
		step = release.Upgrade
	}
	outdated := f.Outdated || f.Decision.Step.Traits().WritesObjects
	switch fault := s.fault(); {
	case fault != Condition{}:
		s.set(ready, metav1.ConditionFalse, fault.Reason, fault.Message)
	case outdated && f.Pause != nil:
		s.set(ready, metav1.ConditionFalse, paused, fmt.Sprintf("The %s waits until the resource is no longer paused.", step))
	case outdated && f.Decision.Hold == release.Queued:
		s.set(ready, metav1.ConditionFalse, Waiting, fmt.Sprintf("The %s waits for the rollout.", step))
	case outdated:
		s.set(ready, metav1.ConditionFalse, "Progressing", fmt.Sprintf("The %s is under way.", step))
	case f.Drift == nil:
		s.set(ready, metav1.ConditionFalse, "Progressing", "The release's objects have not been checked yet.")
	case len(f.Readiness.Unhealthy) > 0:
		s.set(ready, metav1.ConditionFalse, "Unhealthy", DescribeUnhealthy(f.Readiness.Unhealthy, s.masks))
	default:
		s.set(ready, metav1.ConditionTrue, "Healthy", "")
	}
	s.Conditions[s.indexOf(ready)].ObservedGeneration = s.generation
}

// describeProgress says whether waiting will help. Stalled and Reconciling are never both True.
func (s *Editor) describeProgress(f Facts) {
	d := f.Decision
	if reason := f.stall(); reason != "" {
		s.raise(stalled, reason, s.fault().Message)
		s.remove(reconciling)
		return
	}
	s.remove(stalled)
	switch {
	case f.Pause != nil:
		s.remove(reconciling)
	case d.Attempts.IsWaiting() && !d.Step.Traits().Housekeeping:
		s.raise(reconciling, Waiting, describeWait(d))
	case f.failure() != nil:
		s.raise(reconciling, "Retrying", fmt.Sprintf("The %s has failed, and will be tried again.", d.Step))
	case d.Step.Traits().WritesObjects:
		s.raise(reconciling, "Progressing", fmt.Sprintf("The %s is under way, because %s.", d.Step, d.Reason))
	case d.Gate == release.GatePending:
		s.raise(reconciling, awaitingHealth, "The upgrade succeeds once its objects are healthy, and in a rollout have stayed so for its soak.")
	default:
		s.remove(reconciling)
	}
}

// describeWait says what a step is waiting for, and since when. It returns "" if it is not waiting.
func describeWait(d release.Decision) string {
	if !d.Attempts.IsWaiting() {
		return ""
	}
	wait := d.Attempts.Wait
	return fmt.Sprintf("The %s has been waiting since %s, and will go on where it was. %s", d.Step, timestamp(wait.Since), wait.For)
}

// stall returns the reason why waiting will not help, or "".
func (f Facts) stall() string {
	failure := f.failure()
	switch {
	case f.Unusable != nil:
		return "UnusableInput"
	case failure == nil, f.Decision.Attempts.IsWaiting():
		return ""
	case failure.Cause == release.Unhealthy && f.Decision.Hold == release.Exhausted:
		return upgradeUnhealthy
	case f.Decision.Hold == release.Exhausted:
		return "RetriesExhausted"
	case failure.Cause == release.Invalid:
		return "InvalidRelease"
	case failure.Cause == release.LimitExceeded && f.Decision.Attempts.Count > 1:
		// Once may have been a busy machine.
		return "RenderLimit"
	}
	return ""
}

// Removal is how far the uninstall of a resource has come.
type Removal struct {
	Attempts release.Attempts
	// Done is set once the objects have been deleted. Waiting are those that are not gone yet.
	Done    bool
	Waiting []object.Ref
}

// DescribeRemoval works out the status of a resource that is being deleted.
func (s *Editor) DescribeRemoval(r Removal) {
	f := Facts{Decision: release.Decision{Step: release.Uninstall, Attempts: r.Attempts}}
	s.ObservedGeneration = s.generation
	s.describeDrift(drift.Report{})
	s.describeHolds(nil)
	s.describeFailures(f)
	s.describeAttempts(f)
	s.set(ready, metav1.ConditionFalse, "Uninstalling", describeWait(f.Decision)).ObservedGeneration = s.generation
	s.remove(stalled)
	s.remove(reconciling)
	s.remove(upToDate)
	s.Rollout = nil
	if !r.Done {
		return
	}
	message := ""
	if len(r.Waiting) == 0 {
		s.DeployedRelease = nil
	} else {
		names := make([]string, len(r.Waiting))
		for i, ref := range r.Waiting {
			names[i] = ref.String()
		}
		message = "Waiting until all resources are deleted: " + listed(names, ", ")
	}
	s.set(deployed, metav1.ConditionFalse, "UninstallSuccessful", message)
}
