// Package chaos checks that releases converge, and lose nothing, whatever fails around the operator.
//
// In TestReleasesSurviveFaults, users keep changing two fleets (fleet_test.go, vaults_test.go) while the operator is killed
// (kills_test.go) and other things fail (faults_test.go). A witness judges every write (judge_test.go).
//
// A plain `go test` makes a short run. -full adds the slow faults, and shares -kills among -seeds runs.
// A seed fixes the lots that are drawn, though not what the operator has got done by each.
package chaos

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/skeg-operator/skeg/test/harness"
)

var (
	full  = flag.Bool("full", false, "make the long run")
	seed  = flag.Uint64("seed", 1, "the first seed")
	seeds = flag.Int("seeds", 4, "the number of seeds in the long run")
	kills = flag.Int("kills", 1000, "the number of kills in the long run, over all seeds")
)

// scale picks a number for the short run or the full one.
func scale[N any](short, long N) N {
	if *full {
		return long
	}
	return short
}

// A tally counts what has been done and seen.
type tally map[string]int

const killed = "kills"

func (c tally) count(what string, happened bool) {
	if happened {
		c[what]++
	}
}

func (c tally) String() string {
	var text strings.Builder
	for _, what := range slices.Sorted(maps.Keys(c)) {
		fmt.Fprintf(&text, "\n%7d  %s", c[what], what)
	}
	return text.String()
}

// world is everything that a fault can get at.
type world struct {
	cluster *harness.Cluster
	// operator is the one that leads.
	operator *harness.Operator
	chart    chart
	proxy    *proxy
	webhook  *harness.Webhook
	fleet    *fleet
	witness  *witness
	random   *rand.Rand
	tally    tally
	// kills is the number to make in all.
	kills int
}

func TestReleasesSurviveFaults(t *testing.T) {
	harness.Patience = scale(harness.Patience, max(harness.Patience, 5*time.Minute))
	runs, start := scale(1, *seeds), time.Now()
	var mu sync.Mutex
	total := tally{}
	t.Cleanup(func() {
		t.Logf("%d seeds from %d on, in %s:%s", runs, *seed, time.Since(start).Round(time.Second), total)
	})
	for i := range runs {
		t.Run(fmt.Sprint("seed ", *seed+uint64(i)), func(t *testing.T) {
			// Much of a run is waiting, for a lease or for a back-off.
			t.Parallel()
			w := newWorld(t, *seed+uint64(i), scale(16, (*kills+i)/runs))
			t.Cleanup(func() {
				mu.Lock()
				defer mu.Unlock()
				for what, count := range w.tally {
					total[what] += count
				}
			})
			w.suffer(t)
		})
	}
}

func (w *world) suffer(t *testing.T) {
	w.fleet.converge(t)
	normal := w.measure(t)
	for i, fault := range faults {
		if fault.slow && !*full {
			continue
		}
		if !t.Run(fault.name, func(t *testing.T) {
			fault.inflict(t, w)
			w.tally["faults: "+fault.name]++
			// The short run lets the faults pile up, and waits out their back-offs once.
			if *full || i == len(faults)-1 {
				start := time.Now()
				w.fleet.converge(t)
				t.Logf("converged in %.1f s, after %d kills so far", time.Since(start).Seconds(), w.tally[killed])
				w.expectNoLeak(t, normal)
			}
		}) {
			return
		}
	}
	children := w.operator.Children(t)
	w.operator.Stop(t)
	expectNothingLeft(t, w.operator, children)
	w.witness.catchUp(t)
	ofVaults := scale([]string{"migrations run"}, []string{"kills amid a migration", "claims grown", "edits undone", "edits held", "steps to the next major version"})
	for _, what := range append(ofVaults, "deletions judged", "objects rolled back", "turns that took the last place") {
		if w.tally[what] == 0 {
			t.Errorf("the witness has seen no %s", what)
		}
	}
}

func newWorld(t *testing.T, seed uint64, kills int) *world {
	harness.Bin(t)
	w := &world{cluster: harness.StartCluster(t), random: rand.New(rand.NewPCG(seed, 0)), tally: tally{}, kills: kills}
	w.cluster.DefineKind(t, ledger, twin, receipt, vault)
	w.cluster.In(t, "").Create("{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: growing}, provisioner: disk.test, allowVolumeExpansion: true}")
	for _, namespace := range []string{home, abroad, bank} {
		w.cluster.In(t, "").Create("{apiVersion: v1, kind: Namespace, metadata: {name: " + namespace + "}}")
	}
	w.webhook = w.cluster.StartWebhook(t, "admitted", func(*unstructured.Unstructured, bool) error { return nil })
	w.witness = newWitness(t, w.cluster, w.tally)
	w.fleet = &fleet{cluster: w.cluster, random: w.random, witness: w.witness, tally: w.tally}
	w.fleet.restless = []string{"ash", "box", "elm", "fig", "fir", "gum"}[:scale(4, 6)]
	w.fleet.setPolicy(t, policy{Places: 2, Patch: w.fleet.next(), Strategy: "spec-hash"})

	w.operator = w.cluster.NewOperator(t, harness.OperatorOptions{
		User: w.cluster.User(t, operatorRole()...),
		Args: []string{"--reconcile-period=10s", "--max-concurrent-reconciles=2", "--policy-configmap=" + policyName},
	})
	w.proxy, w.operator.User = startProxy(t, w.cluster, w.operator.User)
	w.ship(t, "")
	w.operator.Start(t)
	return w
}

// endure is what goes on during a fault: a share of the kills, and then changes that one process has to see through.
func (w *world) endure(t *testing.T) {
	w.killAndRestart(t, scale(2, w.kills/20))
	w.operator.AwaitReady(t)
	w.churn(t, scale(4, 15))
}

// churn keeps the operator busy: it makes changes, with short random pauses between them.
func (w *world) churn(t *testing.T, changes int) {
	for range changes {
		w.fleet.change(t)
		w.pause(t, 200*time.Millisecond)
		w.fleet.runPods(t, 2)
	}
}

func (w *world) pause(t *testing.T, atMost time.Duration) {
	harness.Sleep(t, time.Duration(w.random.Int64N(int64(atMost))))
}
