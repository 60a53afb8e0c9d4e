package e2e

import (
	"fmt"
	"strings"

	helmrelease "helm.sh/helm/v3/pkg/release"

	"github.com/skeg-operator/skeg/test/harness"
)

// leftAs rewrites the history as a crash would have left it: the first record gets the first status, and so on.
func leftAs(statuses ...helmrelease.Status) step {
	return func(r *release) {
		r.keep("pvc/disk", uid)
		r.always("pvc/disk", fields{"/metadata/deletionTimestamp": nil})
		record, original := r.history()[0], r.Get("secret/sh.helm.release.v1.main.v1")
		marks := harness.JSON(map[string]any{"metadata": map[string]any{"annotations": original.GetAnnotations(), "ownerReferences": original.GetOwnerReferences()}})
		for i, status := range statuses {
			record.Version, record.Info.Status = i+1, status
			if i == 0 {
				harness.Must(r.t, r.records().Update(record))
			} else {
				harness.Must(r.t, r.records().Create(record))
			}
			r.Patch(fmt.Sprint("secret/sh.helm.release.v1.main.v", i+1), marks)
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
	{name: "taking a bad change back ends the failure", under: once, objects: objects(door, token), revision: anyRevision, steps: steps(
		func(r *release) {
			r.keep("secret/token", "/data")
			r.set("port: 70000")
			r.wantComplaint("70000")
		},
		func(r *release) {
			r.set("port: null")
			r.want(r.cr, healthy)
		})},
	{name: "what a failed install made goes with the resource", under: once, objects: objects(viewer, door), values: "port: 70000", notInstalled: true, revision: uninstalled,
		steps: steps(func(r *release) {
			r.wantComplaint("70000")
			r.Delete(r.cr)
			r.wantGone(r.cr)
			r.wantGone("clusterrole/" + r.Name)
		})},
	{name: "an install waits for a kind that is not served yet", under: once, notInstalled: true,
		objects: objects("apiVersion: " + scoped + ".test/v1\nkind: Fossil\nmetadata: {name: bone}"),
		steps: steps(func(r *release) {
			r.wantComplaint("Fossil")
		}, func(r *release) {
			r.Create(crdOfOwnGroup(r))
			r.annotate("skeg.dev/reconcile-now: it-is-there")
			r.want(r.cr, healthy)
		})},
	{name: "two resources want the same cluster-scoped object", under: once, objects: objects(viewer), steps: steps(func(r *release) {
		r.keep("clusterrole/"+r.Name, uid, "/metadata/annotations")
		second := watch{kind: r.kind}.releaseIn(r.t, r.Namespace, "main.v1").create("", viewer)
		second.wantComplaint(r.Name)
		second.Delete(second.cr)
		second.ExpectGone(second.cr)
	})},
	{name: "a name that is too long for Helm is refused", under: once, objects: objects(tuning), steps: steps(func(r *release) {
		for _, length := range []int{54, 200} {
			long := watch{kind: r.kind}.releaseIn(r.t, r.Namespace, strings.Repeat("n", length)).create("", note("page"))
			long.wantComplaint("53")
			long.Delete(long.cr)
			long.ExpectGone(long.cr)
		}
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
