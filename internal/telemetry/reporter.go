package telemetry

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/skeg-operator/skeg/internal/drift"
	"github.com/skeg-operator/skeg/internal/mask"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/recipe"
	"github.com/skeg-operator/skeg/internal/release"
	"github.com/skeg-operator/skeg/internal/status"
)

// Reporter tells people what happens to one resource. Actions and checks call it from their own goroutines.
type Reporter struct {
	// Logger names the resource.
	Logger logr.Logger

	kind    *Kind
	subject corev1.ObjectReference
	masks   *mask.Set
}

// NewReporter returns the reporter of a resource. Masks apply to all that it reports.
func (k *Kind) NewReporter(resource *unstructured.Unstructured, masks *mask.Set) *Reporter {
	return &Reporter{
		Logger: k.Log.WithValues("namespace", resource.GetNamespace(), "name", resource.GetName()),
		kind:   k,
		masks:  masks,
		subject: corev1.ObjectReference{
			APIVersion: resource.GetAPIVersion(),
			Kind:       resource.GetKind(),
			Namespace:  resource.GetNamespace(),
			Name:       resource.GetName(),
			UID:        resource.GetUID(),
		},
	}
}

// event takes a message that is masked already.
func (r *Reporter) event(eventType, reason, message string) {
	r.Logger.Info("Event", "reason", reason, "message", message)
	r.kind.sinks.Events.Add(r.subject, eventType, reason, message)
}

// label keeps names that a chart has made up out of the metrics.
func (r *Reporter) label(strategy string) string {
	if r.kind.sinks.IsStrategy(strategy) {
		return strategy
	}
	return "unknown"
}

// Checked implements [drift.Reporter].
func (r *Reporter) Checked(strategy, result string) {
	driftChecks.WithLabelValues(r.subject.Kind, r.label(strategy), result).Inc()
}

// Corrected implements [drift.Reporter].
func (r *Reporter) Corrected(finding drift.Finding) {
	driftCorrections.WithLabelValues(r.subject.Kind, r.label(finding.Strategy), "corrected").Inc()
	finding.Reason = drift.DriftDetected
	r.event(corev1.EventTypeNormal, "DriftCorrected", fmt.Sprintf("%s; %s restored it", status.DescribeFinding(finding, r.masks), finding.Strategy))
}

// Found implements [drift.Reporter].
func (r *Reporter) Found(finding drift.Finding) {
	reason := "DriftDetected"
	if finding.Reason == drift.ImmutableField || finding.Reason == drift.RepairFailed {
		reason = "DriftCorrectionFailed"
		driftCorrections.WithLabelValues(r.subject.Kind, r.label(finding.Strategy), "failed").Inc()
	}
	r.event(corev1.EventTypeWarning, reason, status.DescribeFinding(finding, r.masks))
}

// Tolerated implements [drift.Reporter].
func (r *Reporter) Tolerated(tolerance drift.Tolerance) {
	r.event(corev1.EventTypeNormal, "DriftTolerated", status.DescribeTolerance(tolerance, r.masks))
}

// Warned implements [drift.Reporter].
func (r *Reporter) Warned(ref object.Ref, warning string) {
	r.event(corev1.EventTypeWarning, "StrategyWarning", status.Sentence(ref.String()+": "+r.masks.Text(warning), maxEventMessage))
}

// Busy implements [drift.Reporter].
func (r *Reporter) Busy(change int) {
	r.kind.Work.checking.Add(float64(change))
}

// Rendered implements [action.Reporter].
func (r *Reporter) Rendered(warnings []string) {
	renders.WithLabelValues(r.subject.Kind).Inc()
	for _, warning := range warnings {
		r.kind.sinks.Warnings.warn("Helm warns", warning)
	}
}

// reportOverrides comes after the render, which shows whether a value went into a Secret.
func (r *Reporter) reportOverrides(overrides map[string]string) {
	for _, key := range slices.Sorted(maps.Keys(overrides)) {
		value := r.masks.Text(overrides[key])
		if r.kind.sinks.HidesOverrides {
			value = "****"
		}
		r.kind.sinks.Events.Add(r.subject, corev1.EventTypeWarning, "OverrideValuesInUse", fmt.Sprintf("watches.yaml overrides the value %q with %q", key, value))
	}
}

// Finished implements [action.Reporter].
func (r *Reporter) Finished(step release.Step, revision int, chart *recipe.Recipe, err error) {
	if step.Traits().MakesRevision {
		r.reportOverrides(chart.Settings().Overrides)
	}
	title := strings.ToUpper(string(step[:1])) + string(step[1:])
	if err != nil {
		releaseActions.WithLabelValues(r.subject.Kind, string(step), "failed").Inc()
		r.event(corev1.EventTypeWarning, title+"Error", status.Sentence(r.masks.Text(err.Error()), maxEventMessage))
		return
	}
	releaseActions.WithLabelValues(r.subject.Kind, string(step), "succeeded").Inc()
	r.event(corev1.EventTypeNormal, title+"Successful", map[release.Step]string{
		release.Install:   fmt.Sprintf("Installed %s %s", chart.Name, chart.Version),
		release.Upgrade:   fmt.Sprintf("Upgraded to revision %d, of %s %s", revision, chart.Name, chart.Version),
		release.Rollback:  fmt.Sprintf("Rolled back to revision %d", revision),
		release.Uninstall: "Uninstalled the release",
	}[step])
}

// Note implements [action.Reporter].
func (r *Reporter) Note(reason, message string) {
	r.event(corev1.EventTypeNormal, reason, r.masks.Text(message))
}

// Warn implements [action.Reporter].
func (r *Reporter) Warn(reason, message string) {
	r.event(corev1.EventTypeWarning, reason, r.masks.Text(message))
}

// WarnUnmasked is [Reporter.Warn] for a message that cannot quote a Secret, and whose words must stay readable.
func (r *Reporter) WarnUnmasked(reason, message string) {
	r.event(corev1.EventTypeWarning, reason, message)
}

// Log implements [action.Reporter].
func (r *Reporter) Log(what string, err error) {
	r.Logger.Error(errors.New(r.masks.Text(err.Error())), what)
}
