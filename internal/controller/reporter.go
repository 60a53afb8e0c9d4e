package controller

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

// reporter tells people what happens to one resource, in events, the log and metrics. Jobs and
// checks call it from their own goroutines; only the queue's worker calls drifted, seen and close.
type reporter struct {
	kind    *kind
	subject corev1.ObjectReference
	log     logr.Logger
	masks   *mask.Set
	// counted is this resource's share of the gauge of drifted objects.
	counted map[drift.Reason]int
	// census is how the resource counts in the gauges of resources, or nil. Idle are the warnings that its annotations have had.
	census *census
	idle   []string
	// forgetCreation removes the resource from the stock metric.
	forgetCreation func()
}

func newReporter(k *kind, resource *unstructured.Unstructured, masks *mask.Set) *reporter {
	return &reporter{
		kind: k, masks: masks, log: k.log.WithValues("namespace", resource.GetNamespace(), "name", resource.GetName()),
		subject: corev1.ObjectReference{
			APIVersion: resource.GetAPIVersion(), Kind: resource.GetKind(),
			Namespace: resource.GetNamespace(), Name: resource.GetName(), UID: resource.GetUID(),
		},
		forgetCreation: countCreation(resource),
	}
}

func (r *reporter) close() {
	r.drifted(drift.Report{})
	r.census.count(-1)
	r.forgetCreation()
}

// seen brings the gauges up to a resource's status, and warns once of each annotation that has no effect.
func (r *reporter) seen(resource *unstructured.Unstructured, idle []string) {
	if now := censusOf(resource); r.census == nil || *r.census != now {
		r.census.count(-1)
		r.census = &now
		r.census.count(1)
	}
	idle = idle[:min(len(idle), maxIdleWarnings)]
	for _, message := range idle {
		if !slices.Contains(r.idle, message) {
			r.event(corev1.EventTypeWarning, "AnnotationIgnored", message)
		}
	}
	r.idle = idle
}

const maxIdleWarnings = 10

// event takes a message that is masked already.
func (r *reporter) event(eventType, reason, message string) {
	r.log.Info("Event", "reason", reason, "message", message)
	r.kind.operator.events.add(r.subject, eventType, reason, message)
}

// drifted moves the gauge of drifted objects to a report.
func (r *reporter) drifted(report drift.Report) {
	var counts map[drift.Reason]int
	for _, finding := range report.Findings {
		if counts == nil {
			counts = map[drift.Reason]int{}
		}
		counts[finding.Reason]++
	}
	for _, reason := range drift.Reasons {
		if change := counts[reason] - r.counted[reason]; change != 0 {
			driftedObjects.WithLabelValues(r.subject.Kind, string(reason)).Add(float64(change))
		}
	}
	r.counted = counts
}

// label keeps names that a chart has made up out of the metrics.
func (r *reporter) label(strategy string) string {
	if r.kind.operator.strategies.Exists(strategy) {
		return strategy
	}
	return "unknown"
}

// Checked implements [drift.Observer].
func (r *reporter) Checked(strategy, result string) {
	driftChecks.WithLabelValues(r.subject.Kind, r.label(strategy), result).Inc()
}

// Corrected implements [drift.Observer].
func (r *reporter) Corrected(finding drift.Finding) {
	driftCorrections.WithLabelValues(r.subject.Kind, r.label(finding.Strategy), "corrected").Inc()
	finding.Reason = drift.DriftDetected
	r.event(corev1.EventTypeNormal, "DriftCorrected", fmt.Sprintf("%s; %s restored it", status.DescribeFinding(finding, r.masks), finding.Strategy))
}

// Found implements [drift.Observer].
func (r *reporter) Found(finding drift.Finding) {
	reason := "DriftDetected"
	if finding.Reason == drift.ImmutableField || finding.Reason == drift.RepairFailed {
		reason = "DriftCorrectionFailed"
		driftCorrections.WithLabelValues(r.subject.Kind, r.label(finding.Strategy), "failed").Inc()
	}
	r.event(corev1.EventTypeWarning, reason, status.DescribeFinding(finding, r.masks))
}

// Tolerated implements [drift.Observer].
func (r *reporter) Tolerated(tolerance drift.Tolerance) {
	r.event(corev1.EventTypeNormal, "DriftTolerated", status.DescribeTolerance(tolerance, r.masks))
}

// Warned implements [drift.Observer].
func (r *reporter) Warned(ref object.Ref, warning string) {
	r.event(corev1.EventTypeWarning, "StrategyWarning", status.Sentence(ref.String()+": "+r.masks.Text(warning), maxEventMessage))
}

// Busy implements [drift.Observer].
func (r *reporter) Busy(change int) {
	r.kind.metrics.checking.Add(float64(change))
}

// Rendered implements [job.Observer].
func (r *reporter) Rendered(warnings []string) {
	renders.WithLabelValues(r.subject.Kind).Inc()
	for _, warning := range warnings {
		r.kind.operator.warnings.warn("Helm warns", warning)
	}
}

// reportOverrides comes after the render, which shows whether a value went into a Secret.
func (r *reporter) reportOverrides(overrides map[string]string) {
	for _, key := range slices.Sorted(maps.Keys(overrides)) {
		value := r.masks.Text(overrides[key])
		if r.kind.operator.options.SuppressOverrideValues {
			value = "****"
		}
		r.kind.operator.events.add(r.subject, corev1.EventTypeWarning, "OverrideValuesInUse", fmt.Sprintf("watches.yaml overrides the value %q with %q", key, value))
	}
}

// Finished implements [job.Observer].
func (r *reporter) Finished(step release.Step, revision int, chart *recipe.Recipe, err error) {
	if step == release.Install || step == release.Upgrade {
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

// Note implements [job.Observer].
func (r *reporter) Note(reason, message string) {
	r.event(corev1.EventTypeNormal, reason, r.masks.Text(message))
}

// Warn implements [job.Observer].
func (r *reporter) Warn(reason, message string) {
	r.event(corev1.EventTypeWarning, reason, r.masks.Text(message))
}

// Log implements [job.Observer].
func (r *reporter) Log(what string, err error) {
	r.log.Error(errors.New(r.masks.Text(err.Error())), what)
}
