package status

import (
	"fmt"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/skeg-operator/skeg/internal/drift"
	"github.com/skeg-operator/skeg/internal/jsonvalue"
	"github.com/skeg-operator/skeg/internal/mask"
	"github.com/skeg-operator/skeg/internal/object"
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
	if !report.Pending || len(report.Tolerated) > 0 {
		s.describeTolerated(report.Tolerated)
	}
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
			entries = append(entries, s.driftEntry(finding))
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

func (s *Status) driftEntry(finding drift.Finding) map[string]any {
	entry := s.entry(finding.Ref, finding.Paths, finding.Remark)
	entry["strategy"] = finding.Strategy
	setList(entry, "managers", finding.Managers)
	return entry
}

func (s *Status) describeTolerated(tolerated []drift.Tolerance) {
	var entries []map[string]any
	for _, tolerance := range tolerated[:min(len(tolerated), maxDriftEntries)] {
		entries = append(entries, s.entry(tolerance.Ref, tolerance.Paths, tolerance.Reason))
	}
	setList(s.fields, "tolerated", entries)
}

func (s *Status) entry(ref object.Ref, paths []string, reason string) map[string]any {
	entry := map[string]any{"apiVersion": ref.GroupVersion().String(), "kind": ref.Kind, "name": ref.Name}
	if ref.Namespace != "" {
		entry["namespace"] = ref.Namespace
	}
	if reason != "" {
		entry["reason"] = Sentence(s.masks.Text(reason), maxFindingCause)
	}
	setList(entry, "paths", paths)
	return entry
}

func (s *Status) describeOutputs(outputs map[string]any) {
	shown := s.masks.Object(map[string]any{"outputs": outputs})
	values := jsonvalue.Map(shown, "outputs")
	maps.DeleteFunc(values, func(_ string, value any) bool { return value == nil })
	delete(s.fields, "outputs")
	if len(values) > 0 {
		s.fields["outputs"] = values
	}
}

// DescribeTolerance puts a tolerance into words.
func DescribeTolerance(tolerance drift.Tolerance, masks *mask.Set) string {
	text := fmt.Sprintf("%s was changed at %s, and is left so", tolerance.Ref, listed(tolerance.Paths, ", "))
	if tolerance.Reason != "" {
		text += ": " + Sentence(masks.Text(tolerance.Reason), maxFindingCause)
	}
	return text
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
	if finding.Remark != "" {
		text += " (" + Sentence(masks.Text(finding.Remark), maxFindingCause) + ")"
	}
	if finding.Reason == drift.Contested {
		text += ", again and again, so repairs are held back (to let the other writer be, add an `ignore`)"
	}
	if finding.Cause != "" {
		text += ": " + Sentence(masks.Text(finding.Cause), maxFindingCause)
	}
	return text
}

// DescribeAilments names the first few unhealthy objects, those with a known cause first.
func DescribeAilments(ailments []drift.Ailment, masks *mask.Set) string {
	var explained, others []string
	for _, ailment := range ailments {
		text := fmt.Sprintf("%s is %s", ailment.Ref, ailment.State.Verdict)
		if ailment.State.Cause == "" {
			others = append(others, text)
		} else {
			explained = append(explained, text+": "+Sentence(masks.Text(ailment.State.Cause), maxFindingCause))
		}
	}
	return listed(append(explained, others...), "; ")
}
