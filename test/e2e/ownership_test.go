package e2e

import (
	"strings"
	"testing"

	helmrelease "helm.sh/helm/v3/pkg/release"

	"github.com/skeg-operator/skeg/test/harness"
)

const (
	firstRecord = "secret/sh.helm.release.v1.main.v1"
	owners      = "/metadata/ownerReferences"
	handOver    = "{metadata: {annotations: {meta.helm.sh/release-name: heir}}}"
)

// plainDisk is a claim that a person has made.
var plainDisk = strings.ReplaceAll(disk, "{{ .Values.region }}", "nowhere")

// spared says that an object stays the same one to the end, and is not on its way out.
func (r *release) spared(ref string) {
	r.t.Helper()
	r.keep(ref, uid)
	r.always(ref, fields{"/metadata/deletionTimestamp": nil})
}

func (r *release) remove() {
	r.t.Helper()
	r.Delete(r.cr)
	r.wantGone(r.cr)
}

// forge edits the deployed record, and keeps all the marks of its Secret.
func (r *release) forge(edit func(*helmrelease.Release)) {
	r.t.Helper()
	record, original := r.history()[0], r.Get(firstRecord)
	edit(record)
	harness.Must(r.t, r.records().Update(record))
	r.Patch(firstRecord, harness.JSON(map[string]any{"metadata": map[string]any{
		"labels": original.GetLabels(), "annotations": original.GetAnnotations(), "ownerReferences": original.GetOwnerReferences(),
	}}))
}

var ownershipScenarios = []scenario{
	{name: "a failed install does not take a claim that was made later", under: once, objects: objects(disk, failingHook("pre-install")),
		notInstalled: true, revision: uninstalled, steps: steps(func(r *release) {
			r.wantComplaint("nowhere")
			r.Create(plainDisk)
			r.spared("pvc/disk")
			r.remove()
		})},
	{name: "an object that is handed over is neither written nor deleted", objects: objects(note("page"), disk), revision: uninstalled, steps: steps(
		func(r *release) {
			r.Patch("pvc/disk", handOver)
			r.Patch("cm/page", handOver)
			r.scribble("page")
			r.wantDrifted("True", "OwnedElsewhere", "heir")
			r.always("cm/page", fields{"/data/text": "scribbled", owners: nil})
			r.spared("pvc/disk")
		}, (*release).remove)},
	{name: "keep on a live claim spares it", under: once, objects: objects(disk), revision: uninstalled, steps: steps(func(r *release) {
		r.Patch("pvc/disk", "{metadata: {annotations: {helm.sh/resource-policy: keep}}}")
		r.spared("pvc/disk")
		r.remove()
		r.want("pvc/disk", fields{owners: nil})
	})},
	{name: "keep spares a claim that no record lists", under: once, objects: objects(disk, failingHook("post-install")),
		notInstalled: true, revision: uninstalled,
		steps: steps(func(r *release) {
			r.wantComplaint("nowhere")
			r.pause()
			r.loseRecords()
			r.Patch("pvc/disk", "{metadata: {annotations: {helm.sh/resource-policy: keep}}}")
			r.spared("pvc/disk")
			clear(r.wanted)
			r.remove()
			r.want("pvc/disk", fields{owners: nil})
		})},
	{name: "a claim that a hook makes outlives the resource", under: once, revision: uninstalled,
		objects: objects(strings.Replace(disk, "name: disk", "name: disk, annotations: {helm.sh/hook: pre-install}", 1)),
		steps: steps(func(r *release) {
			r.spared("pvc/disk")
			r.always("pvc/disk", fields{owners: nil})
			r.remove()
		})},
	{name: "an install names all that is in its way", under: once, objects: objects(note("page"), disk), notInstalled: true, revision: uninstalled,
		given: func(r *release) { r.Create(note("page") + "---\n" + plainDisk) },
		steps: steps(func(r *release) {
			r.wantComplaint("/page", "/disk")
			r.spared("pvc/disk")
			r.spared("cm/page")
			r.remove()
		})},
	{name: "adopt takes over what kubectl has made", watchKeys: "adopt: true", objects: objects(note("page"), disk), noDrift: true,
		given: func(r *release) {
			r.Create(note("page") + "---\n" + plainDisk)
			r.spared("pvc/disk")
		},
		steps: steps(func(r *release) {
			r.ExpectEvent("Adopted", "/page", "/disk")
			r.want("pvc/disk", fields{"/metadata/annotations/meta.helm.sh~1release-name": r.name, owners: nil})
			r.want("cm/page", fields{owners + "/0/name": r.name})
		})},
	{name: "a rollback neither deletes an adopted claim nor loses a dropped one", under: once, watchKeys: "adopt: true", revision: anyRevision,
		objects: objects(onlyIn("nowhere", plainDisk), onlyIn("west", strings.Replace(plainDisk, "disk", "found", 1)), onlyIn("west", note("page")), failingHook("post-upgrade")),
		steps: steps(func(r *release) {
			r.Create(strings.Replace(plainDisk, "disk", "found", 1))
			r.spared("pvc/disk")
			r.spared("pvc/found")
			r.set("region: west")
			r.ExpectEvent("RollbackSuccessful")
			r.set("region: null")
			r.want(r.cr, healthy)
			r.wantGone("cm/page")
		})},
	{name: "a forged record writes and runs nothing", under: once, objects: objects(note("page"), token), revision: uninstalled,
		offline: func(r *release) {
			r.keep("secret/token", "/data")
			r.forge(func(record *helmrelease.Release) {
				record.Manifest += "\n---\n" + strings.ReplaceAll(viewer, scoped, r.Name)
				record.Hooks = append(record.Hooks, nil, &helmrelease.Hook{
					Name: r.Name + "-hook", Kind: "ClusterRole", Manifest: object("ClusterRole", r.Name+"-hook"), Events: []helmrelease.HookEvent{helmrelease.HookPreDelete},
				})
			})
		},
		restarted: func(r *release) {
			r.wantRevision(2)
			r.verify()
			clear(r.kept)
			clear(r.wanted)
			r.remove()
			for _, q := range r.operator.Requests(r.t) {
				if q.IsWrite() && q.Resource == "clusterroles" && r.concerns(q) {
					r.t.Fatalf("the forgery led to %s", q)
				}
			}
		}},
	{name: "a record that cannot be parsed does not block a deletion", under: once, objects: objects(viewer), revision: uninstalled,
		offline: func(r *release) {
			r.Patch(firstRecord, "{data: {release: bm9uc2Vuc2U=}}")
			r.Delete(r.cr)
		},
		restarted: func(r *release) {
			r.wantGone(r.cr)
			r.wantGone("clusterrole/" + r.Name)
		}},
	{name: "helm test changes nothing", under: once, objects: objects(token, countedHook("pre-upgrade"), note("probe, annotations: {helm.sh/hook: test}")),
		steps: steps(func(r *release) {
			r.keep("secret/token", "/data")
			r.Helm("test", r.name)
			r.want(firstRecord, fields{owners + "/0/name": r.name})
			r.expectHookRuns(0)
		})},
	{name: "a restore without records or status changes nothing", under: once, objects: objects(token, countedHook("post-install,pre-upgrade")),
		offline: func(r *release) {
			r.keep("secret/token", "/data")
			r.loseRecords()
			r.Patch(r.cr, "{status: null}", "status")
		},
		restarted: func(r *release) {
			r.want(r.cr, healthy)
			r.expectHookRuns(1)
		}},
	{name: "an orphaning deletion while the operator is down leaves a Helm release", under: once, objects: objects(note("page"), viewer), revision: uninstalled,
		offline: func(r *release) {
			r.spared("cm/page")
			r.spared("clusterrole/" + r.Name)
			r.Kubectl("delete", r.cr, "--cascade=orphan", "--wait=false")
			r.Expect(r.cr, fields{"/metadata/finalizers/#": 1})
		},
		restarted: func(r *release) {
			r.wantGone(r.cr)
			r.verify()
			clear(r.kept)
			r.Helm("uninstall", r.name)
			r.wantGone("cm/page")
		}},
}

