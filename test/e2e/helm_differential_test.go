package e2e

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	helmrelease "helm.sh/helm/v3/pkg/release"

	"github.com/skeg-operator/skeg/test/controlplane"
	"github.com/skeg-operator/skeg/test/harness"
)

var helmSeed = flag.Uint64("helm.seed", 1, "the seed of the charts that are compared with the Helm CLI")

// An effect is what a move has done.
type effect struct {
	// created lists the hooks' objects, in the order of their creation.
	created []string
	// objects has the edition and the data of each object that is left.
	objects map[string]string
	// revision is the deployed one, and lastRuns has the phase of each of its hooks that has run.
	// Both are set only after an install or an upgrade that has succeeded.
	revision int
	lastRuns map[string]string
}

// A helmResult is a move as the Helm CLI has played it.
type helmResult struct {
	effect
	// rollback is the effect of the `helm rollback` that belongs to the move, if there is one.
	rollback *effect
	// undone counts the revisions so far that have failed, or that a rollback has made.
	undone int
}

// An intendedDifference is a way in which Skeg is meant to differ from Helm. It has one of the last three fields.
type intendedDifference struct {
	name, reason string
	// watchKey turns the difference off.
	watchKey string
	// chart changes what Helm is given, for a case in which Helm could not go on.
	chart func(c *drawnChart)
	// expect turns Helm's result into what Skeg has to do.
	expect func(m move, helm helmResult, want *effect)
}

// intendedDifferences are all that the comparison allows for. They apply in this order.
var intendedDifferences = []intendedDifference{
	{
		name:     "Skeg retries by itself",
		reason:   "Nobody is there to run the command again. An install is retried all the same, so its first retry is a move.",
		watchKey: "upgrade: {retries: 0}",
	},
	{
		name:   "a leftover hook object never blocks a run",
		reason: "Nobody is there to delete it by hand. So every hook acts as if it had before-hook-creation.",
		chart: func(c *drawnChart) {
			for i, h := range c.hooks {
				if len(h.policies) > 0 && !slices.Contains(h.policies, deleteBefore) {
					c.hooks[i].policies = append(slices.Clone(h.policies), deleteBefore)
				}
			}
		},
	},
	{
		name:   "a retry skips the hooks that have succeeded",
		reason: "A migration must not run twice. Only what the failed hook may need is put back, if a delete policy has removed it.",
		expect: func(m move, _ helmResult, want *effect) {
			if m.verb != retryMove {
				return
			}
			if m.failsAt() == "post-install" {
				want.created = want.created[len(m.chart.hooksAt("pre-install")):]
			}
			want.created = filter(want.created, func(ref string) bool {
				return slices.ContainsFunc(m.chart.hooks, func(h drawnHook) bool {
					isPutBack := h.kind != "Job" && slices.Contains(h.policies, deleteOnSuccess)
					return h.ref() == ref && (h.fails || isPutBack)
				})
			})
		},
	},
	{
		name:   "an upgrade is rolled back at once if it has written an object, and else when it is given up",
		reason: "Until an object is written there is nothing to undo, and a retry can go on from where the upgrade was.",
		expect: func(_ move, helm helmResult, want *effect) {
			if helm.rollback != nil {
				want.created = slices.Concat(want.created, helm.rollback.created)
				want.objects = helm.rollback.objects
			}
		},
	},
	{
		name:   "a rollback goes on past a failed hook",
		reason: "A rollback has to end, or the release would stay between two revisions.",
		expect: func(m move, helm helmResult, want *effect) {
			if helm.rollback != nil && m.deployed.failsAt("pre-rollback") != "" {
				want.created = append(want.created, lastWord.ref())
			}
		},
	},
	{
		name:   "a rollback makes no revision, and a failed upgrade keeps none",
		reason: "Retries would push the good revisions out of the history.",
		expect: func(_ move, helm helmResult, want *effect) {
			if want.revision > 0 {
				want.revision -= helm.undone
			}
		},
	},
	{
		name:   "no delete hook runs for a release that wrote no object",
		reason: "The hook would lack what it needs, such as its service account.",
		expect: func(m move, _ helmResult, want *effect) {
			if m.verb == deleteMove && m.chart.failsAt("pre-install") != "" {
				want.created = nil
			}
		},
	},
	{
		name:   "an uninstall removes what hooks have left",
		reason: "Once the resource is gone, nothing else would.",
		expect: func(m move, _ helmResult, want *effect) {
			if m.verb == deleteMove {
				want.objects = maps.Clone(want.objects)
				maps.DeleteFunc(want.objects, func(ref, _ string) bool { return strings.Contains(ref, "/"+hookPrefix) })
			}
		},
	},
}

