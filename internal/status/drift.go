package status

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/skeg-operator/skeg/internal/drift"
	"github.com/skeg-operator/skeg/internal/mask"
)

const (
	maxDriftEntries = 25
	// maxFindingCause leaves room for several findings in one message.
	maxFindingCause = 600
)

// Traces returns the last traces that went into a resource's status.
func Traces(resource *unstructured.Unstructured) drift.Traces {
	var traces drift.Traces
	traces.Expiring, _, _ = unstructured.NestedStringSlice(resource.Object, "status", "expiring")
	traces.EventScaled, _, _ = unstructured.NestedStringSlice(resource.Object, "status", "eventScaled")
	return traces
}

func (s *Status) describeDrift(report drift.Report) {
	setList(s.fields, "expiring", report.Traces.Expiring)
	setList(s.fields, "eventScaled", report.Traces.EventScaled)
	if report.Pending && len(report.Findings) == 0 {
		return
	}
	findings := slices.Clone(report.Findings)
	slices.SortStableFunc(findings, func(a, b drift.Finding) int {
		return slices.Index(drift.Reasons, a.Reason) - slices.Index(drift.Reasons, b.Reason)
	})
	var entries []map[string]any
	var messages []string
	for _, finding := range findings {
		if finding.Reason.IsDrift() && len(entries) < maxDriftEntries {
			entries = append(entries, driftEntry(finding))
		}
		messages = append(messages, DescribeFinding(finding, s.masks))
	}
	setList(s.fields, "drift", entries)
	switch {
	case len(findings) > 0 && findings[0].Reason.IsDrift():
		s.set(drifted, metav1.ConditionTrue, string(findings[0].Reason), listed(messages, "; "))
	case len(findings) > 0:
		s.set(drifted, metav1.ConditionUnknown, string(findings[0].Reason), listed(messages, "; "))
	case report.Checked > 0:
		s.set(drifted, metav1.ConditionFalse, "InSync", "")
	default:
		s.remove(drifted)
	}
}

func driftEntry(finding drift.Finding) map[string]any {
	entry := map[string]any{
		"apiVersion": finding.Ref.GroupVersion().String(), "kind": finding.Ref.Kind, "name": finding.Ref.Name, "strategy": finding.Strategy,
	}
	if finding.Ref.Namespace != "" {
		entry["namespace"] = finding.Ref.Namespace
	}
	setList(entry, "paths", finding.Paths)
	setList(entry, "managers", finding.Managers)
	return entry
}

// DescribeFinding puts a finding into words. It masks only the cause, so that names and paths stay readable.
func DescribeFinding(finding drift.Finding, masks *mask.Set) string {
	text := finding.Ref.String()
	switch {
	case finding.Reason == drift.OwnedElsewhere:
		return text + " belongs to " + finding.Holder + ", and is left as it is"
	case !finding.Reason.IsDrift():
		text += " cannot be checked"
	case finding.Missing:
		text += " was deleted"
	default:
		text += " was changed"
		if len(finding.Managers) > 0 {
			text += " by " + listed(finding.Managers, ", ")
		}
		if len(finding.Paths) > 0 {
			text += " at " + listed(finding.Paths, ", ")
		}
	}
	if finding.Reason == drift.Contested {
		text += ", again and again, so repairs are held back (to let the other writer be, add an `ignore`)"
	}
	if finding.Cause != "" {
		text += ": " + Sentence(masks.Text(finding.Cause), maxFindingCause)
	}
	return text
}
