package e2e

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/skeg-operator/skeg/test/controlplane"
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
			operator.ExpectMetric(t, 1, harness.Reconciles)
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

// TestReleasesGoToThisVersionAndBack uses no key that v0.1.0 does not know. Each version finds a
// release for each strategy that the other has written, and must neither write to its objects nor make a revision.
func TestReleasesGoToThisVersionAndBack(t *testing.T) {
	// No other test is running yet, so the first builds on a machine starve none.
	programs := map[string]string{"v0.1.0": harness.Released(t, "v0.1.0"), "v0.2.0": harness.Released(t, "v0.2.0")}
	t.Parallel()
	for version, dir := range programs {
		t.Run(version, func(t *testing.T) {
			t.Parallel()
			goForthAndBack(t, filepath.Join(dir, "skeg"))
		})
	}
}

func goForthAndBack(t *testing.T, old string) {
	current := filepath.Join(harness.Bin(t), "skeg")
	watches := watchPerStrategy(t, "overrideValues: {size: '3'}", regionFromSecret)
	operator := cluster.NewOperator(t, harness.OperatorOptions{
		Program: old, Watches: watchesFile(watches...), User: cluster.User(t, scaffoldedRole(watches...)...), Args: []string{quickTimer},
	})
	operator.RunIn(t, cluster.Namespace(t).Name)
	operator.Start(t)
	var releases []*release
	for _, w := range watches {
		r := w.release(t)
		placedIn("far-north")(r)
		r.create("version: v1", api, gateway, remembered, token)
		releases = append(releases, r)
	}
	for i, next := range []string{current, old, current} {
		revision := i + 1
		for _, r := range releases {
			r.set(fmt.Sprint("version: v", revision))
		}
		for _, r := range releases {
			r.expectUntroubledAt(revision)
			r.keep("secret/vault", uid, "/data")
		}
		operator.AwaitReconciles(t, len(releases))
		operator.Stop(t)
		mark := len(operator.Requests(t))
		operator.Program = next
		operator.Start(t)
		operator.ExpectMetric(t, float64(4*len(releases)), "skeg_drift_checks_total")
		operator.AwaitReconciles(t, 2*len(releases))
		for _, r := range releases {
			r.expectUntroubledAt(revision)
			r.verify()
			// This version seals a record of the other's where it stands.
			r.expectNoObjectWrite(filter(operator.Requests(t)[mark:], func(q controlplane.Request) bool {
				return next == old || q.Name != fmt.Sprint("sh.helm.release.v1.main.v", revision)
			}))
			r.Patch("cm/gateway", "{data: {port: scribbled}}")
		}
		for _, r := range releases {
			r.Expect("cm/gateway", fields{"/data/port": harness.Matcher{Description: "the chart's", Accepts: func(port any) bool { return port != "scribbled" }}})
		}
	}
	for _, r := range releases {
		r.Delete(r.cr)
		r.ExpectGone("deploy/api")
		r.expectHistory("")
	}
}

// expectUntroubledAt waits for a release that has had one rollout for each revision.
func (r *release) expectUntroubledAt(revision int) {
	r.t.Helper()
	r.Expect("deploy/api", fields{server + "/image": fmt.Sprint("app:v", revision), rollouts: fmt.Sprint(revision), regionArgument: "--region=far-north"})
	r.expectHistory(fmt.Sprint(revision, " deployed"))
	r.Expect(r.cr, fields{"/status/deployedRelease/revision": revision})
	r.Expect(r.cr, healthy)
	r.ExpectCondition(r.cr, "Drifted", "False", "InSync")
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
