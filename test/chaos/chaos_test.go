// Package chaos checks that releases converge, and lose nothing, whatever fails around the operator.
//
// A plain `go test` makes a short run. -full adds the slow faults and kills the operator 100 times.
// -seed fixes what is done and which faults are drawn, though not the moment at which each one lands.
package chaos

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/skeg-operator/skeg/test/harness"
)

var (
	full = flag.Bool("full", false, "make the long run")
	seed = flag.Uint64("seed", 1, "the seed of every random choice")
)

// scale picks a number for the short run or the full one.
func scale[N any](short, long N) N {
	if *full {
		return long
	}
	return short
}

// world is everything that a fault can get at.
type world struct {
	cluster  *harness.Cluster
	operator *harness.Operator
	proxy    *proxy
	webhook  *harness.Webhook
	fleet    *fleet
	random   *rand.Rand
}

var receipt = harness.Kind{Name: "Receipt"}

func TestReleasesSurviveFaults(t *testing.T) {
	t.Logf("seed %d", *seed)
	harness.Patience = scale(harness.Patience, max(harness.Patience, 5*time.Minute))
	w := newWorld(t)
	w.fleet.converge(t)
	normal := w.measure(t)

	for _, fault := range faults {
		if fault.slow && !*full {
			continue
		}
		if !t.Run(fault.name, func(t *testing.T) {
			fault.inflict(t, w)
			start := time.Now()
			w.fleet.converge(t)
			t.Logf("converged in %.1f s; so far %v", time.Since(start).Seconds(), w.fleet.done)
			w.expectNoLeak(t, normal)
		}) {
			return
		}
	}
	children := w.operator.Children(t)
	w.operator.Stop(t)
	expectNothingLeft(t, w.operator, children)
}

func newWorld(t *testing.T) *world {
	harness.Bin(t)
	w := &world{cluster: harness.StartCluster(t), random: rand.New(rand.NewPCG(*seed, 0))}
	chart, err := filepath.Abs("testdata/chart")
	harness.Must(t, err)
	var watches string
	kinds := []harness.Kind{receipt}
	for i, strategy := range harness.Strategies {
		kinds = append(kinds, harness.Kind{Name: kindOf(i)})
		watches += fmt.Sprintf("- {group: %s, version: v1, kind: %s, chart: %q, drift: {strategy: %s}}\n", harness.Group, kindOf(i), chart, strategy)
	}
	w.cluster.DefineKind(t, kinds...)
	w.webhook = w.cluster.StartWebhook(t, "admitted", func(*unstructured.Unstructured, bool) error { return nil })
	w.operator = w.cluster.NewOperator(t, harness.OperatorOptions{Watches: watches, Args: []string{"--reconcile-period=10s", "--max-concurrent-reconciles=2"}})
	w.proxy, w.operator.User = startProxy(t, w.cluster, w.operator.User)
	w.operator.Start(t)
	w.fleet = newFleet(t, w.cluster, w.random)
	return w
}

// churn keeps the operator busy: it makes changes, with short random pauses between them.
func (w *world) churn(t *testing.T, changes int) {
	for range changes {
		w.fleet.change(t)
		w.pause(t, 150*time.Millisecond)
	}
}

func (w *world) pause(t *testing.T, atMost time.Duration) {
	harness.Sleep(t, time.Duration(w.random.Int64N(int64(atMost))))
}
