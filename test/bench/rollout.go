package main

import (
	"fmt"
	"os"
	"path/filepath"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/skeg-operator/skeg/test/harness"
)

// pacedWatches has a copy of the chart, with one more file. No pod runs here, so everything counts as healthy.
func (r *trial) pacedWatches(version, notes string) string {
	chart := r.cluster.TempDir(r.t)
	harness.Must(r.t, os.CopyFS(chart, os.DirFS(filepath.Join(harness.Root(r.t), "test/bench/chart"))))
	harness.WriteFiles(r.t, chart, map[string]string{"templates/NOTES.txt": notes})
	return fmt.Sprintf("- {group: %s, version: v1, kind: %s, chart: %q, drift: {strategy: %q}, fixedValues: {edition: %s}, rollout: {maxConcurrent: 4}, health: [{healthy: 'true'}]}",
		harness.Group, kind, chart, r.Subject, version)
}

// rollOut measures a chart that halts, and then one that goes through. Each comes with a restart, as under OLM.
func (r *trial) rollOut() {
	r.operator.Watches = r.pacedWatches("morning", "")
	r.operator.Start(r.t)
	r.install()
	r.awaitIdle()

	r.operator.Stop(r.t)
	r.operator.Watches = r.pacedWatches("noon", `{{ fail "a bad chart" }}`)
	r.operator.Start(r.t)
	r.watch(r.cluster.In(r.t, ""), kind, metav1.ListOptions{}, func(resource *unstructured.Unstructured) bool {
		return harness.Condition("UpToDate", "False", "Halted").Check(resource) == nil
	})
	r.awaitIdle()
	// The failed releases are still retried, ever more rarely.
	harness.Sleep(r.t, r.period)
	r.charged("one period halted", func() { harness.Sleep(r.t, r.period) })

	r.operator.Stop(r.t)
	r.operator.Watches = r.pacedWatches("evening", "")
	r.timed("restart and roll out", func() {
		r.operator.Launch(r.t)
		r.awaitAll(kind, "", harness.Condition("UpToDate", "True", "Current"))
	})
}