// TestHooksRunAsUnderTheHelmCLI plays the same moves with the Helm CLI and with Skeg, each in a namespace of its own.
// After every move, both must have created the same hooks in the same order, and have left the same objects.
// To try other charts:
//
//	go test ./test/e2e -run TestHooksRunAsUnderTheHelmCLI -helm.seed=2
func TestHooksRunAsUnderTheHelmCLI(t *testing.T) {
	t.Parallel()
	w := newWatch(t)
	for _, d := range intendedDifferences {
		if d.watchKey != "" {
			w.keys = append(w.keys, d.watchKey)
		}
	}
	operator := w.operate(t, withoutTimer, "--max-concurrent-reconciles=8")
	helmUser, err := cluster.NewUser(cluster.Unique("helm"), controlplane.Superusers)
	harness.Must(t, err)

	var (
		wg    sync.WaitGroup
		tally = &comparisonTally{differences: map[string]int{}}
	)
	for i, plot := range plots {
		wg.Go(func() {
			t.Run(plot, func(t *testing.T) {
				moves := drawMoves(rand.New(rand.NewPCG(*helmSeed, uint64(i))), plot)
				helm := &helmPlayer{witness: witness{release: w.release(t), user: helmUser}, chart: w.chart}
				var wanted []effect
				for _, m := range moves {
					wanted = append(wanted, tally.expected(m, helm.play(m.with(tally.chartForHelm(m.chart)))))
				}
				// Skeg's moves follow each other at once, since a failed install is retried within seconds.
				skeg := &skegPlayer{witness{release: w.release(t), user: operator.User}}
				for i, m := range moves {
					skeg.play(m)
					skeg.expect(m, wanted[i])
					if m.verb != deleteMove && moves[i+1].verb == deleteMove && m.deployed.edition > 0 {
						skeg.expectReadableRecords(moves[i+1].chart)
					}
				}
				tally.addPlot()
			})
		})
	}
	wg.Wait()
	if tally.plots == len(plots) {
		tally.expectEnough(t)
	}
}

func (m move) with(chart drawnChart) move {
	m.chart = chart
	return m
}

// comparisonTally applies the intended differences, and counts how much has been compared.
type comparisonTally struct {
	mu              sync.Mutex
	plots, hookRuns int
	// differences counts the moves in which each has mattered.
	differences map[string]int
}

func (c *comparisonTally) chartForHelm(chart drawnChart) drawnChart {
	c.mu.Lock()
	defer c.mu.Unlock()
	chart.hooks = slices.Clone(chart.hooks)
	for _, d := range intendedDifferences {
		if d.chart != nil {
			before := fmt.Sprint(chart)
			d.chart(&chart)
			c.count(d, before, chart)
		}
	}
	return chart
}

func (c *comparisonTally) expected(m move, helm helmResult) effect {
	c.mu.Lock()
	defer c.mu.Unlock()
	want := helm.effect
	for _, d := range intendedDifferences {
		if d.expect != nil {
			before := fmt.Sprint(want)
			d.expect(m, helm, &want)
			c.count(d, before, want)
		}
	}
	c.hookRuns += len(want.created)
	return want
}

func (c *comparisonTally) count(d intendedDifference, before string, after any) {
	if before != fmt.Sprint(after) {
		c.differences[d.name]++
	}
}

func (c *comparisonTally) addPlot() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.plots++
}

