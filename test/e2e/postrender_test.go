package e2e

import "github.com/skeg-operator/skeg/test/harness"

var shapingScenarios = []scenario{
	{name: "fixed values keep their types, and lose only to overrides", under: once, values: "debug: true, region: east, size: 7",
		watchKeys: "fixedValues: {debug: false, region: west, size: 2}, overrideValues: {region: north}",
		objects:   objects(object("ConfigMap", "page", `data: {text: "{{ if .Values.debug }}loud{{ end }}{{ .Values.region }} {{ kindOf .Values.size }} {{ .Values.size }}"}`)),
		steps:     steps(func(r *release) { r.want("cm/page", fields{"/data/text": "north int64 2"}) })},
	{name: "patches are enforced like the chart", objects: objects(api, tuning, note("dropped"), object("ConfigMap", "hooked, annotations: {helm.sh/hook: post-install}")),
		watchKeys: `patches: [{match: {kind: Deployment}, patch: ` + serverPatch("env: [{name: SITE, value: north}]") + `},
			{match: {name: tuning}, patch: [{op: remove, path: /data/cache}]}, {match: {name: dropped}, patch: {$patch: delete}},
			{match: {name: hooked}, patch: {data: {patched: "yes"}}}]`,
		steps: steps(func(r *release) {
			r.want("cm/tuning", fields{"/data/cache": nil, "/data/threads": "4"})
			r.want("cm/hooked", fields{"/data/patched": "yes"})
			r.wantGone("cm/dropped")
			r.Edit("deploy/api", serverPatch("env: [{name: SITE, value: south}]"))
			r.want("deploy/api", fields{server + "/env/[name=SITE]/value": "north", server + "/env/#": 3})
		})},
	{name: "health rules and outputs follow an object's status", under: once, objects: objects(door, login, object("ConfigMap", "echo", `data: {text: "the {{ .Values.password }}"}`)),
		watchKeys: `health: [{match: {kind: Service}, healthy: "object.status.loadBalancer.ingress.size() > 0", failed: "'broken' in object.metadata.labels"}],
			outputs: {address: {match: {kind: Service}, value: "object.status.loadBalancer.ingress[0].ip"}, port: {match: {kind: Service}, value: "object.spec.ports[0].port"},
			password: {match: {kind: Secret}, value: object.data.password}, echo: {match: {name: echo}, value: object.data.text}}`,
		steps: steps(func(r *release) {
			r.want(r.cr, fields{"/status/outputs": harness.YAML("{port: 8000, echo: the ***}")})
			r.ExpectCondition(r.cr, "Ready", "False", "Unhealthy", "does not hold")
			r.Patch("service/door", "{spec: {type: LoadBalancer}}")
		}, func(r *release) {
			r.Patch("service/door", "{status: {loadBalancer: {ingress: [{ip: 127.0.0.9}]}}}", "status")
			r.ExpectCondition(r.cr, "Ready", "True", "")
			r.Patch("service/door", "{status: {loadBalancer: {ingress: [{ip: 127.0.0.10}]}}}", "status")
			r.want(r.cr, fields{"/status/outputs/address": "127.0.0.10"})
		}, func(r *release) {
			r.Patch("service/door", "{metadata: {labels: {broken: very}}}")
			r.want(r.cr, harness.Condition("Ready", "False", "Unhealthy", "is failed"))
		})},
}
