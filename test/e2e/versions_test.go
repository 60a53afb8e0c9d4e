package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/skeg-operator/skeg/test/controlplane"
	"github.com/skeg-operator/skeg/test/harness"
)

// ledgerChart has a claim, and a migration that runs until the test finishes its pod.
func ledgerChart(t *testing.T, version string) string {
	return fleetChart(t, version, "v"+version[:1], map[string]string{
		"templates/claim.yaml":   object("PersistentVolumeClaim", "{{ .Release.Name }}", "spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}"),
		"templates/migrate.yaml": object("Job", `migrate-`+version[:1]+`, annotations: {helm.sh/hook: "post-install,post-upgrade"}`, oneShot("")),
	})
}

// threeVersions is a watch whose second version cannot be skipped, and with no way back.
func threeVersions(t *testing.T) watch {
	w := newWatch(t, "versionFrom: spec.version", `values: {part: {text: "${spec.text}"}}`, "health: [{healthy: 'true'}]",
		`upgrade: {from: "2.x || 3.x", healthTimeout: 1h}`, "rollout: {}",
		fmt.Sprintf(`olderCharts: [{chart: %q, upgrade: {from: 1.x}}, {chart: %q, upgrade: {from: "1.x || 2.x"}}]`, ledgerChart(t, "1.0.0"), ledgerChart(t, "2.0.0")))
	w.chart = ledgerChart(t, "3.0.0")
	return w
}

func runs(version string) fields {
	return fields{"/status/versions/running": version, "/status/conditions/[type=UpToDate]/status": "True"}
}

func TestAKillOnTheWayGoesOnFromTheStop(t *testing.T) {
	t.Parallel()
	w := threeVersions(t)
	operator := w.operate(t, withoutTimer)
	r := w.release(t).create("version: 1.x, text: mine, sick: true")
	r.finishHooks(r.cr, runs("1.0.0"))
	r.Expect(r.cr, fields{"/status/versions/reachable": []string{"2.0.0", "3.0.0"}})
	r.Expect("cm/main", fields{"/data/text": "mine"})
	r.Expect("deploy/main", fields{"/spec/replicas": 0})

	r.set("version: 3.x")
	second := r.Expect("job/migrate-2", nil)
	r.Expect(r.cr, fields{"/status/versions/wanted": "3.0.0"})
	operator.Kill()
	operator.Start(t)
	r.annotate("skeg.dev/mode: warn")
	r.Expect(r.cr, fields{"/status/driftMode": "warn"})
	r.ExpectGone("job/migrate-3")
	r.finishHooks(r.cr, runs("3.0.0"))
	r.Expect("job/migrate-2", fields{"/metadata/uid": string(second.GetUID())})

	r.set("version: 1.x, text: changed")
	r.expectStanding("NoUpgradePath", "1.0.0", "3.0.0")
	r.finishHooks("cm/main", fields{"/data/text": "changed", "/data/of": "3.0.0"})
}

func TestRetainedDataKeepsToTheUpgradePath(t *testing.T) {
	t.Parallel()
	w := threeVersions(t)
	operator := w.operate(t, withoutTimer)
	r := w.release(t).create("version: 1.x")
	r.finishHooks(r.cr, runs("1.0.0"))
	r.Delete(r.cr)
	r.ExpectGone(r.cr)

	r.create("")
	r.Expect("pvc/main", fields{"/metadata/labels/skeg.dev~1retained": nil})
	r.Expect("job/migrate-1", nil)
	operator.Kill()
	operator.Start(t)
	r.finishHooks(r.cr, runs("3.0.0"))
	harness.Must(t, r.Check("job/migrate-2", nil))
	r.Delete(r.cr)
	r.ExpectGone(r.cr)

	r.create("version: 1.x")
	r.expectStanding("NoUpgradePath", "3.0.0, which its data is from")
	r.ExpectGone("deploy/main")
	r.Delete("pvc/main")
	r.finishHooks(r.cr, runs("1.0.0"))
}

