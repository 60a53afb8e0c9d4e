package e2e

import (
	"github.com/skeg-operator/skeg/test/harness"
)

const (
	regionArgument = server + "/args/1"

	regionFromSecret = "valuesFrom: [{kind: Secret, name: placement, key: region, targetPath: region}]"
	regionFromNamed  = "valuesFrom: [{kind: Secret, nameFrom: spec.source.name, key: region, targetPath: region}]"
	layeredValues    = `overrideValues: {layers.e: override}, valuesFrom: [{kind: ConfigMap, name: base, optional: true},
    {kind: Secret, name: site, key: site.yaml, optional: true}, {kind: ConfigMap, name: base, key: number, targetPath: deep.down.number, optional: true}]`
)

func placement(name, region string) string {
	return object("Secret", name, "stringData: {region: "+region+"}")
}

func placedIn(region string) step {
	return func(r *release) { r.Create(placement("placement", region)) }
}

// valuesScenarios: values that come from live Secrets and ConfigMaps.
var valuesScenarios = []scenario{
	{name: "a workload follows its Secret, whichever of the two changes", watchKeys: regionFromSecret, given: placedIn("far-north"), objects: objects(agent), revision: 3,
		steps: steps(
			func(r *release) {
				r.Expect("ds/agent", fields{regionArgument: "--region=far-north"})
				r.Patch("secret/placement", "{stringData: {region: far-south}}")
				r.want("ds/agent", fields{regionArgument: "--region=far-south"})
			},
			func(r *release) {
				r.Edit("ds/agent", serverPatch("args: [--listen=8000, --region=far-north]"))
				r.want("ds/agent", fields{regionArgument: "--region=far-south"})
				if copies := r.List("secret", "owner!=helm"); len(copies) != 1 {
					r.t.Fatalf("want only the source, got %d Secrets", len(copies))
				}
			}),
		offline:   func(r *release) { r.Patch("secret/placement", "{stringData: {region: far-west}}") },
		restarted: func(r *release) { r.want("ds/agent", fields{regionArgument: "--region=far-west"}) }},
	{name: "a change to a source's other keys is no new input", under: once, watchKeys: regionFromSecret, given: placedIn("far-north"), objects: objects(tuning, token),
		steps: steps(func(r *release) {
			r.Patch("secret/placement", "{metadata: {labels: {touched: today}}, stringData: {unused: key}}")
		})},
	{name: "a required source that is missing stops the install", under: once, watchKeys: regionFromSecret, objects: objects(tuning), notInstalled: true, steps: steps(
		func(r *release) {
			r.wantComplaint("placement")
			r.wantGone("cm/tuning")
		},
		func(r *release) {
			placedIn("far-north")(r)
			r.want("cm/tuning", fields{"/data/region": "far-north"})
			r.want(r.cr, healthy)
		})},
	{name: "a required source or key that goes changes nothing", under: once, watchKeys: regionFromSecret, given: placedIn("far-north"), objects: objects(tuning), steps: steps(
		func(r *release) {
			r.always("cm/tuning", fields{"/data/region": "far-north"})
			r.Patch("secret/placement", "{data: {region: null}}")
			r.wantComplaint("placement", "region")
		},
		func(r *release) {
			r.Delete("secret/placement")
			r.Patch("cm/tuning", "{data: {region: mine}}")
			r.want("cm/tuning", fields{"/data/region": "far-north"})
			r.wantComplaint("placement")
		},
		func(r *release) {
			placedIn("far-north")(r)
			r.want(r.cr, healthy)
		})},
	{name: "a resource can name only a labelled source", under: once, watchKeys: regionFromNamed, objects: objects(tuning), notInstalled: true, revision: 2,
		values: "source: {name: private}",
		given:  func(r *release) { r.Create(placement("private", "far-north")) },
		steps: steps(
			func(r *release) {
				r.wantComplaint("private", "skeg.dev/values-source")
				r.wantGone("cm/tuning")
			},
			func(r *release) {
				r.Patch("secret/private", `{metadata: {labels: {skeg.dev/values-source: "true"}}}`)
				r.want("cm/tuning", fields{"/data/region": "far-north"})
			},
			func(r *release) {
				r.Create(placement(`second, labels: {skeg.dev/values-source: "true"}`, "far-south"))
				r.set("source: {name: second}")
				r.want("cm/tuning", fields{"/data/region": "far-south"})
			})},
	{name: "a resource cannot name a source in another namespace", under: once, watchKeys: regionFromNamed, objects: objects(tuning), notInstalled: true,
		revision: anyRevision, failing: true, values: "source: {name: ../default/secrets/other}",
		steps: steps(func(r *release) {
			r.wantComplaint("spec.source.name")
			r.wantGone("cm/tuning")
		})},
	{name: "values are layered in the stated order", under: once, watchKeys: layeredValues,
		values: "layers: {d: spec, e: spec}",
		given: func(r *release) {
			r.Create(object("ConfigMap", "base", `data: {number: "007", values.yaml: "{version: base, layers: {b: base, c: base, d: base, e: base}}"}`))
			r.Create(object("Secret", "site", `stringData: {site.yaml: "layers: {c: site, d: site, e: site}"}`))
		},
		objects: objects(object("ConfigMap", "seen", `data: {layers: {{ toJson .Values.layers | quote }}, number: {{ toJson .Values.deep.down.number | quote }},
			others: "{{ .Values.version }} {{ .Values.region }}"}`)),
		steps: steps(func(r *release) {
			r.want("cm/seen", fields{"/data/layers": `{"b":"base","c":"site","d":"spec","e":"override"}`, "/data/number": `"007"`, "/data/others": "base nowhere"})
		})},
	{name: "an optional source adds and removes its arguments", under: once, watchKeys: layeredValues, revision: 3,
		objects: objects(workload("DaemonSet", "agent", "", `containers: [{name: server, image: app, args: [serve{{ with .Values.issuer }}, --issuer={{ . }}{{ end }}]}]`)),
		steps: steps(
			func(r *release) {
				r.Expect("ds/agent", fields{server + "/args": []string{"serve"}})
				r.Create(object("Secret", "site", `stringData: {site.yaml: "issuer: sign-on"}`))
				r.want("ds/agent", fields{server + "/args": []string{"serve", "--issuer=sign-on"}})
			},
			func(r *release) {
				r.Patch("secret/site", `{stringData: {site.yaml: "issuer: [unclosed"}}`)
				r.wantComplaint("site")
				r.want("ds/agent", fields{server + "/args/#": 2})
			},
			func(r *release) {
				r.Delete("secret/site")
				r.want("ds/agent", fields{server + "/args": []string{"serve"}})
				r.want(r.cr, healthy)
			})},
	{name: "a value for a target path stays text", under: once, watchKeys: regionFromSecret,
		given:   placedIn(harness.JSON(awkwardText)),
		objects: objects(object("Secret", "copy", `data: {text: "{{ b64enc .Values.region }}"}`)),
		steps:   steps(func(r *release) { r.want("secret/copy", fields{"/data/text": []byte(awkwardText)}) })},
}

const awkwardText = "a,b=c {d} [0] \\ \"e\": {{ f }} $HOME\n- null\n"
