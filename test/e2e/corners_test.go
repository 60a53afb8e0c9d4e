package e2e

import (
	"strings"
	"testing"

	helmrelease "helm.sh/helm/v3/pkg/release"

	"github.com/skeg-operator/skeg/test/harness"
)

var hashStrategies = []string{"spec-hash", "dry-run-hash"}

// appliedScenarios: the defaults that follow from a server-side apply have no owner.
var appliedScenarios = []scenario{
	{name: "an apply adds a probe, an account and a key", under: hashStrategies, objects: objects(api, login), steps: steps(func(r *release) {
		r.As("script").Apply(object("Deployment", "api",
			"spec: {template: {spec: {serviceAccountName: admin, containers: [{name: server, readinessProbe: {httpGet: {port: 1}}}]}}}"))
		r.As("script").Apply(object("Secret", "login", "stringData: {extra: key}"))
		r.want("deploy/api", fields{pod + "/serviceAccountName": nil, server + "/readinessProbe": nil})
		r.want("secret/login", fields{"/data/extra": nil})
	})},
	{name: "an apply switches a type", objects: objects(workload("Deployment", "api", "strategy: {type: Recreate},", serverContainer)),
		steps: steps(func(r *release) {
			r.As("script").Apply(object("Deployment", "api", "spec: {strategy: {type: RollingUpdate}}"))
			r.want("deploy/api", fields{"/spec/strategy/type": "Recreate"})
		})},
}