func TestARolloutTakesEachReleaseThroughItsStops(t *testing.T) {
	t.Parallel()
	f := newFleet(t, 2, canariesFirst)
	f.watch.keys = append(f.watch.keys, "upgrade: {from: 2.x}", fmt.Sprintf("olderCharts: [{chart: %q}]", fleetChart(t, "2.0.0", "two", nil)))
	mark := len(f.operator.Requests(t))
	f.offer("3.0.0", "three")
	f.expectAll("three")
	var written []string
	for _, q := range f.operator.Requests(t)[mark:] {
		if q.Resource == "deployments" && q.IsWrite() {
			written = append(written, q.Name)
		}
	}
	if want := []string{"shop0", "shop0", "shop1", "shop1"}; !slices.Equal(written, want) {
		t.Errorf("the Deployments were written in the order %q, want %q", written, want)
	}
}

func TestAReleaseWaitsForItsWindowAtNoCost(t *testing.T) {
	t.Parallel()
	f := newFleet(t, 1)
	r := f.releases[0]
	opens := time.Now().UTC().Add(12 * time.Hour).Truncate(time.Hour)
	f.setPolicy(fmt.Sprintf("upgrade: {windows: [{cron: '0 %d * * *', duration: 1h}]}", opens.Hour()))
	f.operator.Args = []string{"--reconcile-period=1s"}
	f.offer("2.0.0", "two")
	r.expectStanding("Waiting", opens.Format(time.RFC3339))
	r.set("part: {text: second}")
	r.Expect("cm/shop0", fields{"/data/text": "second", "/data/of": "1.0.0"})
	r.ExpectCondition(r.cr, "Ready", "True", "")
	f.operator.AwaitReconciles(t, 2)
	mark := len(f.operator.Requests(t))
	f.operator.AwaitReconciles(t, 3)
	// The kinds that other tests define make the operator ask for discovery.
	if requests := filter(f.operator.Requests(t)[mark:], func(q controlplane.Request) bool { return q.Verb != "watch" && q.Resource != "" }); len(requests) > 0 {
		t.Errorf("a release that waits has made requests: %v", requests)
	}

	f.setPolicy("upgrade: {windows: [{cron: '* * * * *', duration: 2m, timeZone: Asia/Kathmandu}]}")
	f.expectAll("two")
}

func TestAChartsTestsArePartOfTheGate(t *testing.T) {
	t.Parallel()
	f := newFleet(t, 1, "upgrade: {test: true, onUnhealthy: rollback}")
	r := f.releases[0]
	test := map[string]string{"templates/test.yaml": object("Pod", "check, annotations: {helm.sh/hook: test}", "spec: {restartPolicy: Never, containers: [{name: check, image: check}]}")}

	f.offer("2.0.0", "two", test)
	r.Expect("pod/check", nil)
	r.expectImage("two")
	r.Patch("pod/check", "{status: {phase: Failed}}", "status")
	r.expectStanding("RolledBack")
	r.ExpectCondition(r.cr, "ReleaseFailed", "True", "UpgradeError", "failed its tests", "check")
	r.expectImage("one")

	f.offer("2.0.1", "mended", test)
	r.Expect("pod/check", fields{"/status/phase": "Pending"})
	r.expectStanding("Upgrading")
	r.FinishPods()
	f.expectAll("mended")
	r.ExpectEvent("TestsPassed")
}

func TestAWatchsOwnHookTimeoutAndBriefStatus(t *testing.T) {
	t.Parallel()
	w := newWatch(t, "upgrade: {hookTimeout: 2s}", "briefStatus: true")
	w.operate(t, withoutTimer, "--helm-timeout=1h")
	r := w.release(t).install("region: east", tuning, hookJob("pre-upgrade"))
	if manifest := fmt.Sprint(r.field(r.cr, "/status/deployedRelease/manifest")); !strings.Contains(manifest, "tuning") || strings.Contains(manifest, "east") {
		t.Errorf("the status should only name the objects:\n%s", manifest)
	}
	r.set("region: west")
	r.ExpectCondition(r.cr, "ReleaseFailed", "True", "UpgradeError", "chore", "timed out", "hookTimeout")
}

func TestAnExpressionThatFailsIsItsResourcesCondition(t *testing.T) {
	t.Parallel()
	w := newWatch(t, `values: {part: {text: "${ {'small': 'S'}[spec.size] }"}}`)
	w.chart = fleetChart(t, "1.0.0", "one", nil)
	w.operate(t, withoutTimer)
	r := w.release(t).install("size: small")
	r.set("size: huge")
	r.ExpectCondition(r.cr, "Irreconcilable", "True", "", "values.part.text", "huge")
	r.Patch("cm/main", "{data: {text: edited}}")
	r.Expect("cm/main", fields{"/data/text": "S"})
}