// expectEnough fails a test that has compared too little to mean anything, or that has a row which it does not need.
func (c *comparisonTally) expectEnough(t *testing.T) {
	const fewestHookRuns = 120
	t.Logf("compared %d hook runs, with these differences: %v", c.hookRuns, c.differences)
	if c.hookRuns < fewestHookRuns {
		t.Errorf("only %d hook runs were compared, want at least %d", c.hookRuns, fewestHookRuns)
	}
	for _, d := range intendedDifferences {
		if d.watchKey == "" && c.differences[d.name] == 0 {
			t.Errorf("no move has shown that %s. %s", d.name, d.reason)
		}
	}
}

// A witness sees what one user does in a release's namespace.
type witness struct {
	*release
	user *controlplane.User
	// seen is how many creations of hooks belong to earlier moves.
	seen int
}

// creations returns the hooks that the audit log shows as created since the last move.
func (w *witness) creations() []string {
	requests, err := cluster.Requests(w.user)
	harness.Must(w.t, err)
	requests = filter(requests, func(q controlplane.Request) bool {
		return q.Namespace == w.Name && q.IsWrite() && q.Code == 201 && q.Resource != "events" && strings.HasPrefix(q.Name, hookPrefix)
	})
	slices.SortStableFunc(requests, func(a, b controlplane.Request) int { return a.Time.Compare(b.Time) })
	var refs []string
	for _, q := range requests[w.seen:] {
		refs = append(refs, q.Resource+"/"+q.Name)
	}
	return refs
}

func (w *witness) objectsLeft() map[string]string {
	left := map[string]string{}
	for _, resource := range []string{"configmaps", "secrets", "jobs"} {
		for _, o := range w.List(resource, drawnLabel) {
			left[resource+"/"+o.GetName()] = o.GetLabels()[drawnLabel] + " " + harness.JSON(o.Object["data"])
		}
	}
	return left
}

// observe returns the effect of a move, and ends it.
func (w *witness) observe(m move) effect {
	e := effect{objects: w.objectsLeft(), created: w.creations()}
	w.seen += len(e.created)
	if (m.verb == installMove || m.verb == upgradeMove) && m.failsAt() == "" {
		record := w.lastRecord()
		e.revision, e.lastRuns = record.Version, lastRunsOf(record)
	}
	return e
}

func (w *witness) lastRecord() *helmrelease.Release {
	history := w.history()
	if len(history) == 0 {
		w.t.Fatalf("the release in %s has no record", w.Name)
	}
	return history[len(history)-1]
}

func lastRunsOf(record *helmrelease.Release) map[string]string {
	phases := map[string]string{}
	for _, h := range record.Hooks {
		if run := h.LastRun; run.Phase != "" {
			phases[h.Kind+"/"+h.Name] = fmt.Sprintf("%s, started: %t, ended: %t", run.Phase, !run.StartedAt.IsZero(), !run.CompletedAt.IsZero())
		}
	}
	return phases
}

// helmPlayer plays moves with the Helm CLI.
type helmPlayer struct {
	witness
	chart string
	// good is the revision to roll back to, and successes the number of installs and upgrades that have succeeded.
	good, successes int
}

func (p *helmPlayer) play(m move) helmResult {
	fails := m.failsAt() != ""
	switch m.verb {
	case installMove, upgradeMove:
		p.run(fails, m.verb, p.name, p.chart, p.valuesFlag(m.chart))
	case retryMove:
		p.run(fails, "install", p.name, p.chart, p.valuesFlag(m.chart), "--replace")
	case deleteMove:
		p.run(fails, "uninstall", p.name)
	}
	result := helmResult{effect: p.observe(m)}
	if result.revision > 0 {
		p.good = result.revision
		p.successes++
		result.undone = result.revision - p.successes
	}
	if m.verb == revertMove || m.failsAt() == "post-upgrade" {
		p.rollBack(m.deployed)
		result.rollback = new(p.observe(move{verb: revertMove}))
	}
	return result
}

// rollBack returns to the last good revision. If a hook fails, it does what a user would: it tries again without hooks.
func (p *helmPlayer) rollBack(to drawnChart) {
	failsAt := to.failsAt("pre-rollback", "post-rollback")
	p.run(failsAt != "", "rollback", p.name, fmt.Sprint(p.good))
	if failsAt == "pre-rollback" {
		// That rollback has written no object, but Helm would take its record for what is running.
		_, err := p.records().Delete(p.name, p.lastRecord().Version)
		harness.Must(p.t, err)
	}
	if failsAt != "" {
		p.run(false, "rollback", p.name, fmt.Sprint(p.good), "--no-hooks")
	}
}

