package e2e

import (
	"github.com/skeg-operator/skeg/test/harness"
)

// note is a ConfigMap that holds text: original. More metadata may follow its name.
func note(name string) string { return object("ConfigMap", name, "data: {text: original}") }

// scribble changes a note's text and adds a key, which tells the modes and the strategies apart.
func (r *release) scribble(names ...string) {
	r.t.Helper()
	for _, name := range names {
		r.Patch("cm/"+name, "{data: {text: scribbled, margin: scribbled}}")
	}
}

// What becomes of a scribbled note.
var (
	leftAlone  = fields{"/data": harness.YAML("{text: scribbled, margin: scribbled}")}
	bySemantic = fields{"/data": harness.YAML("{text: original, margin: scribbled}"), hashRecord: nil}
	bySpecHash = fields{"/data": harness.YAML("{text: original}"), hashRecord: harness.Present}
	byDryRun   = fields{"/data": harness.YAML("{text: original}"), hashRecord: nil}
	repaired   = fields{"/data/text": "original"}
)

func scribbleAll(outcomes map[string]fields) []step {
	return steps(func(r *release) {
		for name, outcome := range outcomes {
			r.scribble(name)
			r.want("cm/"+name, outcome)
		}
	})
}

// policyScenarios: how watches.yaml, the chart and the resource choose a strategy and a mode.
var policyScenarios = []scenario{
	{name: "rules match by group, kind, name, namespace and labels", under: once,
		objects: objects(note("plain"), note("db-primary"), note("tagged, labels: {tier: gold}"), note("untagged, labels: {tier: tin}")),
		rules: []string{
			rule(`group: "", kind: ConfigMap, name: "db-*"`, "strategy: spec-hash"),
			rule("selector: {matchExpressions: [{key: tier, operator: In, values: [gold]}]}", "strategy: dry-run-hash"),
			rule("group: apps", "mode: disabled"), rule("kind: Secret", "mode: disabled"),
			`{match: {namespace: "$NS-*"}, mode: disabled}`,
		},
		steps: scribbleAll(map[string]fields{"plain": bySemantic, "db-primary": bySpecHash, "tagged": byDryRun, "untagged": bySemantic})},
	{name: "the chart beats the default, and a later rule beats both", under: once,
		objects: objects(note("chart, annotations: {skeg.dev/strategy: spec-hash}"),
			note("rule-a, annotations: {skeg.dev/strategy: spec-hash}"), note("rule-b, annotations: {skeg.dev/strategy: dry-run-hash}")),
		rules: []string{rule(`name: "rule-*"`, "strategy: dry-run-hash"), rule("name: rule-b", "strategy: semantic")},
		steps: scribbleAll(map[string]fields{"chart": bySpecHash, "rule-a": byDryRun, "rule-b": bySemantic})},
	{name: "annotations put on a live object set no policy", objects: objects(note("page")), steps: steps(func(r *release) {
		r.Patch("cm/page", "{metadata: {annotations: {skeg.dev/ignore: /data, skeg.dev/mode: warn, skeg.dev/strategy: absent}}}")
		r.scribble("page")
		r.want("cm/page", repaired)
	})},
	{name: "a strategy that does not exist holds up no other object", under: once, failing: true,
		objects: objects(note("odd, annotations: {skeg.dev/strategy: absent}"), note("page")),
		steps: steps(func(r *release) {
			r.scribble("odd", "page")
			r.want("cm/page", repaired)
			r.want("cm/odd", leftAlone)
			r.wantDrifted("Unknown", "", "absent")
		})},
	{name: "warn reports and writes nothing", objects: objects(api, note("page")), rules: []string{rule("", "mode: warn")}, steps: steps(
		func(r *release) {
			mark := len(r.operator.Requests(r.t))
			r.As("night-shift").Edit("deploy/api", serverPatch("image: intruder"))
			r.Delete("cm/page")
			r.wantDrifted("True", "DriftDetected")
			r.want(r.cr, fields{"/status/drift/#": 2, "/status/drift/[name=api]": harness.YAML(
				`{apiVersion: apps/v1, kind: Deployment, namespace: ` + r.Name + `, name: api, strategy: ` + r.strategy + `,
				paths: ["` + server + `/image"], managers: [night-shift]}`)})
			r.ExpectEvent("DriftDetected", "api", "image", "night-shift")
			r.want("deploy/api", fields{server + "/image": "intruder", hashRecord: nil})
			r.wantGone("cm/page")
			r.expectNoObjectWrite(r.operator.Requests(r.t)[mark:])
		},
		func(r *release) {
			r.Edit("deploy/api", serverPatch(`image: "app:v1"`))
			r.want(r.cr, fields{"/status/drift/#": 1, "/status/drift/0/name": "page"})
			r.wantGone("cm/page")
		})},
	{name: "disabled leaves an object unchecked", objects: objects(note("free"), note("page")), rules: []string{rule("name: free", "mode: disabled")},
		steps: append(scribbleAll(map[string]fields{"free": leftAlone, "page": repaired}), func(r *release) {
			r.Delete("cm/free")
			r.wantGone("cm/free")
			r.wantDrifted("False", "InSync")
		})},
	{name: "there is no Drifted condition where nothing is checked", under: once, objects: objects(note("free, annotations: {skeg.dev/mode: disabled}")),
		steps: steps(func(r *release) {
			r.scribble("free")
			r.want("cm/free", leftAlone)
			r.want(r.cr, fields{"/status/conditions/[type=Drifted]": nil})
		})},
	{name: "the chart can lower the mode and not raise it", under: once,
		objects: objects(note("lowered, annotations: {skeg.dev/mode: warn}"), note("raised, annotations: {skeg.dev/mode: correct}")),
		rules:   []string{rule("name: raised", "mode: warn")},
		steps: append(scribbleAll(map[string]fields{"lowered": leftAlone, "raised": leftAlone}), func(r *release) {
			r.want(r.cr, fields{"/status/drift/#": 2})
		})},
	{name: "the resource can lower the mode and not raise it", objects: objects(note("page"), note("watched")), rules: []string{rule("name: watched", "mode: warn")},
		steps: steps(
			func(r *release) { r.annotate("skeg.dev/mode: warn") },
			func(r *release) {
				r.scribble("page", "watched")
				r.want(r.cr, fields{"/status/drift/#": 2})
				r.want("cm/page", leftAlone)
			},
			func(r *release) {
				r.annotate("skeg.dev/mode: correct")
				r.want("cm/page", repaired)
				r.want("cm/watched", leftAlone)
			})},
	{name: "pausing stops repairs and upgrades until it is lifted", objects: objects(note("page"), tuning), revision: 2, steps: steps(
		func(r *release) {
			r.pause()
			r.scribble("page")
			r.set("region: west")
			r.want("cm/page", leftAlone)
			r.want("cm/tuning", fields{"/data/region": "nowhere"})
		},
		func(r *release) {
			r.resume()
			r.want("cm/page", repaired)
			r.want("cm/tuning", fields{"/data/region": "west"})
			r.want(r.cr, fields{"/status/conditions/[type=Paused]/status": harness.Matcher{
				Description: "not True", Accepts: func(status any) bool { return status != "True" }}})
		})},
	{name: "a pause outlasts a restart", under: once, objects: objects(note("page")), steps: steps(func(r *release) {
		r.pause()
		r.scribble("page")
		r.want("cm/page", leftAlone)
	})},
	{name: "spec-hash can enforce replicas", under: []string{"spec-hash"}, objects: objects(queue),
		rules: []string{rule("kind: StatefulSet", "strategy: spec-hash, options: {replicas: enforce}")},
		steps: steps(func(r *release) {
			r.scale("sts/queue", 3)
			r.want("sts/queue", fields{"/spec/replicas": 1})
		})},
	{name: "the hash stays at the top, and does not follow scaling", under: []string{"spec-hash"}, objects: objects(api), noDrift: true,
		steps: steps(func(r *release) {
			r.keep("deploy/api", hashRecord)
			r.scale("deploy/api", 0)
			r.want("deploy/api", fields{rollouts: "1", "/spec/selector": harness.YAML("{matchLabels: {run: api}}"),
				"/spec/template/metadata/labels/#": 2, "/spec/template/metadata/annotations": nil})
		})},
	{name: "a record of an unknown format is renewed without a rollout", under: []string{"spec-hash"}, objects: objects(api), noDrift: true,
		steps: steps(func(r *release) {
			record := harness.Field(r.Expect("deploy/api", fields{hashRecord: harness.Present}), hashRecord)
			r.Patch("deploy/api", `{metadata: {annotations: {skeg.dev/spec-hash: "v99:from:the:future"}}}`)
			r.want("deploy/api", fields{hashRecord: record, rollouts: "1"})
		})},
	{name: "a removed or borrowed record hides no edit", under: []string{"spec-hash"},
		objects: objects(note("stripped"), note("forged"), object("ConfigMap", "model", "data: {text: original, margin: printed}")),
		steps: steps(func(r *release) {
			borrowed := harness.Field(r.Expect("cm/model", fields{hashRecord: harness.Present}), hashRecord)
			r.Patch("cm/stripped", "{metadata: {annotations: {skeg.dev/spec-hash: null}}, data: {margin: printed}}")
			r.Patch("cm/forged", "{metadata: {annotations: {skeg.dev/spec-hash: "+harness.JSON(borrowed)+"}}, data: {margin: printed}}")
			r.want("cm/stripped", bySpecHash)
			r.want("cm/forged", bySpecHash)
		})},
}
