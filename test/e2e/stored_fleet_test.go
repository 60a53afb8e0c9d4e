package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/skeg-operator/skeg/test/controlplane"
	"github.com/skeg-operator/skeg/test/harness"
)

const storedFleets = "testdata/stored/fleet/"

// estateKeys are part of what is stored, and so are never edited. No health gate runs out within a century. The chart 3.0.0
// is never healthy, and has failed once its ConfigMap says so.
var estateKeys = []string{
	"overrideValues: {region: north}", "fixedValues: {size: 7}", "patches: [{match: {kind: Deployment}, patch: {spec: {minReadySeconds: 9}}}]",
	"drift: {rules: [{match: {kind: Deployment}, strategy: spec-hash}, {match: {kind: ConfigMap}, strategy: dry-run-hash}]}",
	"upgrade: {healthTimeout: 876000h, onUnhealthy: rollback}", "rollout: {first: {tier: canary}, maxConcurrent: 2}",
	`health: [{match: {kind: ConfigMap}, healthy: "object.data.version != '3.0.0'", failed: "object.data.version == '3.0.0' && 'failed' in object.metadata.labels"}]`,
}

// An estate is a fleet whose rollout of the chart 3.0.0 has halted, with a release in each state that stores something.
type estate struct {
	*harness.Namespace
	watch    watch
	operator *harness.Operator
	// The first runs 1.0.0 and the next two 2.0.0. The last has failed to install twice, and is paused.
	pinned, waiting, rolledBack, atGate, unfinished *release
}

func newEstate(t *testing.T, version string) *estate {
	e := &estate{Namespace: storedNamespace(t, "fleet-"+version), watch: watch{kind: "Estate", chart: "chart", keys: estateKeys}}
	if version != "v0.2.0" {
		// The hook that fails is in that namespace.
		e.watch.keys = append(slices.Clip(estateKeys), "allowNamespaces: [nowhere]")
	}
	e.operator = operatorWithin(t, e.Namespace, e.watch)
	// Attempts count only under the same settings, so none may depend on the machine: not the chart's path, nor the memory.
	e.operator.Dir, e.operator.Args = storedFleets, append(e.operator.Args, "--render-memory=256Mi")
	named := func(name string) *release { return e.watch.releaseIn(t, e.Namespace, name) }
	e.pinned, e.waiting, e.rolledBack, e.atGate, e.unfinished = named("pinned"), named("waiting"), named("rolled-back"), named("on-trial"), named("unfinished")
	return e
}

// TestAFleetThatAnEarlierReleaseStoredIsOpened is [TestWhatEarlierReleasesStoredIsOpened] for all that came with
// v0.2.0: seals, kept recipes, rollout slots, health gates and attempts. The charts 1.0.0 and 2.0.0 exist only as kept recipes.
func TestAFleetThatAnEarlierReleaseStoredIsOpened(t *testing.T) {
	t.Parallel()
	cluster.DefineKind(t, harness.Kind{Name: "Estate"})
	if *capture != "" {
		captureEstate(t, *capture)
		return
	}
	eachStoredFile(t, storedFleets, func(t *testing.T, version, file string) {
		e := newEstate(t, version)
		restore(t, e.Namespace, file)
		deployed := []*release{e.pinned, e.waiting, e.rolledBack, e.atGate}
		for _, r := range deployed {
			r.keep(r.cr, "/status/deployedRelease", "/status/conditions/[type=Deployed]", "/status/conditions/[type=UpToDate]/reason")
			r.Expect("deploy/"+r.name, fields{"/status/observedGeneration": 1})
		}
		e.rolledBack.keep(e.rolledBack.cr, "/status/attempts", "/status/rollout", "/status/conditions/[type=Stalled]/reason")
		e.atGate.keep(e.atGate.cr, "/status/rollout")

		e.operator.Start(t)
		e.operator.ExpectMetric(t, 1, "skeg_rollout_halted")
		e.operator.ExpectMetric(t, float64(4*len(deployed)), "skeg_drift_checks_total", "result=in_sync")
		e.operator.AwaitReconciles(t, 10)
		for _, r := range deployed {
			r.verify()
		}
		e.waiting.expectNoObjectWrite(slices.DeleteFunc(slices.DeleteFunc(e.operator.Requests(t), isNoteOnRecord), isOperatorsOwn))
		// dry-run-hash stores no memo.
		if dryRuns := filter(e.operator.Requests(t), func(q controlplane.Request) bool { return q.IsDryRun() && q.Resource != "configmaps" }); len(dryRuns) > 0 {
			t.Errorf("the stored hashes were not accepted: %v", dryRuns)
		}
		// The first start has rendered each release once, to find its credentials.
		e.operator.Stop(t)
		e.operator.Start(t)
		e.operator.AwaitReconciles(t, 10)
		if e.operator.Metrics(t).Sum("skeg_renders_total") > 0 {
			t.Error("the stored seals or inputs were not accepted: a chart was rendered")
		}
		e.carryOn()
	})
}