func (p *helmPlayer) valuesFlag(chart drawnChart) string {
	dir := harness.WriteFiles(p.t, cluster.TempDir(p.t), map[string]string{"values.json": harness.JSON(chart.values())})
	return "--values=" + filepath.Join(dir, "values.json")
}

// run runs Helm as a user whose requests are audited. It has to fail at the failing hook, or else to succeed.
func (p *helmPlayer) run(fails bool, args ...string) {
	args = append(args, "--namespace="+p.Name, "--kubeconfig="+p.user.Kubeconfig)
	printed, err := cluster.Command(p.t.Context(), cluster.Programs.Helm, args...).CombinedOutput()
	if (err != nil) != fails || fails && !strings.Contains(string(printed), "DeadlineExceeded") {
		p.t.Fatalf("helm %s: %v, want a failed hook: %t\n%s", args, err, fails, printed)
	}
}

// skegPlayer plays moves through a custom resource.
type skegPlayer struct{ witness }

// play makes a move, and waits until Skeg reports its end.
func (p *skegPlayer) play(m move) {
	spec := harness.JSON(m.chart.values())
	switch m.verb {
	case installMove:
		p.create("templates: " + harness.JSON(m.chart.values()["templates"]))
	case upgradeMove, revertMove:
		p.Patch(p.cr, `[{"op": "replace", "path": "/spec", "value": `+spec+"}]")
	case retryMove:
		p.Expect(p.cr, fields{"/status/attempts/count": 2})
		return
	case deleteMove:
		p.Delete(p.cr)
		p.ExpectGone(p.cr)
		p.expectHistory("")
		return
	}
	var ended fields
	switch {
	case m.failsAt() == "":
		ended = maps.Clone(healthy)
		ended["/status/conditions/[type=Reconciling]"] = nil
	case m.verb == installMove:
		ended = harness.Condition("ReleaseFailed", "True", "InstallError", m.failsAt(), hookPrefix+"failing")
	default:
		ended = harness.Condition("Stalled", "True", "RetriesExhausted", m.failsAt(), hookPrefix+"failing")
	}
	ended["/status/observedGeneration"] = p.Get(p.cr).GetGeneration()
	p.Expect(p.cr, ended)
}

func (p *skegPlayer) expect(m move, want effect) {
	if m.verb == deleteMove {
		// What the hooks of older revisions have left goes with the garbage collector.
		harness.Eventually(p.t, func() error {
			if left := p.objectsLeft(); !maps.Equal(left, want.objects) {
				return fmt.Errorf("the uninstall in %s has left %v, want %v", p.Name, left, want.objects)
			}
			return nil
		})
	}
	if got := p.observe(m); fmt.Sprint(got) != fmt.Sprint(want) {
		p.t.Fatalf("the %s of edition %d in %s differs from Helm's, with seed %d\n got: %+v\nwant: %+v\nchart: %+v\ndeployed: %+v",
			m.verb, m.chart.edition, p.Name, *helmSeed, got, want, m.chart, m.deployed)
	}
}

// expectReadableRecords has the Helm CLI read the records of a release that has been upgraded.
func (p *skegPlayer) expectReadableRecords(deployed drawnChart) {
	all := []string{"STATUS: deployed"}
	for _, h := range deployed.hooks {
		all = append(all, "name: "+h.name)
	}
	for command, parts := range map[string][]string{
		"history main":              {fmt.Sprintf("\n%d ", p.lastRecord().Version), "deployed"},
		"get all main":              append(all, "name: always", "HOOKS:", "MANIFEST:"),
		"status main --output=json": {`"status":"deployed"`, `"phase":"Succeeded"`},
	} {
		if printed := p.Helm(strings.Fields(command)...); !harness.Containing(parts...).Accepts(printed) {
			p.t.Fatalf("helm %s in %s does not show all of %q:\n%s", command, p.Name, parts, printed)
		}
	}
}