// cornerScenarios are where two features meet.
var cornerScenarios = []scenario{
	{name: "a record that a crash kept from being pruned goes later", under: once, objects: objects(tuning), revision: 2,
		steps: steps(func(r *release) {
			r.set("region: west")
			r.expectHistory("2 deployed")
		}),
		offline: func(r *release) {
			old := r.history()[0]
			old.Version, old.Info.Status = 1, helmrelease.StatusSuperseded
			harness.Must(r.t, r.records().Create(old))
		},
		restarted: func(r *release) { r.expectHistory("2 deployed") }},
	{name: "a container comes back with its ignored fields", objects: objects(api),
		rules: []string{rule("kind: Deployment", "ignore: [{path: "+pod+"/containers/*/image}]")},
		steps: steps(func(r *release) {
			r.Patch("deploy/api", "[{op: replace, path: "+containerZero+"/name, value: other}]")
			r.want("deploy/api", fields{server + "/image": "app:v1"})
		})},
	{name: "a recreated object keeps others' labels", under: once, objects: objects(tuning),
		rules: []string{rule("kind: ConfigMap", "onImmutable: recreate")},
		steps: steps(func(r *release) {
			r.Patch("cm/tuning", "{metadata: {labels: {team: blue}}, immutable: true, data: {cache: large}}")
			r.want("cm/tuning", fields{"/data/cache": "small", "/metadata/labels/team": "blue"})
		})},
	{name: "a conflict with an ignored field deletes nothing", under: once, objects: objects(api), failing: true,
		rules: []string{rule("kind: Deployment", "onImmutable: recreate, ignore: [{path: "+pod+"/containers/*/resources/limits}]")},
		steps: steps(func(r *release) {
			r.keep("deploy/api", uid)
			r.Edit("deploy/api", serverPatch("resources: {requests: {cpu: 10m}, limits: {cpu: 20m}}"))
			r.wantDrifted("True", "RepairFailed")
		})},
	{name: "an upgrade drops the service account", under: once, revision: 2,
		objects: objects(workload("Deployment", "api", "", ` {{ if eq .Values.region "nowhere" }}serviceAccountName: robot,{{ end }}`+serverContainer)),
		steps: steps(func(r *release) {
			r.set("region: west")
			r.want("deploy/api", fields{pod + "/serviceAccountName": nil})
		})},
	{name: "a rollback keeps the scale", under: []string{"spec-hash"}, objects: objects(api, failingHook("post-upgrade")),
		revision: anyRevision, failing: true, steps: steps(func(r *release) {
			r.scale("deploy/api", 5)
			r.set("version: v2")
			r.ExpectEvent("RollbackSuccessful")
			r.want("deploy/api", fields{"/spec/replicas": 5, server + "/image": "app:v1"})
		})},
	{name: "a looked-up value changes beside a random one", under: once, revision: 2,
		objects: objects(object("Secret", "url", `stringData: {url: "db://user:{{ randAlphaNum 16 }}@host:`+
			`{{ (first (lookup "v1" "Service" .Release.Namespace "upstream").spec.ports).port }}"}`)),
		given: func(r *release) { r.Create(object("Service", "upstream", "spec: {ports: [{port: 8001}]}")) },
		steps: steps(func(r *release) {
			r.Patch("svc/upstream", "{spec: {ports: [{port: 8002}]}}")
			r.wantRevision(2)
		})},
	{name: "a looked-up Secret stays masked when it changes unseen", under: once, revision: anyRevision,
		objects: objects(object("ConfigMap", "copy", `data: {key: "{{ (lookup "v1" "Secret" .Release.Namespace "outside").data.key | b64dec }}"}`)),
		given:   func(r *release) { r.Create(object("Secret", "outside", "stringData: {key: first-value}")) },
		steps: steps(func(r *release) {
			r.pause()
			r.keep(r.cr, "/status/deployedRelease/manifest")
		}),
		offline: func(r *release) {
			r.keep(r.cr, "/status/deployedRelease/manifest")
			r.Patch("secret/outside", "{stringData: {key: second-value}}")
		}},
	{name: "two releases that list Secrets come to rest", under: once, revision: anyRevision,
		objects: objects(`{{ $all := lookup "v1" "Secret" .Release.Namespace "" }}`), steps: steps(func(r *release) {
			watch{kind: r.kind}.releaseIn(r.t, r.Namespace, "second").install("", `{{ $all := lookup "v1" "Secret" .Release.Namespace "" }}`)
		})},
	{name: "a corrected spec is not lost in keeping what a failed install generated", under: once, notInstalled: true, values: "port: 70000",
		objects: objects(token, object("ConfigMap", "url", `data: {url: "db://{{ randAlphaNum 16 }}@host:{{ .Values.port }}"}`), door),
		steps: steps(func(r *release) {
			r.ExpectCondition(r.cr, "ReleaseFailed", "True", "InstallError")
			r.keep("secret/token", "/data")
			r.set("port: 7000")
			r.want("cm/url", fields{"/data/url": harness.Matcher{Description: "the new port", Accepts: func(url any) bool {
				text, _ := url.(string)
				return strings.HasSuffix(text, ":7000")
			}}})
		})},
}

func TestADeletionDoesNotWaitForAHook(t *testing.T) {
	t.Parallel()
	w := newWatch(t)
	w.operate(t, withoutTimer, "--helm-timeout=1h")
	r := w.release(t).install("", viewer, hookJob("pre-upgrade"))
	r.set("region: west")
	r.Expect("job/chore", nil)
	r.Delete(r.cr)
	r.ExpectGone(r.cr)
	r.ExpectGone("clusterrole/" + r.Name)
}

// A rollback would run the old code after a migration.
func TestADeletionAmidAnUpgradeRollsNothingBack(t *testing.T) {
	t.Parallel()
	w := newWatch(t)
	w.operate(t, withoutTimer, "--helm-timeout=1h")
	for _, cascade := range []string{"background", "orphan"} {
		t.Run(cascade, func(t *testing.T) {
			t.Parallel()
			r := w.release(t).install("", front, hookJob("post-upgrade"))
			r.set("version: v2")
			r.Expect("job/chore", nil)
			r.Kubectl("delete", r.cr, "--cascade="+cascade, "--wait=false")
			r.ExpectGone(r.cr)
			if cascade == "orphan" {
				r.Expect("deploy/front", fields{frontImage: "app:v2"})
			} else {
				r.ExpectGone("deploy/front")
			}
		})
	}
}
