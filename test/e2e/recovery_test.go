package e2e

import (
	"testing"
	"time"

	helmrelease "helm.sh/helm/v3/pkg/release"

	"github.com/skeg-operator/skeg/test/harness"
)

// leftAs rewrites the history as a crash would have left it: the first record gets the first status, and so on.
func leftAs(statuses ...helmrelease.Status) step {
	return func(r *release) {
		r.keep("pvc/disk", uid)
		r.always("pvc/disk", fields{"/metadata/deletionTimestamp": nil})
		record := r.history()[0]
		for i, status := range statuses {
			record.Version, record.Info.Status = i+1, status
			if i == 0 {
				harness.Must(r.t, r.records().Update(record))
			} else {
				harness.Must(r.t, r.records().Create(record))
			}
		}
		r.set("region: nowhere, version: v2")
	}
}

func upgradedToV2(r *release) {
	r.want("ds/agent", fields{server + "/image": "app:v2"})
	r.want(r.cr, healthy)
}

func (r *release) loseRecords() {
	r.t.Helper()
	for _, record := range r.List("secret", "owner=helm") {
		r.Delete("secret/" + record.GetName())
	}
}

// recoveryScenarios: releases that fail, are interrupted or are lost.
var recoveryScenarios = []scenario{
	{name: "repairs go on while an upgrade cannot render", objects: objects(note("page"), `{{ if eq .Values.region "moon" }}{{ fail "too far away" }}{{ end }}`), steps: steps(
		func(r *release) {
			r.set("region: moon")
			r.want(r.cr, harness.Condition("Irreconcilable", "True", "ReconcileError", "too far away"))
			r.want(r.cr, harness.Condition("Ready", "False", ""))
			r.scribble("page")
			r.want("cm/page", repaired)
		},
		func(r *release) {
			r.set("region: null")
			r.want(r.cr, healthy)
		})},
	{name: "a failed upgrade is rolled back unforced, and repairs go on", objects: objects(tuning, door, disk), revision: anyRevision, steps: steps(
		func(r *release) {
			r.As("kube-controller-manager").Patch("pvc/disk", "{spec: {volumeName: somewhere}}")
			r.keep("pvc/disk", uid, "/spec/volumeName")
			r.Patch(r.cr, "{spec: {port: 70000, templates: {t3: "+harness.JSON(note("newcomer"))+", t0: "+harness.JSON(object("ConfigMap", "tuning", "data: {cache: large}"))+"}}}")
			r.want(r.cr, harness.Condition("ReleaseFailed", "True", "UpgradeError", "door", "70000"))
			r.expectEventLike("Upgrade")
			r.want("cm/tuning", fields{"/data/cache": "small", "/data/threads": "4"})
			r.wantGone("cm/newcomer")
			r.Patch("svc/door", "{spec: {selector: {run: decoy}}}")
			r.want("svc/door", fields{"/spec/selector/run": "api"})
		},
		func(r *release) {
			r.set("port: 9000")
			r.want("svc/door", fields{"/spec/ports/0/port": 9000})
			r.want("cm/newcomer", repaired)
			r.want(r.cr, healthy)
		})},
	{name: "a failed install says why, and succeeds with better values", under: once, objects: objects(tuning, door), values: "port: 70000", notInstalled: true, revision: anyRevision,
		steps: steps(
			func(r *release) {
				r.want(r.cr, harness.Condition("ReleaseFailed", "True", "InstallError", "70000"))
				r.expectEventLike("Install")
			},
			func(r *release) {
				r.set("port: 9000")
				r.want("svc/door", fields{"/spec/ports/0/port": 9000})
				r.want(r.cr, healthy)
			})},
	{name: "an upgrade was left pending", objects: objects(agent, disk), revision: anyRevision,
		offline: leftAs(helmrelease.StatusDeployed, helmrelease.StatusPendingUpgrade), restarted: upgradedToV2},
	{name: "a rollback was left pending", under: once, objects: objects(agent, disk), revision: anyRevision,
		offline: leftAs(helmrelease.StatusDeployed, helmrelease.StatusFailed, helmrelease.StatusPendingRollback), restarted: upgradedToV2},
	{name: "an install was left pending", under: once, objects: objects(agent, disk), revision: anyRevision,
		offline: leftAs(helmrelease.StatusPendingInstall), restarted: upgradedToV2},
	{name: "no revision was left deployed", under: once, objects: objects(agent, disk), revision: anyRevision,
		offline: leftAs(helmrelease.StatusSuperseded, helmrelease.StatusPendingUpgrade), restarted: upgradedToV2},
	{name: "with the record lost, the objects are adopted", objects: objects(api, disk, remembered, viewer), revision: anyRevision, steps: steps(
		func(r *release) {
			r.keep("deploy/api", uid, rollouts)
			r.keep("pvc/disk", uid)
			r.keep("secret/vault", uid, "/data")
			r.loseRecords()
			r.expectHistory("1 deployed")
		},
		func(r *release) {
			r.Delete("clusterrole/" + r.Name)
			r.want("clusterrole/"+r.Name, nil)
			r.want(r.cr, healthy)
		})},
	{name: "a release too large for a Secret is refused, and the old one stays", under: once, revision: anyRevision,
		objects: objects(note("page"), `{{ if .Values.bulk }}{{ range until 3 }}`+object("ConfigMap", `"bulk-{{ . }}"`, `data: {noise: "{{ randBytes 400000 }}"}`)+"---\n{{ end }}{{ end }}"),
		steps: steps(
			func(r *release) {
				r.set("bulk: true")
				r.wantComplaint("too large")
				r.wantGone("cm/bulk-0")
				r.scribble("page")
				r.want("cm/page", repaired)
			},
			func(r *release) {
				r.set("bulk: null")
				r.want(r.cr, healthy)
			})},
	{name: "an object of someone else's is not taken over", under: once, objects: objects(note("page")), notInstalled: true, revision: anyRevision, failing: true,
		given: func(r *release) { r.Create(object("ConfigMap", "page", "data: {text: theirs}")) },
		steps: steps(func(r *release) {
			r.wantComplaint("page")
			r.want("cm/page", fields{"/data/text": "theirs", "/metadata/ownerReferences": nil})
		})},
}

