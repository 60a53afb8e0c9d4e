package e2e

import (
	"strings"

	"github.com/skeg-operator/skeg/test/controlplane"
	"github.com/skeg-operator/skeg/test/harness"
)

const uid = "/metadata/uid"

var recreateAll = []string{rule("", "onImmutable: recreate")}

// immutableScenarios: drift that an update cannot undo.
var immutableScenarios = []scenario{
	{name: "an immutable difference is reported and blocks no other repair", objects: objects(login, note("page")), failing: true,
		steps: steps(func(r *release) {
			r.keep("secret/login", uid)
			r.Patch("secret/login", "{immutable: true, stringData: {user: usurper}}")
			r.wantDrifted("True", "ImmutableField", "login")
			r.ExpectEvent("DriftCorrectionFailed", "login")
			r.scribble("page")
			r.want("cm/page", repaired)
			r.want(r.cr, fields{"/status/drift/#": 1, "/status/drift/0/kind": "Secret"})
		})},
	{name: "an object is recreated on request, once", objects: objects(object("Secret", "login, annotations: {skeg.dev/on-immutable: recreate}", "stringData: {user: archivist}")),
		steps: steps(
			func(r *release) {
				r.Patch("secret/login", "{immutable: true, stringData: {user: usurper}}")
				r.want("secret/login", fields{"/data/user": []byte("archivist"), "/immutable": nil})
				r.keep("secret/login", uid)
			},
			func(r *release) {
				r.wantDrifted("False", "InSync")
				deletions := filter(r.operator.Requests(r.t), func(q controlplane.Request) bool { return r.isObjectWrite(q) && q.Verb == "delete" })
				if len(deletions) != 1 {
					r.t.Fatalf("want one deletion, got %v", deletions)
				}
			})},
	{name: "a claim is never recreated for drift", objects: objects(disk), rules: recreateAll, failing: true,
		steps: steps(func(r *release) {
			r.pause()
			stranger := r.Get("pvc/disk")
			r.Delete("pvc/disk")
			r.ExpectGone("pvc/disk")
			stranger.SetResourceVersion("")
			stranger.SetManagedFields(nil)
			stranger.Object["spec"].(map[string]any)["accessModes"] = []any{"ReadOnlyMany"}
			r.CreateObject(stranger)
			r.keep("pvc/disk", uid)
			r.resume()
			r.wantDrifted("True", "ImmutableField", "disk")
			r.want("pvc/disk", fields{"/metadata/deletionTimestamp": nil})
		})},
	{name: "an upgrade recreates on request", under: once, rules: recreateAll, revision: anyRevision,
		objects: objects(object("Job", "chore", `spec: {suspend: true, template: {spec: {restartPolicy: Never, containers: [{name: server, image: "app:{{ .Values.version }}"}]}}}`)),
		steps: steps(func(r *release) {
			r.set("version: v2")
			r.want("job/chore", fields{server + "/image": "app:v2"})
			r.want(r.cr, healthy)
		})},
	{name: "a Deployment's selector is upgraded by recreating it", rules: recreateAll, objects: objects(api), revision: anyRevision,
		steps: steps(func(r *release) {
			r.setTemplate(0, strings.ReplaceAll(api, "run: api", "run: renamed"))
			r.want("deploy/api", fields{"/spec/selector/matchLabels/run": "renamed"})
			r.want(r.cr, healthy)
			r.wantDrifted("False", "InSync")
		})},
	{name: "an upgrade never recreates a claim", under: once, objects: objects(disk), rules: recreateAll, revision: anyRevision, failing: true,
		steps: steps(func(r *release) {
			r.keep("pvc/disk", uid)
			r.set("region: west")
			r.wantComplaint("disk", "immutable")
			r.want("pvc/disk", fields{"/metadata/deletionTimestamp": nil})
		})},
	{name: "an upgrade recreates nothing unasked", under: once, revision: anyRevision, failing: true,
		objects: objects(object("RoleBinding", "grant", `roleRef: {kind: Role, name: "{{ .Values.region }}"}`)),
		steps: steps(func(r *release) {
			r.keep("rolebinding/grant", uid)
			r.set("region: west")
			r.wantComplaint("roleRef")
		})},
	{name: "a repair that admission refuses is no reason to recreate", rules: recreateAll,
		objects: objects(object("ConfigMap", "tuning, labels: {guarded: always}", "data: {cache: small}"), note("page")),
		steps: steps(
			func(r *release) {
				r.keep("cm/tuning", uid)
				r.Patch("cm/tuning", "{metadata: {annotations: {locked: today}}, data: {cache: huge}}")
				r.want(r.cr, fields{"/status/conditions/[type=Drifted]": harness.Containing("Failed", "locked by policy")})
				r.scribble("page")
				r.want("cm/page", repaired)
			},
			func(r *release) {
				r.Patch("cm/tuning", "{metadata: {annotations: {locked: null}}}")
				r.want("cm/tuning", fields{"/data/cache": "small"})
				r.wantDrifted("False", "InSync")
			})},
}
