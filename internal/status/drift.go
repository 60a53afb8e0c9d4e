package status

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/skeg-operator/skeg/internal/drift"
	"github.com/skeg-operator/skeg/internal/jsonvalue"
	"github.com/skeg-operator/skeg/internal/mask"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/readiness"
)

const (
	maxDriftEntries = 25
	// maxFindingCause leaves room for several findings in one message.
	maxFindingCause = 600
)

func (s *Editor) describeDrift(report drift.Report) {
	s.Expiring = report.Traces.Expiring
	s.EventScaled = report.Traces.EventScaled
	if !report.Pending || len(report.Tolerated) > 0 {
		s.describeTolerated(report.Tolerated)
	}
	// Until every check has ended, findings that the status has already may be only a part of them.
	if report.Pending && !slices.ContainsFunc(report.Findings, s.isNews) {
		return
	}
	findings := slices.Clone(report.Findings)
	slices.SortStableFunc(findings, func(a, b drift.Finding) int {
		return slices.Index(drift.Reasons, a.Reason) - slices.Index(drift.Reasons, b.Reason)
	})
	s.Drift = nil
	var messages []string
	for _, finding := range findings {
		if finding.Reason.IsDrift() && len(s.Drift) < maxDriftEntries {
			entry := s.difference(finding.Ref, finding.Paths, finding.Remark)
			entry.Strategy = finding.Strategy
			entry.Managers = finding.Managers
			s.Drift = append(s.Drift, entry)
		}
		messages = append(messages, DescribeFinding(finding, s.masks))
	}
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

func (s *Editor) isNews(finding drift.Finding) bool {
	return !strings.Contains(s.condition(drifted).Message, DescribeFinding(finding, s.masks))
}

func (s *Editor) describeHolds(holds []drift.Hold) {
	s.Held = nil
	for _, hold := range holds {
		s.Held = append(s.Held, Held{Reference: hold.Ref.Reference(), Until: hold.Until.UTC(), Reason: Sentence(s.masks.Text(hold.Reason), maxFindingCause)})
	}
}

func (s *Editor) describeTolerated(tolerated []drift.Tolerance) {
	s.Tolerated = nil
	for _, tolerance := range tolerated[:min(len(tolerated), maxDriftEntries)] {
		s.Tolerated = append(s.Tolerated, s.difference(tolerance.Ref, tolerance.Paths, tolerance.Reason))
	}
}

func (s *Editor) difference(ref object.Ref, paths []string, reason string) Difference {
	return Difference{Reference: ref.Reference(), Paths: paths, Reason: Sentence(s.masks.Text(reason), maxFindingCause)}
}

func (s *Editor) describeOutputs(outputs map[string]any) {
	s.Outputs = jsonvalue.Map(s.masks.Object(map[string]any{"outputs": outputs}), "outputs")
	maps.DeleteFunc(s.Outputs, func(_ string, value any) bool { return value == nil })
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

// DescribeUnhealthy names the first few unhealthy objects, those with a known cause first.
func DescribeUnhealthy(unhealthy []readiness.Unhealthy, masks *mask.Set) string {
	var explained, others []string
	for _, o := range unhealthy {
		text := fmt.Sprintf("%s is %s", o.Ref, o.State.Verdict)
		if o.State.Cause == "" {
			others = append(others, text)
		} else {
			explained = append(explained, text+": "+Sentence(masks.Text(o.State.Cause), maxFindingCause))
		}
	}
	return listed(append(explained, others...), "; ")
}