func TestAFailedUpgradeIsRetriedWithBackOff(t *testing.T) {
	t.Parallel()
	w := newWatch(t)
	operator := w.operate(t, quickTimer)
	r := w.release(t).install("", door)
	failures := []string{"action=upgrade", "result=failed"}

	start := time.Now()
	r.set("port: 70000")
	operator.ExpectMetric(t, 3, "skeg_release_actions_total", failures...)
	if elapsed := time.Since(start); elapsed < 12*time.Second {
		t.Errorf("three attempts took only %s, though the pauses are 5 and 10 seconds", elapsed)
	}
	// Waiting would take 20, 40, 80 and 160 seconds, which is beyond the test's patience.
	for attempt := 4.0; attempt <= 8; attempt++ {
		r.annotate("skeg.dev/reconcile-now: attempt-" + harness.JSON(attempt))
		operator.ExpectMetric(t, attempt, "skeg_release_actions_total", failures...)
	}
	r.set("port: 9000")
	r.Expect("svc/door", fields{"/spec/ports/0/port": 9000})
	r.Expect(r.cr, healthy)
	harness.Eventually(t, func() error { return r.Check(r.cr, fields{"/status/deployedRelease/revision": r.history()[0].Version}) })
}

func TestAReleaseNameCannotBeTakenByAnotherResource(t *testing.T) {
	t.Parallel()
	first, second := newWatch(t), newWatch(t)
	second.chart = first.chart
	operator := cluster.StartOperator(t, harness.OperatorOptions{Watches: watchesFile(first, second), Args: []string{withoutTimer}})
	winner := first.release(t).install("region: first", tuning)
	winner.keep("cm/tuning", uid, "/data", "/metadata/ownerReferences")

	loser := second.releaseIn(t, winner.Namespace, winner.name).create("region: second", tuning)
	loser.wantComplaint(first.kind)
	loser.Delete(loser.cr)
	loser.ExpectGone(loser.cr)
	operator.AwaitIdle(t)
	winner.verify()
	winner.expectHistory("1 deployed")
}

func TestALostHashKeyRollsNothingAndHidesNoEdit(t *testing.T) {
	t.Parallel()
	w, home := newWatch(t, "drift: {strategy: spec-hash}"), cluster.Namespace(t)
	operator := cluster.NewOperator(t, harness.OperatorOptions{Watches: w.String(), Args: []string{quickTimer}})
	var err error
	operator.User, err = cluster.InNamespace(operator.User, home.Name)
	harness.Must(t, err)
	operator.Start(t)
	r := w.release(t)
	r.Create(object("Service", "upstream", "spec: {ports: [{port: 81}]}"))
	r.install("", api, note("page"), token, gateway)
	r.keep("deploy/api", "/spec", rollouts)
	r.keep("secret/token", "/data")
	oldRecord := harness.Field(r.Expect("deploy/api", fields{hashRecord: harness.Present}), hashRecord)
	operator.AwaitIdle(t)

	operator.Stop(t)
	home.Delete("secret/skeg-hash-key")
	r.Patch("cm/page", "{data: {margin: scribbled}}")
	operator.Start(t)
	home.Expect("secret/skeg-hash-key", fields{"/data/key": harness.Present})
	r.Expect("cm/page", bySpecHash)
	r.Expect("deploy/api", fields{hashRecord: harness.Matcher{Description: "a new record",
		Accepts: func(record any) bool { return record != nil && record != oldRecord }}})
	operator.AwaitPasses(t, 2)
	r.verify()
	r.expectHistory("1 deployed")
}
