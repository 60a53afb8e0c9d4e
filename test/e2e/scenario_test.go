package e2e

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/skeg-operator/skeg/test/controlplane"
	"github.com/skeg-operator/skeg/test/harness"
)

// A scenario is the life of one release. See TestScenarios for what is checked besides its steps.
type scenario struct {
	name string
	// under names the strategies to try, by default all three.
	under []string

	// objects are the chart's templates, and values the rest of the spec.
	objects []string
	values  string
	// rules are drift rules, which must match on the namespace $NS. watchKeys are other keys for the watch.
	rules     []string
	watchKeys string
	// given runs before the resource is created.
	given step
	// notInstalled is set if the first install is not meant to succeed.
	notInstalled bool

	steps []step
	// offline runs while the operator is down, and restarted once it is back.
	offline, restarted step

	// revision is the last revision: by default 1.
	revision int
	// noDrift is set if nothing may be reported as drift.
	noDrift bool
	// dryRuns is how many dry runs each strategy named may need after the restart.
	dryRuns map[string]int
	// failing is set if the release ends in a state in which the operator keeps trying.
	failing bool
}

type step func(r *release)

func steps(all ...step) []step { return all }

func objects(all ...string) []string { return all }

// rule is a drift rule for the scenario's own namespace.
func rule(match, settings string) string {
	return "{match: {namespace: $NS, " + match + "}, " + settings + "}"
}

const (
	anyRevision = -1
	uninstalled = -2
)

// once is for a scenario that does not depend on the strategy.
var once = []string{"semantic"}

// A run is a scenario under one strategy.
type run struct {
	scenario
	release *release
	// alive is set while the run has been chosen by -run and has not failed.
	alive bool
}

// TestScenarios takes every scenario through the same phases, on one operator:
//
//  1. Install, then each step. The timer is off, so everything has to be noticed through a watch. After each
//     phase the operator goes idle, and what the phase wanted must still hold.
//  2. The operator stops, the offline edits are made, and it starts again with a short timer.
//  3. What was last wanted still holds, the revision is the stated one, and nothing was written that need not be.
//  4. At rest, the operator makes no request, renders nothing and calls no strategy.
//
// It is not parallel, because the kinds that other tests define would disturb that rest.
func TestScenarios(t *testing.T) {
	cluster.DefineKind(t, gadgetKind)
	cluster.StartWebhook(t, meshLabel, mesh)
	cluster.StartWebhook(t, stampLabel, stamp)
	cluster.StartWebhook(t, guardLabel, guard)
	runs, watches := plan(t, slices.Concat(
		untouchedScenarios(), changedScenarios(), addedScenarios(), coOwnerScenarios, policyScenarios, ignoreScenarios,
		immutableScenarios, reportScenarios, valuesScenarios, inputScenarios, recoveryScenarios, lifecycleScenarios, adoptionScenarios,
		appliedScenarios, cornerScenarios, ownershipScenarios, upgradeScenarios, ecosystemScenarios(), managerScenarios,
		allowScenarios, shapingScenarios, dataScenarios, defaultsScenarios))
	operator := cluster.StartOperator(t, harness.OperatorOptions{Watches: watches, Args: []string{withoutTimer, "--max-concurrent-reconciles=4"}})

	phase(t, "install", runs, func(*run) bool { return true }, func(u *run) {
		u.release.operator = operator
		u.install()
	})
	for i := 0; slices.ContainsFunc(runs, func(u *run) bool { return u.alive && i < len(u.steps) }); i++ {
		operator.AwaitIdle(t)
		phase(t, fmt.Sprint("step ", i+1), runs, func(u *run) bool { return u.alive && i < len(u.steps) }, func(u *run) { u.play(u.steps[i]) })
	}
	operator.AwaitIdle(t)
	operator.Stop(t)
	phase(t, "offline", runs, func(u *run) bool { return u.alive && u.offline != nil }, func(u *run) { u.play(u.offline) })

	mark := len(operator.Requests(t))
	operator.Args = append(operator.Args, "--reconcile-period=4s")
	operator.Start(t)
	phase(t, "restarted", runs, func(u *run) bool { return u.alive && u.restarted != nil }, func(u *run) { u.play(u.restarted) })
	standing := len(filter(runs, func(u *run) bool { return u.alive && u.revision != uninstalled }))
	operator.AwaitReconciles(t, standing)
	requests := operator.Requests(t)[mark:]
	phase(t, "outcome", runs, func(u *run) bool { return u.alive }, func(u *run) { u.judge(requests) })

	if !t.Failed() {
		expectRest(t, operator, len(filter(runs, func(u *run) bool { return u.alive && u.revision != uninstalled && !u.failing })))
	}
}

