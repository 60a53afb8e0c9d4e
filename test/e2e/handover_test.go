package e2e

import (
	"path/filepath"
	"testing"

	"github.com/skeg-operator/skeg/test/harness"
)

// TestAReleaseIsHandedOver changes the operator's image under a running release, with the role that
// operator-sdk scaffolds. The stock operator is slow, so one release stands for all three strategies.
func TestAReleaseIsHandedOver(t *testing.T) {
	t.Parallel()
	stock, skeg := harness.Tool(t, "helm-operator"), filepath.Join(harness.Bin(t), "skeg")
	for name, programs := range map[string][2]string{"from the stock operator to Skeg": {stock, skeg}, "from Skeg to the stock operator": {skeg, stock}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			// The stock operator passes over the drift key.
			w := newWatch(t, "overrideValues: {region: overridden}", "dryRunOption: server",
				"drift: {rules: [{match: {kind: Deployment}, strategy: spec-hash}, {match: {kind: ConfigMap}, strategy: dry-run-hash}]}")
			r := w.release(t)
			operator := cluster.StartOperator(t, harness.OperatorOptions{
				Program: programs[0], Watches: w.String(), User: cluster.User(t, scaffoldedRole(w)...),
				// The stock operator does not watch an object whose template leaves the namespace out.
				Args: []string{"--reconcile-period=5s"}, Env: []string{"WATCH_NAMESPACE=" + r.Name},
			})
			r.Create(object("Service", "upstream", "spec: {ports: [{port: 81}]}"))
			// Helm's versions differ in how they merge a null.
			r.install("password: null, unset: null, nested: {unset: null, size: 2}", api, gateway, remembered)
			r.keep("secret/vault", uid, "/data")
			r.keep("deploy/api", uid, "/spec/selector")
			r.want("deploy/api", fields{rollouts: "1", regionArgument: "--region=overridden"})

			operator.AwaitIdle(t)
			operator.Stop(t)
			operator.Program = programs[1]
			operator.Start(t)
			operator.ExpectMetric(t, 1, harness.Passes)
			operator.AwaitIdle(t)
			r.verify()
			r.expectHistory("1 deployed")
			r.Expect(r.cr, healthy)
			r.expectNoDriftEvent()
			clear(r.wanted)

			r.Patch("cm/gateway", "{data: {port: scribbled}}")
			r.Expect("cm/gateway", fields{"/data/port": "81"})
			r.set("version: v2")
			r.Expect("deploy/api", fields{server + "/image": "app:v2"})
			r.expectHistory("2 deployed")
			r.verify()
			r.Delete(r.cr)
			r.ExpectGone(r.cr)
			r.ExpectGone("deploy/api")
			r.expectHistory("")
		})
	}
}

// A release with no record of its inputs is what the stock operator leaves.
var adoptionScenarios = []scenario{
	{name: "Helm's annotations, which the stock operator can erase, come back unreported", objects: objects(tuning), noDrift: true,
		offline: func(r *release) { r.Patch("cm/tuning", "{metadata: {annotations: null}}") },
		restarted: func(r *release) {
			r.want("cm/tuning", fields{"/metadata/annotations/meta.helm.sh~1release-name": r.name})
		}},
	{name: "the lookups of a release that Skeg did not render are followed", under: once, objects: objects(gateway, token), revision: 2,
		offline: func(r *release) {
			r.Patch("secret/sh.helm.release.v1.main.v1", "{metadata: {annotations: null}}")
		},
		restarted: func(r *release) {
			r.Expect("secret/sh.helm.release.v1.main.v1", fields{"/metadata/annotations": harness.Present})
			r.Create(object("Service", "upstream", "spec: {ports: [{port: 82}]}"))
			r.want("cm/gateway", fields{"/data/port": "82"})
		}},
}
