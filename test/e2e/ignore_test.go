package e2e

import (
	"github.com/skeg-operator/skeg/test/harness"
)

const cpuRequest = server + "/resources/requests/cpu"

// ignoreScenarios: fields that watches.yaml or the chart hands to others.
var ignoreScenarios = []scenario{
	{name: "an ignored path survives a repair, an upgrade and a rollback", objects: objects(agent, door), revision: anyRevision,
		rules: []string{rule("kind: DaemonSet", `ignore: [{path: "`+server+`/resources"}]`)},
		steps: append(
			repairThenUpgrade("ds/agent", func(r *release) {
				r.Edit("ds/agent", serverPatch("resources: {requests: {cpu: 3}, limits: {memory: 1Gi}}"))
				r.always("ds/agent", fields{cpuRequest: "3", server + "/resources/limits/memory": "1Gi"})
			}),
			func(r *release) {
				r.set("version: v3, port: 70000")
				r.ExpectCondition(r.cr, "ReleaseFailed", "True", "UpgradeError")
				r.Expect("ds/agent", fields{server + "/image": "app:v2", cpuRequest: "3"})
				r.set("version: v4, port: 8000")
				r.want("ds/agent", fields{server + "/image": "app:v4"})
				r.want(r.cr, healthy)
			})},
	{name: "ignored list items and labels survive a repair and an upgrade", revision: 2,
		objects: objects(workload("DaemonSet", "agent, labels: {channel: stable}", "", serverContainer)),
		rules: []string{rule("", `ignore: [{path: "`+pod+`/containers/[name=debugger]"}, {path: "`+pod+`/containers/*/env/[name=COLOUR]"},
      {path: "`+server+`/args/0"}, {path: /metadata/labels/channel}]`)},
		steps: repairThenUpgrade("ds/agent", func(r *release) {
			r.Edit("ds/agent", `{metadata: {labels: {channel: canary}}, spec: {template: {spec: {containers: [{name: debugger, image: shell},
				{name: server, env: [{name: COLOUR, value: pink}], args: [--listen=9000, --region=nowhere]}]}}}}`)
			r.always("ds/agent", fields{pod + "/containers/[name=debugger]/image": "shell", server + "/env/[name=COLOUR]/value": "pink",
				server + "/args/0": "--listen=9000", "/metadata/labels/channel": "canary"})
		})},
	{name: "ignored and scaled fields survive a forced upgrade", under: []string{"spec-hash"}, objects: objects(queue), revision: 2,
		rules: []string{rule("", `ignore: [{path: "`+server+`/resources"}]`)},
		steps: repairThenUpgrade("sts/queue", func(r *release) {
			r.annotate(stockPrefix + `upgrade-force: "true"`)
			r.scale("sts/queue", 0)
			r.Edit("sts/queue", serverPatch("resources: {requests: {cpu: 3}}"))
			r.always("sts/queue", fields{cpuRequest: "3", "/spec/replicas": 0})
		})},
	{name: "an upgrade that changes an ignored field sets it", objects: objects(tuning), revision: 2,
		rules: []string{rule("", "ignore: [{path: /data/*}]")},
		steps: steps(
			func(r *release) {
				r.Patch("cm/tuning", "{data: {region: mine, cache: mine, threads: null}}")
				r.want("cm/tuning", fields{"/data": harness.YAML("{region: mine, cache: mine}")})
			},
			func(r *release) {
				r.set("region: west")
				r.want("cm/tuning", fields{"/data": harness.YAML("{region: west, cache: mine}")})
			})},
	{name: "the chart's and the rules' ignored paths add up",
		objects: objects(object("ConfigMap", `page, annotations: {skeg.dev/ignore: "/data/a\n/data/b.txt\n"}`, "data: {a: old, b.txt: old, c: old, d: old, e: old}")),
		rules:   []string{rule("", "ignore: [{path: /data/c}]"), rule("kind: ConfigMap", "ignore: [{path: /data/d}]")},
		steps: steps(func(r *release) {
			r.Patch("cm/page", "{data: {a: new, b.txt: new, c: new, d: new, e: new}}")
			r.want("cm/page", fields{"/data": harness.YAML("{a: new, b.txt: new, c: new, d: new, e: old}")})
		})},
	{name: "an ignored manager's fields survive a repair and an upgrade", objects: objects(agent), revision: 2,
		rules: []string{rule("", "ignore: [{manager: right-sizer}]")},
		steps: repairThenUpgrade("ds/agent", func(r *release) {
			r.As("right-sizer").Edit("ds/agent", serverPatch("resources: {requests: {cpu: 2}}, env: [{name: GOMAXPROCS, value: two}]"))
			r.always("ds/agent", fields{cpuRequest: "2", server + "/env/[name=GOMAXPROCS]/value": "two"})
		})},
	{name: "with a path and a manager, both must hold", objects: objects(tuning),
		rules: []string{rule("", "ignore: [{manager: tuner, path: /data/cache}, {manager: tuner, path: /data/region}]")},
		steps: steps(func(r *release) {
			r.As("tuner").Patch("cm/tuning", "{data: {cache: tuned, threads: tuned}}")
			r.Patch("cm/tuning", "{data: {region: mine}}")
			r.want("cm/tuning", fields{"/data": harness.YAML(`{cache: tuned, threads: "4", region: nowhere}`)})
		})},
	{name: "an ignored key of a Secret survives an upgrade", objects: objects(login), revision: 2,
		rules: []string{rule("", "ignore: [{path: /data/user}]")},
		steps: steps(func(r *release) {
			r.Patch("secret/login", "{stringData: {user: rotated}}")
			r.set("password: another-one")
			r.want("secret/login", fields{"/data/user": []byte("rotated"), "/data/password": []byte("another-one")})
		})},
}
