package e2e

import (
	"errors"
	"strings"
	"sync/atomic"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/skeg-operator/skeg/test/harness"
)

// front is unhealthy while the version is "bad", since nobody runs its pod. Otherwise it wants none.
var front = workload("Deployment", "front", `replicas: {{ eq .Values.version "bad" | ternary 1 0 }},`, `containers: [{name: server, image: "app:{{ .Values.version }}"}]`)

const (
	frontImage = server + "/image"
	// patientGate outlasts any test, so that only an object that says that it has failed ends it.
	patientGate = "upgrade: {healthTimeout: 1h, onUnhealthy: rollback}"
	hastyGate   = "upgrade: {healthTimeout: 3s, onUnhealthy: rollback}"
)

// failDeployment does what the Deployment controller does once the progress deadline has passed.
func (r *release) failDeployment(ref string) {
	r.t.Helper()
	generation := r.field(ref, "/metadata/generation")
	r.Expect(ref, fields{"/status/observedGeneration": generation, "/status/updatedReplicas": 1})
	r.Patch(ref, `{status: {conditions: [{type: Progressing, status: "False", reason: ProgressDeadlineExceeded, message: it has timed out}]}}`, "status")
}

func (r *release) installReady(values string, templates ...string) *release {
	r.t.Helper()
	r.install(values, templates...)
	for _, claim := range r.List("pvc", "") {
		r.Patch("pvc/"+claim.GetName(), "{status: {phase: Bound}}", "status")
	}
	r.ExpectCondition(r.cr, "Ready", "True", "")
	return r
}

func TestAnUnhealthyUpgradeIsRolledBackAndNotTriedAgain(t *testing.T) {
	t.Parallel()
	w := newWatch(t, hastyGate)
	operator := w.operate(t, quickTimer)
	r := w.release(t).installReady("", front, `{{ if ne .Values.version "bad" }}`+plainDisk+"{{ else }}"+note("extra")+"{{ end }}", countedHook("pre-upgrade"))
	r.Expect("pvc/disk", nil)
	r.keep("pvc/disk", uid)
	r.set("version: bad")
	r.ExpectCondition(r.cr, "UpToDate", "False", "RolledBack")
	r.want("deploy/front", fields{frontImage: "app:v1"})
	r.wantGone("cm/extra")
	r.want(r.cr, harness.Condition("ReleaseFailed", "True", "UpgradeError", "Deployment", "not healthy after 3s"))
	r.want(r.cr, harness.Condition("Stalled", "True", "UpgradeUnhealthy"))
	r.expectHistory("1 deployed")
	operator.Stop(t)
	operator.Start(t)
	operator.AwaitReconciles(t, 3)
	r.verify()
	r.expectHookRuns(1)
	if events := filter(r.Events(), func(e harness.Event) bool { return e.Reason == "UpgradeSuccessful" }); len(events) > 0 {
		t.Errorf("the upgrade was reported as a success: %+v", events)
	}

	r.annotate("skeg.dev/reconcile-now: again")
	expectCount(t, 2, "runs of the hook", func() int { return len(r.List("configmap", "counted=hook")) })
	// On a busy machine, the good version may need longer than the bad one was given.
	operator.Stop(t)
	operator.Watches = strings.Replace(operator.Watches, hastyGate, patientGate, 1)
	r.set("version: v2")
	operator.Start(t)
	r.Expect("deploy/front", fields{frontImage: "app:v2"})
	r.ExpectCondition(r.cr, "UpToDate", "True", "Current")
	r.Expect(r.cr, healthy)
}

