package e2e

import (
	"strings"

	"github.com/skeg-operator/skeg/test/harness"
)

// remembered is the usual way for a chart to keep a password that it generated.
var remembered = `{{ $old := lookup "v1" "Secret" .Release.Namespace "vault" }}` +
	object("Secret", "vault", `data: {key: "{{ if $old }}{{ $old.data.key }}{{ else }}{{ randAscii 20 | b64enc }}{{ end }}"}`)

// gateway renders the port of a Service that is not the release's.
var gateway = object("ConfigMap", "gateway",
	`data: {port: "{{ with lookup "v1" "Service" .Release.Namespace "upstream" }}{{ (first .spec.ports).port }}{{ else }}unknown{{ end }}"}`)

// inputScenarios: a release is upgraded when an input changes, and only then.
var inputScenarios = []scenario{
	{name: "a looked-up object appears, changes and goes", objects: objects(gateway), revision: 4, steps: steps(
		func(r *release) {
			r.Create(object("Service", "upstream", "spec: {ports: [{port: 81}]}"))
			r.want("cm/gateway", fields{"/data/port": "81"})
		},
		func(r *release) {
			r.Patch("svc/upstream", "{spec: {ports: [{port: 82}]}}")
			r.want("cm/gateway", fields{"/data/port": "82"})
		}),
		offline:   func(r *release) { r.Delete("svc/upstream") },
		restarted: func(r *release) { r.want("cm/gateway", fields{"/data/port": "unknown"}) }},
	{name: "a looked-up list grows", under: once, revision: 2,
		objects: objects(object("ConfigMap", "census", `data: {roles: "{{ range (lookup "`+rbac+`" "Role" .Release.Namespace "").items }}{{ .metadata.name }} {{ end }}"}`)),
		steps: steps(func(r *release) {
			r.Create(object("Role", "newcomer"))
			r.want("cm/census", fields{"/data/roles": "newcomer "})
		})},
	{name: "a lookup that renders the same regenerates nothing", under: once, objects: objects(gateway, token),
		given: func(r *release) { r.Create(object("Service", "upstream", "spec: {ports: [{port: 81}]}")) },
		steps: steps(func(r *release) {
			r.keep("secret/token", "/data")
			r.Patch("svc/upstream", "{spec: {sessionAffinity: ClientIP}}")
		})},
	{name: "an unrelated CRD regenerates no certificate", under: once,
		objects: objects(authority, object("ConfigMap", "features", `data: {meshed: "{{ .Capabilities.APIVersions.Has "mesh.test/v1" }}"}`)),
		steps: steps(func(r *release) {
			r.keep("secret/authority", "/data")
			r.Create(crdOfOwnGroup(r))
		})},
	{name: "a CRD that the chart asks about is a new input", under: once, revision: 2,
		objects: objects(object("ConfigMap", "features", `data: {relics: "{{ .Capabilities.APIVersions.Has (print .Release.Namespace ".test/v1") }}"}`)),
		steps: steps(func(r *release) {
			r.Expect("cm/features", fields{"/data/relics": "false"})
			r.Create(crdOfOwnGroup(r))
			r.want("cm/features", fields{"/data/relics": "true"})
		})},
	{name: "a generated password comes back the same, and stays through an upgrade", objects: objects(remembered, tuning), revision: 2, steps: steps(
		func(r *release) {
			r.keep("secret/vault", "/data/key")
			r.Delete("secret/vault")
		},
		func(r *release) {
			r.Patch("secret/vault", "{stringData: {key: tampered}}")
		},
		func(r *release) {
			r.pause()
			r.Delete("secret/vault")
			r.Patch(r.cr, "{metadata: {annotations: {skeg.dev/paused: null}}, spec: {region: west}}")
			r.want("cm/tuning", fields{"/data/region": "west"})
		})},
	{name: "the resource's labels and annotations are no input", under: once, objects: objects(token), steps: steps(func(r *release) {
		r.keep("secret/token", "/data")
		r.Patch(r.cr, "{metadata: {labels: {team: blue}, annotations: {skeg.dev/reconcile-now: again}}}")
	})},
	{name: "an upgrade drops the objects and keys that the chart no longer has", revision: 2,
		objects: objects(login, tuning, viewer),
		steps: steps(func(r *release) {
			r.Patch(r.cr, "{spec: {templates: {t1: null, t2: null, t0: "+harness.JSON(object("Secret", "login", "stringData: {user: archivist}"))+"}}}")
			r.want("secret/login", fields{"/data/#": 1})
			r.wantGone("cm/tuning")
			r.wantGone("clusterrole/" + r.Name)
		})},
	{name: "upgrades add and remove list items that share a key", revision: 4, noDrift: true,
		values: "ports: [" + streamPort + "], env: [" + firstEntry + "]",
		objects: objects(object("Service", "logs", "spec: {ports: {{ toJson .Values.ports }}}"),
			workload("DaemonSet", "agent", "", "containers: [{name: server, image: app, env: {{ toJson .Values.env }}}]")),
		steps: steps(
			upgradeLists(streamPort+", "+packetPort, firstEntry+", "+secondEntry),
			upgradeLists(packetPort, firstEntry),
			upgradeLists(streamPort+", "+packetPort, secondEntry+", "+firstEntry))},
	{name: "a revision made with the Helm CLI is upgraded back", under: once, objects: objects(tuning), revision: 3, steps: steps(func(r *release) {
		r.Helm("upgrade", r.name, writeStencil(r.t, "stencil"), "--reuse-values", "--set=region=by-hand")
		r.wantRevision(3)
		r.want("cm/tuning", fields{"/data/region": "nowhere"})
	})},
	{name: "the Helm CLI reads the release and its history", under: once, watchKeys: "maxHistory: 3", objects: objects(tuning), revision: 5, steps: steps(func(r *release) {
		for i, region := range []string{"north", "east", "south", "west"} {
			r.set("region: " + region)
			r.wantRevision(i + 2)
		}
		r.expectHistory("3 superseded, 4 superseded, 5 deployed")
		for command, want := range map[string]string{
			"list": `"revision":"5"`, "history main": `"revision":3`, "get values main": `"region":"west"`, "get metadata main": `"chart":"stencil"`,
		} {
			if got := r.Helm(append(strings.Fields(command), "--output=json")...); !strings.Contains(got, want) {
				r.t.Fatalf("helm %s lacks %s: %s", command, want, got)
			}
		}
	})},
}

const (
	streamPort  = "{name: stream, port: 514, targetPort: 514, protocol: TCP}"
	packetPort  = "{name: packets, port: 514, targetPort: 514, protocol: UDP}"
	firstEntry  = "{name: LEVEL, value: first}"
	secondEntry = "{name: LEVEL, value: second}"
)

func upgradeLists(ports, env string) step {
	return func(r *release) {
		r.set("ports: [" + ports + "], env: [" + env + "]")
		r.want("svc/logs", fields{"/spec/ports": harness.YAML("[" + ports + "]")})
		r.want("ds/agent", fields{server + "/env": harness.YAML("[" + env + "]")})
	}
}

func crdOfOwnGroup(r *release) string {
	return strings.ReplaceAll(harness.Kind{Name: "Fossil"}.CRD(), harness.Group, r.Name+".test")
}
