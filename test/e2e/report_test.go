package e2e

import (
	"context"
	"fmt"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/skeg-operator/skeg/test/controlplane"
	"github.com/skeg-operator/skeg/test/harness"
)

// reportScenarios: what someone on call sees.
var reportScenarios = []scenario{
	{name: "a correction names the object, the path and who changed it", objects: objects(door), steps: steps(func(r *release) {
		r.As("night-shift").Patch("svc/door", "{spec: {selector: {run: decoy}}}")
		event := r.ExpectEvent("DriftCorrected", "Service", "door", "/spec/selector", "night-shift")
		if event.Kind != r.kind || event.Name != r.name {
			r.t.Fatalf("the event is not on the resource: %+v", event)
		}
		r.wantDrifted("False", "InSync")
		r.want(r.cr, fields{"/status/drift/#": 0})
	})},
	{name: "status follows the release", under: once, objects: objects(tuning), values: `notes: "Serving {{ .Values.region }}."`, revision: 2, steps: steps(
		func(r *release) {
			r.ExpectCondition(r.cr, "Initialized", "True", "")
			r.ExpectCondition(r.cr, "Deployed", "True", "InstallSuccessful", "Serving nowhere.")
			r.want(r.cr, fields{"/status/observedGeneration": 1, "/status/deployedRelease/name": "main", "/status/deployedRelease/revision": 1,
				"/status/deployedRelease/chartVersion": "0.3.0", "/status/deployedRelease/manifest": r.history()[0].Manifest})
			r.Patch(r.cr, "{status: {addedByAnother: kept}}", "status")
		},
		func(r *release) {
			r.set("region: west")
			r.want(r.cr, harness.Condition("Deployed", "True", "UpgradeSuccessful", "Serving west."))
			r.want(r.cr, fields{"/status/observedGeneration": 2, "/status/addedByAnother": "kept"})
			for _, action := range []string{"Install", "Upgrade"} {
				r.expectEventLike(action)
			}
		})},
	{name: "Ready follows the health of the objects", under: once, objects: objects(api), revision: 2, steps: steps(
		func(r *release) { r.want(r.cr, harness.Condition("Ready", "False", "", "api")) },
		func(r *release) {
			r.runPodsUntilReady()
			r.Kubectl("wait", "--for=condition=Ready", "--timeout="+harness.Patience.String(), strings.ToLower(r.cr))
		},
		func(r *release) {
			r.set("version: v2")
			r.wantRevision(2)
			r.want(r.cr, harness.Condition("Ready", "False", "", "api"))
		},
		func(r *release) {
			r.runPodsUntilReady()
			r.want(r.cr, harness.Condition("Ready", "True", ""))
		})},
	{name: "the list of drifted objects is bounded", under: once, rules: []string{rule("", "mode: warn")},
		objects: objects(`{{ range until 40 }}` + note(`"page-{{ . }}"`) + "---\n{{ end }}"),
		steps: steps(func(r *release) {
			r.pause()
			for i := range 40 {
				r.scribble(fmt.Sprint("page-", i))
			}
			r.resume()
			r.wantDrifted("True", "DriftDetected")
			r.want(r.cr, fields{"/status/drift/#": harness.Matcher{Description: "some, and not all 40",
				Accepts: func(count any) bool { return count.(int) > 0 && count.(int) < 40 }}})
		})},
	{name: "a fight with another controller backs off and names it", objects: objects(note("page"), tuning), steps: steps(
		func(r *release) {
			mark := len(r.operator.Requests(r.t))
			r.rival("page")
			r.ExpectCondition(r.cr, "Drifted", "True", "Contested", "page", "rival")
			// The other objects are still repaired, and those reconciles do not take up the fight.
			for range 3 {
				r.Patch("cm/tuning", "{data: {cache: none}}")
				r.Expect("cm/tuning", fields{"/data/cache": "small"})
			}
			writes := filter(r.operator.Requests(r.t)[mark:], func(q controlplane.Request) bool { return r.isObjectWrite(q) && q.Name == "page" && q.Code == 200 })
			// Six repairs show the fight. Spec-hash may follow each with a record.
			if len(writes) < 5 || len(writes) > 14 {
				r.t.Fatalf("%d writes in the fight: %v", len(writes), writes)
			}
		},
		func(r *release) {
			r.annotate("skeg.dev/reconcile-now: the-rival-is-gone")
			r.want("cm/page", repaired)
			r.wantDrifted("False", "InSync")
		})},
}