func TestTheHealthGateKeepsTheLastGoodRevisionThroughRestartsAndNewValues(t *testing.T) {
	t.Parallel()
	w := newWatch(t, patientGate, deletesData)
	operator := w.operate(t, withoutTimer)
	r := w.release(t).installReady("", front, note("page"), onlyIn("nowhere", plainDisk), countedHook("post-rollback"))
	r.keep("pvc/disk", uid)
	r.set("version: bad, region: east")
	r.ExpectCondition(r.cr, "Deployed", "True", "AwaitingHealth")
	r.ExpectCondition(r.cr, "Reconciling", "True", "AwaitingHealth")
	r.scribble("page")
	r.set("region: west")
	r.Expect(r.cr, fields{"/status/deployedRelease/revision": 3})
	operator.Kill()
	operator.Start(t)

	r.failDeployment("deploy/front")
	r.ExpectCondition(r.cr, "UpToDate", "False", "RolledBack")
	r.ExpectCondition(r.cr, "ReleaseFailed", "True", "", "has failed", "it has timed out")
	r.Expect("deploy/front", fields{frontImage: "app:v1"})
	r.expectHistory("1 deployed")
	r.expectHookRuns(1)
	r.verify()

	// The claim that an upgrade drops goes once there is no way back.
	r.set("version: v2")
	r.ExpectGone("pvc/disk")
	r.expectHistory("2 deployed")
	r.ExpectEvent("UpgradeSuccessful", "revision 2")
}

func TestUnderReportAnUnhealthyUpgradeStaysUntilItRecovers(t *testing.T) {
	t.Parallel()
	w := newWatch(t, "upgrade: {healthTimeout: 2s}")
	w.operate(t, withoutTimer)
	r := w.release(t).installReady("", front)
	r.set("version: bad")
	r.ExpectCondition(r.cr, "ReleaseFailed", "True", "UpgradeError", "Deployment")
	r.ExpectCondition(r.cr, "Deployed", "True", "UpgradeUnhealthy")
	r.Expect("deploy/front", fields{frontImage: "app:bad"})
	r.expectHistory("2 deployed")
	r.KeepRunningPods()
	r.ExpectCondition(r.cr, "Deployed", "True", "UpgradeSuccessful")
	r.Expect(r.cr, healthy)
}

func TestAFirstInstallHasNoHealthGate(t *testing.T) {
	t.Parallel()
	w := newWatch(t, hastyGate)
	w.operate(t)
	r := w.release(t).create("version: bad", front)
	r.ExpectCondition(r.cr, "Deployed", "True", "InstallSuccessful")
	r.ExpectCondition(r.cr, "UpToDate", "True", "Current")
	r.ExpectCondition(r.cr, "Ready", "False", "Unhealthy")
}

func TestAForgedGateLabelBringsNoRollback(t *testing.T) {
	t.Parallel()
	w := newWatch(t, "maxHistory: 3", "upgrade: {healthTimeout: 1s}")
	operator := w.operate(t, quickTimer)
	r := w.release(t).installReady("", front)
	r.set("version: v2")
	r.ExpectCondition(r.cr, "Deployed", "True", "UpgradeSuccessful")
	r.Patch("secret/sh.helm.release.v1.main.v2", `{metadata: {labels: {skeg.dev/trial: "1.0123456789abcdef0123456789abcdef"}}}`)
	operator.AwaitReconciles(t, 3)
	r.ExpectCondition(r.cr, "Deployed", "True", "UpgradeSuccessful")
	if labels := r.field("secret/sh.helm.release.v1.main.v2", "/metadata/labels/skeg.dev~1trial"); labels == nil {
		t.Error("the forged label was taken for a health gate, and ended")
	}
}

