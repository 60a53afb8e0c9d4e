package controller

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/skeg-operator/skeg/internal/drift"
	"github.com/skeg-operator/skeg/internal/release"
	"github.com/skeg-operator/skeg/internal/watches"
)

// The conditions. The first four are the stock operator's.
const (
	conditionInitialized    = "Initialized"
	conditionDeployed       = "Deployed"
	conditionReleaseFailed  = "ReleaseFailed"
	conditionIrreconcilable = "Irreconcilable"
	conditionPaused         = "Paused"
	conditionDrifted        = "Drifted"
	conditionReady          = "Ready"
)

// Bounds on the size of a status.
const (
	maxDriftEntries = 25
	maxListed       = 5
	maxCause        = 2048
)

// describe works out the status of a resource that is not being deleted.
func (s *status) describe(settings settings, state release.State, report drift.Report) {
	s.fields["observedGeneration"] = s.generation
	s.set(conditionInitialized, metav1.ConditionTrue, conditionInitialized, "")
	if settings.paused {
		s.set(conditionPaused, metav1.ConditionTrue, conditionPaused, "Upgrades and repairs are stopped by the annotation "+watches.PausedAnnotation+".")
	} else {
		s.remove(conditionPaused)
	}
	s.describeDeployed(state)
	s.describeFailures(settings, state)
	s.describeDrift(report)
	s.describeReady(settings, state, report)
}

func (s *status) describeDeployed(state release.State) {
	switch deployed := state.Deployed; {
	case deployed != nil:
		reason := "UpgradeSuccessful"
		if deployed.Revision == 1 {
			reason = "InstallSuccessful"
		}
		s.set(conditionDeployed, metav1.ConditionTrue, reason, deployed.Notes)
		s.fields["deployedRelease"] = map[string]any{
			"name": s.name, "manifest": deployed.Manifest, "revision": int64(deployed.Revision), "chartVersion": deployed.ChartVersion,
		}
	case state.Lost:
		// deployedRelease stays: it is now the only list of the release's objects.
		s.set(conditionDeployed, metav1.ConditionFalse, "ReleaseRecordLost", "The release's record is gone. A new install adopts its objects.")
	}
}

func (s *status) describeFailures(settings settings, state release.State) {
	if state.Due && state.Failure == nil && !settings.paused && settings.err == nil {
		// What an earlier operator reported stands until this one has tried.
		return
	}
	blocked, failure := errors.Join(state.Blocked, settings.err), state.Failure
	if failure != nil && failure.Rendering && failure.Step != release.Install {
		blocked, failure = errors.Join(blocked, failure.Err), nil
	}
	if blocked != nil {
		s.set(conditionIrreconcilable, metav1.ConditionTrue, "ReconcileError", s.cause(blocked))
	} else {
		s.remove(conditionIrreconcilable)
	}
	if failure != nil {
		s.set(conditionReleaseFailed, metav1.ConditionTrue, failureReason(failure.Step), s.cause(failure.Err))
	} else {
		s.remove(conditionReleaseFailed)
	}
}

func failureReason(step release.Step) string {
	switch step {
	case release.Install:
		return "InstallError"
	case release.Uninstall:
		return "UninstallError"
	}
	return "UpgradeError"
}

func (s *status) cause(err error) string {
	return sentence(s.masks.Text(err.Error()), maxCause)
}

// sentence puts an error's text on one line.
func sentence(text string, limit int) string {
	text = strings.ReplaceAll(text, "1 error occurred:\n\t* ", "")
	lines := slices.DeleteFunc(strings.Split(text, "\n"), func(line string) bool { return strings.TrimSpace(line) == "" })
	for i, line := range lines {
		if lines[i] = strings.TrimPrefix(strings.TrimSpace(line), "* "); i < len(lines)-1 && !strings.HasSuffix(lines[i], ":") {
			lines[i] += ";"
		}
	}
	text = strings.Join(lines, " ")
	if len(text) <= limit {
		return text
	}
	// The server quotes the object first and says what is wrong with it last.
	return clip(text, limit/2) + strings.ToValidUTF8(text[len(text)-limit/2:], "")
}