// carryOn makes use of each thing that was stored.
func (e *estate) carryOn() {
	clear(e.waiting.kept)
	e.waiting.keep("secret/waiting", uid, "/data")
	e.waiting.annotate("skeg.dev/pin: 1.0.0")
	e.waiting.want("cm/waiting", fields{"/data/version": "1.0.0", "/data/settings": "north 7"})
	e.waiting.want("deploy/waiting", fields{frontImage: "app:1.0.0", "/spec/minReadySeconds": 9})
	e.waiting.expectStanding("Pinned")
	e.waiting.verify()

	e.Patch("cm/on-trial", "{metadata: {labels: {failed: now}}}")
	e.atGate.expectStanding("RolledBack")
	e.atGate.expectImage("app:2.0.0")
	e.ExpectGone("sa/on-trial-3.0.0")

	// In a halt, an install goes on with the last good recipe.
	e.unfinished.set("failAt: null")
	e.unfinished.resume()
	e.unfinished.expectImage("app:2.0.0")
	e.ExpectGone("sa/unfinished-west")
}

func captureEstate(t *testing.T, version string) {
	e := newEstate(t, version)
	offer := func(chartVersion string) {
		e.operator.Dir = cluster.TempDir(t)
		chart := filepath.Join(e.operator.Dir, "chart")
		harness.Must(t, os.CopyFS(chart, os.DirFS(storedFleets+"chart")))
		metadata, err := os.ReadFile(filepath.Join(chart, "Chart.yaml"))
		harness.Must(t, err)
		harness.WriteFiles(t, chart, map[string]string{"Chart.yaml": strings.Replace(string(metadata), "3.0.0", chartVersion, 1)})
		e.operator.Start(t)
	}
	expectCurrent := func(image string, releases ...*release) {
		for _, r := range releases {
			r.expectImage(image)
			r.expectStanding("Current")
			r.ExpectCondition(r.cr, "Ready", "True", "")
		}
		e.operator.AwaitReconciles(t, 10)
		e.operator.Stop(t)
	}
	offer("1.0.0")
	e.pinned.metadata, e.rolledBack.metadata, e.atGate.metadata = "annotations: {skeg.dev/pin: 1.0.0}", "labels: {tier: canary}", "labels: {tier: canary}"
	expectCurrent("app:1.0.0", e.pinned.create(""), e.waiting.create(""), e.rolledBack.create(""), e.atGate.create(""))
	offer("2.0.0")
	expectCurrent("app:2.0.0", e.waiting, e.rolledBack, e.atGate)

	offer("3.0.0")
	for _, r := range []*release{e.rolledBack, e.atGate} {
		r.ExpectCondition(r.cr, "Deployed", "True", "AwaitingHealth")
	}
	e.Patch("cm/rolled-back", "{metadata: {labels: {failed: now}}}")
	e.rolledBack.expectStanding("RolledBack")
	e.waiting.expectStanding("Halted")
	e.unfinished.create("wing: west, failAt: post-install").wantComplaint("post-install")
	e.unfinished.set("wing: east, failAt: pre-install")
	e.unfinished.wantComplaint("pre-install")
	e.unfinished.pause()
	e.operator.AwaitReconciles(t, 10)

	storeNamespace(t, storedFleets, version, e.Namespace, "estate", "secret", "cm", "sa", "deploy")
}