func TestHealthMessagesNameTheCause(t *testing.T) {
	t.Parallel()
	w := newWatch(t)
	w.operate(t, withoutTimer)
	single := func(kind, image string) string {
		return workload(kind, "web", "replicas: 1,", "containers: [{name: server, image: "+image+"}]")
	}
	quota := object("ResourceQuota", "none", `spec: {hard: {pods: "0"}}`)
	for name, c := range map[string]struct {
		given, template string
		then            step
		says            []string
	}{
		"an image": {template: single("Deployment", harness.Unpullable+"web:1"), then: func(r *release) { r.KeepRunningPods() }, says: []string{"cannot pull", "web:1"}},
		"a crash loop": {template: single("StatefulSet", "web"), says: []string{"StatefulSet", "crash loop", "exit code 3"}, then: func(r *release) {
			r.Expect("pod/web-0", nil)
			r.Patch("pod/web-0", `{status: {phase: Running, containerStatuses: [{name: server, image: web, restartCount: 4,
				state: {waiting: {reason: CrashLoopBackOff}}, lastState: {terminated: {exitCode: 3}}}]}}`, "status")
		}},
		"a Deployment's quota":  {given: quota, template: single("Deployment", "web"), says: []string{"exceeded quota"}},
		"a StatefulSet's quota": {given: quota, template: single("StatefulSet", "web"), says: []string{"exceeded quota"}},
	} {
		t.Run(strings.ReplaceAll(name, "'", ""), func(t *testing.T) {
			t.Parallel()
			r := w.release(t)
			if c.given != "" {
				r.Create(c.given)
				r.Expect("resourcequota/none", fields{"/status/used/pods": "0"})
			}
			r.install("", c.template)
			if c.then != nil {
				c.then(r)
			}
			r.ExpectCondition(r.cr, "Ready", "False", "Unhealthy", c.says...)
		})
	}
}

func TestARestartAmidARollbackDoesNotRepeatTheUpgrade(t *testing.T) {
	t.Parallel()
	w := newWatch(t, patientGate)
	operator := w.operate(t, withoutTimer)
	r := w.release(t).installReady("", front, countedHook("pre-upgrade"))
	r.Patch("deploy/front", "{metadata: {labels: {"+r.Name+": admitted}}}")
	var frozen atomic.Bool
	var held atomic.Int32
	killed := make(chan struct{})
	cluster.StartWebhook(t, r.Name, func(object *unstructured.Unstructured, _ bool) error {
		if frozen.Load() && harness.Field(object, frontImage) == "app:v1" {
			held.Store(1)
			<-killed
			return errors.New("it is too late")
		}
		return nil
	})
	r.set("version: bad")
	r.ExpectCondition(r.cr, "Deployed", "True", "AwaitingHealth")
	frozen.Store(true)
	r.failDeployment("deploy/front")
	expectCount(t, 1, "held writes of the rollback", func() int { return int(held.Load()) })
	operator.Kill()
	frozen.Store(false)
	close(killed)
	operator.Start(t)
	r.ExpectCondition(r.cr, "UpToDate", "False", "RolledBack")
	r.Expect("deploy/front", fields{frontImage: "app:v1"})
	r.expectHookRuns(1)
}

func TestWhatAnInterruptedUpgradeHasBrokenFailsItsGateAtOnce(t *testing.T) {
	t.Parallel()
	w := newWatch(t, patientGate)
	operator := w.operate(t, withoutTimer)
	r := w.release(t).installReady("", front, hookJob("post-upgrade"))
	r.set("version: bad")
	r.Expect("job/chore", nil)
	operator.Kill()
	operator.Start(t)
	r.finishHooks(r.cr, fields{"/status/deployedRelease/revision": 2})
	r.failDeployment("deploy/front")
	r.ExpectCondition(r.cr, "UpToDate", "False", "RolledBack")
	r.Expect("deploy/front", fields{frontImage: "app:v1"})
}

func TestARollbackEndsWithoutWhatCannotGoBack(t *testing.T) {
	t.Parallel()
	w := newWatch(t, patientGate)
	w.operate(t, withoutTimer)
	r := w.release(t).installReady("", front)
	r.Patch("deploy/front", "{metadata: {labels: {"+r.Name+": admitted}}}")
	var frozen atomic.Bool
	cluster.StartWebhook(t, r.Name, func(object *unstructured.Unstructured, _ bool) error {
		if frozen.Load() && harness.Field(object, frontImage) == "app:v1" {
			return errors.New("there is no going back")
		}
		return nil
	})
	r.set("version: bad")
	r.ExpectCondition(r.cr, "Deployed", "True", "AwaitingHealth")
	frozen.Store(true)
	r.failDeployment("deploy/front")
	r.ExpectCondition(r.cr, "Drifted", "Unknown", "CheckFailed", "there is no going back")
	r.expectHistory("1 deployed")
	frozen.Store(false)
	r.Expect("deploy/front", fields{frontImage: "app:v1"})
}