func (s *status) describeDrift(report drift.Report) {
	if report.Pending && len(report.Findings) == 0 {
		return
	}
	findings := slices.Clone(report.Findings)
	slices.SortStableFunc(findings, func(a, b drift.Finding) int {
		return slices.Index(drift.Reasons, a.Reason) - slices.Index(drift.Reasons, b.Reason)
	})
	var entries []any
	var messages []string
	for _, finding := range findings {
		if finding.Reason.IsDrift() && len(entries) < maxDriftEntries {
			entries = append(entries, driftEntry(finding))
		}
		messages = append(messages, describeFinding(finding, s.masks))
	}
	if s.fields["drift"] = entries; entries == nil {
		delete(s.fields, "drift")
	}
	switch {
	case len(findings) > 0 && findings[0].Reason.IsDrift():
		s.set(conditionDrifted, metav1.ConditionTrue, string(findings[0].Reason), listed(messages, "; "))
	case len(findings) > 0:
		s.set(conditionDrifted, metav1.ConditionUnknown, string(findings[0].Reason), listed(messages, "; "))
	case report.Checked > 0:
		s.set(conditionDrifted, metav1.ConditionFalse, "InSync", "")
	default:
		s.remove(conditionDrifted)
	}
}

func driftEntry(finding drift.Finding) map[string]any {
	entry := map[string]any{
		"apiVersion": finding.Ref.GroupVersion().String(), "kind": finding.Ref.Kind, "name": finding.Ref.Name, "strategy": finding.Strategy,
	}
	if finding.Ref.Namespace != "" {
		entry["namespace"] = finding.Ref.Namespace
	}
	for key, texts := range map[string][]string{"paths": finding.Paths, "managers": finding.Managers} {
		for _, text := range texts {
			list, _ := entry[key].([]any)
			entry[key] = append(list, text)
		}
	}
	return entry
}

func (s *status) describeReady(settings settings, state release.State, report drift.Report) {
	failed := s.get(conditionReleaseFailed)
	if failed == nil {
		failed = s.get(conditionIrreconcilable)
	}
	outdated := state.Next == release.Install || state.Next == release.Upgrade || state.Next == release.Rollback
	switch {
	case failed != nil:
		s.set(conditionReady, metav1.ConditionFalse, fmt.Sprint(failed["reason"]), fmt.Sprint(failed["message"]))
	case outdated && settings.paused:
		s.set(conditionReady, metav1.ConditionFalse, conditionPaused, fmt.Sprintf("The %s waits until the resource is no longer paused.", state.Next))
	case outdated:
		s.set(conditionReady, metav1.ConditionFalse, "Progressing", fmt.Sprintf("The %s is under way.", state.Next))
	case state.Interrupted:
	case len(report.Unhealthy) > 0:
		s.set(conditionReady, metav1.ConditionFalse, "Unhealthy", listed(report.Unhealthy, "; "))
	default:
		s.set(conditionReady, metav1.ConditionTrue, "Healthy", "")
	}
	// `kubectl wait` goes by this, so that it does not take the last spec's answer.
	if ready := s.get(conditionReady); ready != nil {
		ready["observedGeneration"] = s.generation
	}
}

// describeRemoval works out the status of a resource that is being deleted.
func (s *status) describeRemoval(removal release.Removal) {
	s.describeDrift(drift.Report{})
	s.set(conditionReady, metav1.ConditionFalse, "Uninstalling", "")
	if removal.Failure != nil {
		s.set(conditionReleaseFailed, metav1.ConditionTrue, failureReason(release.Uninstall), s.cause(removal.Failure.Err))
		return
	}
	s.remove(conditionReleaseFailed)
	message := ""
	if len(removal.Waiting) == 0 {
		delete(s.fields, "deployedRelease")
	} else {
		names := make([]string, len(removal.Waiting))
		for i, ref := range removal.Waiting {
			names[i] = ref.String()
		}
		message = "Waiting until all resources are deleted: " + listed(names, ", ")
	}
	s.set(conditionDeployed, metav1.ConditionFalse, "UninstallSuccessful", message)
}

// listed joins the first few texts, and counts the rest.
func listed(texts []string, separator string) string {
	if len(texts) > maxListed {
		texts = append(slices.Clone(texts[:maxListed]), fmt.Sprintf("and %d more", len(texts)-maxListed))
	}
	return strings.Join(texts, separator)
}
