package e2e

import (
	"fmt"
	"strings"

	"github.com/skeg-operator/skeg/test/harness"
)

const (
	stockPrefix = "helm.sdk.operatorframework.io/"
	finalizer   = stockPrefix + "uninstall-release"
)

var keepsake = object("Secret", "keepsake, annotations: {helm.sh/resource-policy: keep}")

// elsewhere is a note in the namespace "default", named as the release's namespace.
var elsewhere = note(scoped + ", namespace: default")

// ownedBy is how an object refers to its resource: by an owner reference where one is legal, or else by annotations.
func (r *release) ownedBy(reference bool) fields {
	const annotation = "/metadata/annotations/operator-sdk~1primary-resource"
	if reference {
		return fields{"/metadata/ownerReferences/0/uid": r.field(r.cr, uid), "/metadata/ownerReferences/0/controller": true, annotation: nil}
	}
	return fields{"/metadata/ownerReferences": nil, annotation: r.Name + "/" + r.name, annotation + "-type": r.kind + "." + harness.Group}
}

// lifecycleScenarios: the marks that the stock operator leaves, and the end of a release.
var lifecycleScenarios = []scenario{
	{name: "objects, hooks and records carry the stock marks", under: once,
		objects: objects(api, viewer, keepsake, elsewhere, note("setup, annotations: {helm.sh/hook: post-install}")),
		steps: steps(func(r *release) {
			r.want(r.cr, fields{"/metadata/finalizers": []string{finalizer}})
			for ref, reference := range map[string]bool{"deploy/api": true, "cm/setup": true, "clusterrole/" + r.Name: false, "secret/keepsake": false} {
				r.want(ref, r.ownedBy(reference))
				r.want(ref, fields{"/metadata/labels/helm.sdk.operatorframework.io~1chart": "stencil"})
			}
			cluster.In(r.t, "default").Expect("cm/"+r.Name, r.ownedBy(false))
			r.want("deploy/api", fields{"/spec/template/metadata/labels/#": 2, "/metadata/managedFields/[manager=helm-operator]": harness.Present})
			r.want("secret/sh.helm.release.v1.main.v1", fields{"/metadata/ownerReferences/0/uid": r.field(r.cr, uid)})
			if manifest := r.history()[0].Manifest; harness.Containing(chartLabel).Accepts(manifest) {
				r.t.Fatalf("the stored manifest is not the raw render:\n%s", manifest)
			}
		})},
	{name: "an object in another namespace is watched and removed", under: once, objects: objects(elsewhere), revision: uninstalled, steps: steps(func(r *release) {
		there := cluster.In(r.t, "default")
		there.Patch("cm/"+r.Name, "{data: {text: scribbled}}")
		there.Expect("cm/"+r.Name, repaired)
		r.Delete(r.cr)
		there.ExpectGone("cm/" + r.Name)
	})},
	{name: "deleting the resource removes all but what is to be kept", objects: objects(queue, viewer, keepsake), revision: uninstalled, steps: steps(func(r *release) {
		r.keep("secret/keepsake", uid)
		r.Delete(r.cr)
		for _, ref := range []string{r.cr, "sts/queue", "clusterrole/" + r.Name} {
			r.wantGone(ref)
		}
	})},
	{name: "a paused resource with a lost record is still cleaned up", objects: objects(viewer, elsewhere, keepsake), revision: uninstalled, steps: steps(func(r *release) {
		r.keep("secret/keepsake", uid)
		r.pause()
		r.loseRecords()
		r.Delete(r.cr)
		r.wantGone(r.cr)
		r.wantGone("clusterrole/" + r.Name)
		cluster.In(r.t, "default").ExpectGone("cm/" + r.Name)
	})},
	{name: "a resource is deleted while the operator is down", under: once, objects: objects(viewer), revision: uninstalled,
		offline: func(r *release) {
			r.Patch(r.cr, "{metadata: {finalizers: [uninstall-helm-release]}}")
			r.Delete(r.cr)
		},
		restarted: func(r *release) {
			r.wantGone(r.cr)
			r.wantGone("clusterrole/" + r.Name)
		}},
	{name: "deleting the namespace removes the release", under: once, objects: objects(tuning, viewer), revision: uninstalled, steps: steps(func(r *release) {
		r.Delete("namespace/" + r.Name)
		r.wantGone(r.cr)
		r.wantGone("clusterrole/" + r.Name)
	})},
	{name: "a deletion in the foreground", under: once, objects: objects(queue, viewer), revision: uninstalled, steps: steps(func(r *release) {
		r.Kubectl("delete", "--cascade=foreground", "--wait=false", strings.ToLower(r.cr))
		for _, ref := range []string{r.cr, "sts/queue", "clusterrole/" + r.Name} {
			r.wantGone(ref)
		}
	})},
	{name: "a chart with no objects gets some, and loses them", under: once, revision: 3, steps: steps(func(r *release) {
		r.setTemplate(0, note("page"))
		r.Expect("cm/page", nil)
		r.setTemplate(0, "")
		r.wantGone("cm/page")
		r.want(r.cr, harness.Condition("Ready", "True", ""))
	})},
	{name: "a resource with the same name starts afresh", under: once, objects: objects(token), steps: steps(func(r *release) {
		r.Delete(r.cr)
		r.ExpectGone(r.cr)
		r.install("", note("page"))
		r.want("cm/page", r.ownedBy(true))
		r.wantGone("secret/token")
	})},
	{name: "uninstall-wait holds the resource until its objects are gone", under: once, revision: uninstalled,
		objects: objects(note("page, finalizers: [test.skeg.dev/hold]")),
		steps: steps(
			func(r *release) {
				r.annotate(stockPrefix + `uninstall-wait: "true"`)
				r.Delete(r.cr)
				r.want("cm/page", fields{"/metadata/deletionTimestamp": harness.Present})
				r.want(r.cr, fields{"/status/conditions": harness.Containing("page")})
			},
			func(r *release) {
				r.Patch("cm/page", "{metadata: {finalizers: null}}")
				r.wantGone(r.cr)
			})},
	{name: "upgrade-force replaces objects", under: once, objects: objects(tuning), revision: 2, steps: steps(func(r *release) {
		r.Patch("cm/tuning", "{data: {margin: scribbled}}")
		r.Patch(r.cr, fmt.Sprintf(`{metadata: {annotations: {%supgrade-force: "true"}}, spec: {region: west}}`, stockPrefix))
		r.want("cm/tuning", fields{"/data/region": "west", "/data/margin": nil})
	})},
	{name: "only rollback-force makes a rollback replace objects", under: once, objects: objects(tuning, failingHook("post-upgrade")), revision: anyRevision, failing: true, steps: steps(
		func(r *release) {
			r.Patch("cm/tuning", "{data: {margin: scribbled}}")
			r.set("region: west")
			r.ExpectEvent("RollbackSuccessful")
			r.want("cm/tuning", fields{"/data/region": "nowhere", "/data/margin": "scribbled"})
		},
		func(r *release) {
			r.Patch(r.cr, fmt.Sprintf(`{metadata: {annotations: {%srollback-force: "true"}}, spec: {port: 70001}}`, stockPrefix))
			r.want("cm/tuning", fields{"/data/region": "nowhere", "/data/margin": nil})
		})},
	{name: "confine allows the resource's own namespace", under: once, watchKeys: "confine: true", objects: objects(gateway, note("page, namespace: "+scoped)), noDrift: true},
	confined("a cluster-scoped object", viewer, "ClusterRole"),
	confined("an object in another namespace", elsewhere, "default"),
	confined("a hook in another namespace", note(scoped+", namespace: default, annotations: {helm.sh/hook: pre-install}"), "default"),
	confined("a List that reaches out", "apiVersion: v1\nkind: List\nitems: [{apiVersion: v1, kind: ConfigMap, metadata: {name: "+scoped+", namespace: default}}]", "default"),
	confined("a lookup in another namespace", `# {{ lookup "v1" "ConfigMap" "kube-public" "kube-root-ca.crt" | len }}`, "kube-public"),
	confined("a lookup in all namespaces", `# {{ lookup "v1" "ServiceAccount" "" "" | len }}`, "confine"),
}

func confined(what, template, named string) scenario {
	return scenario{name: "confine refuses " + what, under: once, watchKeys: "confine: true", objects: objects(note("page"), template),
		notInstalled: true, revision: anyRevision, failing: true,
		steps: steps(func(r *release) {
			r.wantComplaint(named)
			r.wantGone("cm/page")
			r.wantGone("clusterrole/" + r.Name)
			cluster.In(r.t, "default").ExpectGone("cm/" + r.Name)
		})}
}