func (r *release) expectEventLike(reason string) {
	r.t.Helper()
	harness.Eventually(r.t, func() error {
		events := filter(r.Events(), func(e harness.Event) bool { return e.Kind == r.kind })
		if len(filter(events, func(e harness.Event) bool { return strings.Contains(e.Reason, reason) })) == 0 {
			return fmt.Errorf("no event about %s among %+v", reason, events)
		}
		return nil
	})
}

func (r *release) runPodsUntilReady() {
	r.t.Helper()
	harness.Eventually(r.t, func() error {
		r.RunPods()
		return r.Check(r.cr, harness.Condition("Ready", "True", ""))
	})
}

// rival is a controller that watches a note and insists on its own text, until the step ends.
func (r *release) rival(name string) {
	r.t.Helper()
	ctx, stop := context.WithCancel(r.t.Context())
	r.t.Cleanup(stop)
	notes := r.Resource("cm")
	changes, err := notes.Watch(ctx, metav1.ListOptions{FieldSelector: "metadata.name=" + name})
	harness.Must(r.t, err)
	go func() {
		for change := range changes.ResultChan() {
			if object, ok := change.Object.(*unstructured.Unstructured); ok && harness.Field(object, "/data/text") != "mine" {
				// A failure ends the fight, which the step then reports.
				_, _ = notes.Patch(ctx, name, types.MergePatchType, []byte(`{"data": {"text": "mine"}}`), metav1.PatchOptions{FieldManager: "rival"})
			}
		}
	}()
}

func TestMetricsCountWhatHappenedAndNameNoObject(t *testing.T) {
	t.Parallel()
	w := newWatch(t, "drift: {strategy: dry-run-hash, rules: [{match: {name: watched}, mode: warn}]}")
	operator := w.operate(t, withoutTimer)
	r := w.release(t).install("", note("page"), note("watched"), login)
	r.wantDrifted("False", "InSync")
	expect := func(want float64, name string, labels ...string) {
		t.Helper()
		harness.Eventually(t, func() error {
			if got := operator.Metrics(t).Sum(name, labels...); got != want {
				return fmt.Errorf("%s%v is %v, want %v", name, labels, got, want)
			}
			return nil
		})
	}
	kind := "kind=" + w.kind
	expect(1, "skeg_release_actions_total", kind, "action=install", "result=succeeded")
	operator.ExpectMetric(t, 1, "skeg_renders_total", kind)
	operator.ExpectMetric(t, 3, "skeg_drift_checks_total", kind, "strategy=dry-run-hash")
	operator.ExpectMetric(t, 1, "skeg_strategy_call_duration_seconds_count", "strategy=dry-run-hash")

	operator.AwaitIdle(t)
	checks := operator.Metrics(t).Sum("skeg_drift_checks_total")
	r.annotate("skeg.dev/reconcile-now: please")
	expect(checks+3, "skeg_drift_checks_total")

	r.scribble("page", "watched")
	expect(1, "skeg_drift_corrections_total", kind, "strategy=dry-run-hash", "result=corrected")
	expect(1, "skeg_drifted_objects", kind, "reason=DriftDetected")
	r.Patch("secret/login", "{immutable: true, stringData: {user: usurper}}")
	expect(1, "skeg_drifted_objects", kind, "reason=ImmutableField")
	operator.ExpectMetric(t, 1, "skeg_drift_corrections_total", kind, "result=failed")
	for _, sample := range operator.Metrics(t) {
		if series := sample.Metric.String(); strings.HasPrefix(series, "skeg_") && (strings.Contains(series, r.Name) || strings.Contains(series, "watched")) {
			t.Errorf("%s grows with the number of objects", series)
		}
	}

	r.Delete(r.cr)
	r.ExpectGone(r.cr)
	expect(0, "skeg_drifted_objects")
	expect(1, "skeg_release_actions_total", kind, "action=uninstall", "result=succeeded")
}
