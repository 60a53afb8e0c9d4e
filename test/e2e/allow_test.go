package e2e

import (
	"time"

	"github.com/skeg-operator/skeg/test/harness"
)

func allowing(then, rules string) []string {
	return []string{rule(`kind: "*"`, "strategy: allow, options: {then: "+then+", rules: ["+rules+"]}")}
}

const (
	cpu        = server + "/resources/requests/cpu"
	moreCPU    = `{path: "` + pod + `/containers/*/resources/requests/cpu", when: "quantity(live).isGreaterThan(quantity(desired))", reason: more is fine}`
	whileNoted = `{path: /data, when: "'until' in annotations", until: "timestamp(annotations['until'])"}`
)

var allowScenarios = []scenario{
	{name: "a tolerated change survives repairs, and upgrades that leave it alone", under: once, objects: objects(api), revision: 3,
		rules: allowing("dry-run-hash", moreCPU), steps: steps(func(r *release) {
			r.Edit("deploy/api", serverPatch("resources: {requests: {cpu: 900m}}, workingDir: /tmp"))
			r.want("deploy/api", fields{cpu: "900m", server + "/workingDir": nil})
			r.want(r.cr, fields{"/status/tolerated": harness.YAML("[{apiVersion: apps/v1, kind: Deployment, namespace: " + r.Name + ", name: api, paths: ['" + cpu + "'], reason: more is fine}]")})
			r.wantDrifted("False", "InSync")
			r.ExpectEvent("DriftTolerated", "more is fine")
		}, func(r *release) {
			r.set("version: v2")
			r.want("deploy/api", fields{cpu: "900m", server + "/image": "app:v2"})
		}),
		offline:   func(r *release) { r.set("version: v3") },
		restarted: func(r *release) { r.want("deploy/api", fields{cpu: "900m", server + "/image": "app:v3"}) }},
	{name: "a change that is no longer allowed goes", under: once, objects: objects(api), rules: allowing("spec-hash", moreCPU), steps: steps(func(r *release) {
		r.Edit("deploy/api", serverPatch("resources: {requests: {cpu: 900m}}"))
		r.Patch("deploy/api", "{spec: {replicas: 2}}")
		r.want(r.cr, fields{"/status/tolerated/#": 1})
	}, func(r *release) {
		r.Edit("deploy/api", serverPatch("resources: {requests: {cpu: 100m}}"))
		// What the successor leaves is left too.
		r.want("deploy/api", fields{cpu: "250m", "/spec/replicas": 2})
		r.want(r.cr, fields{"/status/tolerated": nil})
	})},
	{name: "an upgrade that changes a tolerated field has its way", under: once, objects: objects(api), revision: 2,
		rules: allowing("semantic", `{path: "`+pod+`/containers/*/image", when: "managers == ['updater']"}`), steps: steps(func(r *release) {
			r.As("person").Edit("deploy/api", serverPatch("image: app:mine"))
			r.ExpectEvent("DriftCorrected", "person")
			r.As("updater").Edit("deploy/api", serverPatch("image: app:v1.1"))
			r.want(r.cr, fields{"/status/tolerated/#": 1})
			r.want("deploy/api", fields{server + "/image": "app:v1.1"})
		}, func(r *release) {
			r.set("version: v2")
			r.want("deploy/api", fields{server + "/image": "app:v2"})
		})},
	{name: "an allowance expires with no other change", under: once, objects: objects(tuning), rules: allowing("dry-run-hash", whileNoted), steps: steps(func(r *release) {
		r.Patch("cm/tuning", "{metadata: {annotations: {until: '"+time.Now().Add(time.Hour).Format(time.RFC3339)+"'}}, data: {cache: large, added: yes please}}")
		r.Expect(r.cr, fields{"/status/tolerated/0/paths/0": "/data"})
		r.Patch("cm/tuning", "{metadata: {annotations: {until: '"+time.Now().Add(3*time.Second).Format(time.RFC3339)+"'}}}")
		r.want("cm/tuning", fields{"/data/cache": "small", "/data/added": nil})
	})},
	{name: "an allowance follows the resource's labels", under: once, objects: objects(tuning),
		rules: allowing("semantic", `{path: /data/cache, when: "'lab' in resource.labels"}`), steps: steps(func(r *release) {
			r.Patch(r.cr, "{metadata: {labels: {lab: open}}}")
		}, func(r *release) {
			r.Patch("cm/tuning", "{data: {cache: large}}")
			r.want(r.cr, fields{"/status/tolerated/#": 1})
		}, func(r *release) {
			r.Patch(r.cr, "{metadata: {labels: {lab: null}}}")
			r.want("cm/tuning", fields{"/data/cache": "small"})
		})},
	{name: "an error in a rule allows nothing, and is reported", under: once, objects: objects(tuning),
		rules: allowing("semantic", `{path: /data/cache, when: "quantity(live).isGreaterThan(quantity(desired))"}`), steps: steps(func(r *release) {
			r.Patch("cm/tuning", "{data: {cache: large}}")
			r.want("cm/tuning", fields{"/data/cache": "small"})
			r.ExpectEvent("StrategyWarning", "rule 1 allows nothing at /data/cache")
		})},
}