// plan gives each run a namespace name and a kind. Runs share a kind unless their watches must differ.
func plan(t *testing.T, scenarios []scenario) (runs []*run, watches string) {
	type key struct{ strategy, watchKeys string }
	var (
		chart = writeStencil(t, "stencil")
		kinds = map[key]string{}
		rules = map[key][]string{}
	)
	for _, s := range scenarios {
		for _, strategy := range harness.Strategies {
			if s.under != nil && !slices.Contains(s.under, strategy) {
				continue
			}
			k := key{strategy, s.watchKeys}
			if kinds[k] == "" {
				kinds[k] = cluster.Unique("App")
			}
			r := watch{kind: kinds[k]}.releaseIn(t, cluster.In(t, cluster.Unique("ns")), "main")
			r.strategy = strategy
			for _, rule := range s.rules {
				rules[k] = append(rules[k], strings.ReplaceAll(rule, "$NS", r.Name))
			}
			runs = append(runs, &run{scenario: s, release: r})
		}
	}
	var definitions []harness.Kind
	for k, kind := range kinds {
		definitions = append(definitions, harness.Kind{Name: kind})
		watches += watch{kind, chart, withTestNamespaces([]string{
			fmt.Sprintf("drift: {strategy: %s, rules: [%s]}", k.strategy, strings.Join(rules[k], ",\n    ")), k.watchKeys,
		})}.String()
	}
	cluster.DefineKind(t, definitions...)
	return runs, watches
}

// phase does something for each chosen run, as parallel subtests.
func phase(t *testing.T, name string, runs []*run, chosen func(*run) bool, do func(*run)) {
	t.Run(name, func(t *testing.T) {
		var wg sync.WaitGroup
		slots := make(chan struct{}, 24)
		for _, u := range filter(runs, chosen) {
			slots <- struct{}{}
			wg.Go(func() {
				defer func() { <-slots }()
				t.Run(u.name+" under "+u.release.strategy, func(t *testing.T) {
					defer func() { u.alive = !t.Failed() }()
					u.release.t, u.release.Namespace = t, cluster.In(t, u.release.Name)
					do(u)
				})
			})
		}
		wg.Wait()
	})
}

func (u *run) install() {
	r := u.release
	r.Create(object("Namespace", r.Name))
	if u.given != nil {
		u.given(r)
	}
	r.create(u.values, u.objects...)
	if !u.notInstalled {
		r.ExpectCondition(r.cr, "Deployed", "True", "InstallSuccessful")
	}
}

func (u *run) play(s step) {
	u.release.verify()
	clear(u.release.wanted)
	s(u.release)
}

// judge is given the requests since the restart.
func (u *run) judge(requests []controlplane.Request) {
	r := u.release
	r.verify()
	switch u.revision {
	case anyRevision:
		for _, record := range r.history() {
			if record.Info.Status.IsPending() && !u.failing {
				r.t.Fatalf("revision %d is left %s", record.Version, record.Info.Status)
			}
		}
	case uninstalled:
		r.expectHistory("")
	default:
		if history := r.history(); len(history) == 0 || history[len(history)-1].Version != max(u.revision, 1) {
			r.expectHistory(fmt.Sprint(max(u.revision, 1), " deployed"))
		}
		r.wantRevision(max(u.revision, 1))
	}
	if u.noDrift {
		r.expectNoDriftEvent()
		r.wantDrifted("False", "InSync")
		r.want(r.cr, healthy)
	}
	if u.failing {
		r.Delete(r.cr)
		r.ExpectGone(r.cr)
		return
	}
	u.expectNoRetry()
	if u.offline != nil {
		return
	}
	mine := filter(requests, r.concerns)
	r.expectNoObjectWrite(mine)
	// One write is allowed, for health that changed while the operator was down.
	if writes := filter(mine, func(q controlplane.Request) bool { return q.IsWrite() && q.Resource != "events" }); len(writes) > 1 {
		r.t.Fatalf("the unchanged resource was written after the restart: %v", writes)
	}
	if want, stated := u.dryRuns[r.strategy]; stated {
		if got := filter(mine, func(q controlplane.Request) bool { return q.IsDryRun() }); len(got) != want {
			r.t.Fatalf("%d dry runs after the restart, want %d: %v", len(got), want, got)
		}
	}
}

// expectNoRetry fails a run that ends in a state with a back-off timer. That timer would
// otherwise fail the check at rest only now and then, when it happens to fire during it.
func (u *run) expectNoRetry() {
	r := u.release
	if u.revision == uninstalled {
		return
	}
	retried := []any{"CheckFailed", "StrategyUnavailable", "RepairFailed", "Contested"}
	harness.Eventually(r.t, func() error {
		if slices.Contains(retried, r.field(r.cr, "/status/conditions/[type=Drifted]/reason")) || r.field(r.cr, "/status/attempts/next") != nil {
			return fmt.Errorf("the operator keeps trying, so the scenario must say `failing`: %s", harness.JSON(r.field(r.cr, "/status/conditions")))
		}
		return nil
	})
}

func expectRest(t *testing.T, operator *harness.Operator, resources int) {
	operator.AwaitReconciles(t, resources)
	before, mark := operator.Metrics(t), len(operator.Requests(t))
	operator.AwaitReconciles(t, resources)
	after := operator.Metrics(t)
	if requests := filter(operator.Requests(t)[mark:], func(q controlplane.Request) bool { return q.Verb != "watch" }); len(requests) > 0 {
		t.Errorf("%d requests at rest: %v", len(requests), requests[:min(20, len(requests))])
	}
	for _, name := range []string{"skeg_renders_total", "skeg_strategy_call_duration_seconds_count", "skeg_release_actions_total"} {
		if before.Sum(name) != after.Sum(name) {
			t.Errorf("%s went from %v to %v at rest", name, before.Sum(name), after.Sum(name))
		}
	}
}