func TestAReleaseOfTheHelmCLI(t *testing.T) {
	t.Parallel()
	w := newWatch(t)
	w.operate(t, withoutTimer)
	byHand := func(t *testing.T) *release {
		r := w.release(t)
		values := harness.JSON(map[string]any{"t0": note("page"), "t1": token})
		r.Helm("install", r.name, w.chart, "--set-json", "templates="+values)
		r.spared("cm/page")
		r.keep("secret/token", "/data")
		return r
	}
	t.Run("is taken over with one event", func(t *testing.T) {
		r := byHand(t).install("", note("page"), token)
		r.wantDrifted("False", "InSync")
		r.ExpectEvent("Adopted", "/page", "/token")
		r.expectHistory("1 deployed")
		r.expectNoDriftEvent()
		r.verify()
	})
	t.Run("outlives a paused resource", func(t *testing.T) {
		r := byHand(t)
		r.metadata = `annotations: {skeg.dev/paused: "true"}`
		r.create("", note("page"), token).ExpectCondition(r.cr, "Paused", "True", "")
		r.remove()
		r.expectHistory("1 deployed")
		r.verify()
	})
}

func TestACopyInAnotherNamespaceManagesItsOwnObjects(t *testing.T) {
	t.Parallel()
	w := newWatch(t)
	operator := w.operate(t, withoutTimer)
	page := note("page, namespace: " + scoped)
	original := w.release(t).install("", page, token)
	original.spared("cm/page")
	original.spared("secret/token")
	operator.Stop(t)

	restored := w.release(t).create("", page, token)
	for _, ref := range []string{"cm/page", "secret/token", firstRecord} {
		copied := original.Get(ref)
		copied.SetNamespace(restored.Name)
		copied.SetResourceVersion("")
		copied.SetOwnerReferences(nil)
		restored.CreateObject(copied)
	}
	restored.keep("secret/token", "/data")
	operator.Start(t)
	restored.Expect("cm/page", fields{"/metadata/annotations/meta.helm.sh~1release-namespace": restored.Name})
	restored.wantDrifted("False", "InSync")
	restored.verify()
	restored.remove()
	restored.ExpectGone("cm/page")
	operator.AwaitIdle(t)
	original.verify()
	original.expectNoDriftEvent()
}

func TestAClusterScopedResourceLeavesItsDefinitions(t *testing.T) {
	t.Parallel()
	ns := cluster.Namespace(t)
	w, defined := watch{kind: cluster.Unique("App"), keys: []string{"releaseNamespace: " + ns.Name}}, harness.Kind{Name: cluster.Unique("Fossil")}
	w.chart = harness.WriteFiles(t, writeStencil(t, "definer"), map[string]string{"crds/fossil.yaml": defined.CRD()})
	cluster.DefineKind(t, harness.Kind{Name: w.kind, ClusterScoped: true})
	w.operate(t, withoutTimer)
	r := w.releaseIn(t, ns, "main").install("", note("page"))
	r.expectHistory("1 deployed")
	definition := "crd/" + strings.ToLower(defined.Name) + "s." + harness.Group
	r.spared(definition)
	r.always(definition, fields{owners: nil})
	r.remove()
	r.ExpectGone("cm/page")
	r.verify()
}
