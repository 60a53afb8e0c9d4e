package main

import (
	"os"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/skeg-operator/skeg/test/harness"
)

// repairPause spreads the timed repairs over a rollout, and keeps their share of its cost small.
const repairPause = 500 * time.Millisecond

// pacedWatches has a copy of the chart, with one more file. No pod runs here, so everything counts as healthy.
func (r *measurement) pacedWatches(version, notes string) string {
	chart := r.cluster.TempDir(r.t)
	harness.Must(r.t, os.CopyFS(chart, os.DirFS(r.chart(r.t))))
	harness.WriteFiles(r.t, chart, map[string]string{"templates/NOTES.txt": notes})
	return watchOf(kind, chart, r.Subject, "fixedValues: {edition: "+version+"}, rollout: {maxConcurrent: 4}, health: [{healthy: 'true'}]")
}

// rollOut measures a chart that halts, and then one that goes through. Each comes with a restart, as under OLM.
func (r *measurement) rollOut() {
	r.operator.Watches = r.pacedWatches("morning", "")
	r.operator.Start(r.t)
	r.installAndRest()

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
	var repairs []time.Duration
	r.timed("restart and roll out", func() {
		r.operator.Launch(r.t)
		r.watch(r.cluster.In(r.t, ""), "cm", metav1.ListOptions{LabelSelector: editors}, func(settings *unstructured.Unstructured) bool {
			return harness.Field(settings, "/data/edition") == "evening"
		})
		// The first upgrade shows that the restart is over.
		repairs = r.repairsUntil(repairPause, r.size, func() { r.awaitAll(kind, "", harness.Condition("UpToDate", "True", "Current")) })
	})
	r.recordLatency("one repair amid the rollout", repairs)
}
