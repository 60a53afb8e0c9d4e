package chaos

import (
	"errors"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/skeg-operator/skeg/test/harness"
)

// Each fault is over when inflict returns, and the operator then has a good chart.
var faults = []struct {
	name    string
	slow    bool
	inflict func(*testing.T, *world)
}{
	{"a chart is bad", false, shipBadChart},
	{"strategies are killed", false, func(t *testing.T, w *world) { signalStrategies(t, w, syscall.SIGKILL, scale(2, 3)) }},
	{"strategies are frozen", true, func(t *testing.T, w *world) { signalStrategies(t, w, syscall.SIGSTOP, 1) }},
	{"the network delays, drops and refuses", false, disturbRequests},
	{"an admission webhook is down", false, takeWebhookDown},
	{"a CRD is deleted and installed again", false, reinstallCRD},
	{"the API server restarts", true, restartAPIServer},
	{"an aggregated API is down", false, takeAggregatedAPIDown},
	{"etcd is restored", true, restoreEtcd},
	{"a leader is frozen, and the next killed", true, unseatLeaders},
	{"the operator is killed", false, killOperator},
}

// shipBadChart finds the fleet at rest, so the rollout is certain to fill its places, to roll back and to halt.
func shipBadChart(t *testing.T, w *world) {
	w.operator.Stop(t)
	w.ship(t, "crash")
	w.operator.Start(t)
	w.await(t, "the rollout has not filled its places", func() bool {
		w.fleet.runHooks(t)
		return len(w.witness.past.trying) == w.fleet.policy(t).Places
	})
	w.await(t, "the rollout has not been undone", func() bool {
		w.fleet.runPods(t, 1)
		return !w.witness.isUnfinished()
	})
	w.await(t, "the two rollouts have not halted", func() bool {
		w.fleet.runPods(t, 1)
		return w.operator.Metrics(t).Sum("skeg_rollout_halted") == 2
	})
	w.endure(t)
}

// await waits until something holds of what the witness has seen.
func (w *world) await(t *testing.T, complaint string, holds func() bool) {
	t.Helper()
	harness.Eventually(t, func() error {
		w.witness.catchUp(t)
		if !holds() {
			return errors.New(complaint)
		}
		return nil
	})
}

func signalStrategies(t *testing.T, w *world, signal syscall.Signal, rounds int) {
	w.endure(t)
	if signal == syscall.SIGSTOP {
		// A frozen render times out, and so fails its upgrade.
		w.witness.see(t, weather{refusing: true})
	}
	for range rounds {
		w.await(t, "no strategy is running", func() bool {
			w.churn(t, 2)
			return len(w.operator.Children(t)) > 0
		})
		for _, child := range w.operator.Children(t) {
			w.tally.count("strategies and renders killed or frozen", syscall.Kill(child.PID, signal) == nil)
		}
	}
	// Each strategy has to answer once more.
	for _, kind := range []string{"cm", "deploy", "clusterrole"} {
		w.fleet.patch(t, kind, steady[0], `{"metadata": {"labels": {"witnessed": "blindly"}}}`)
	}
}

func disturbRequests(t *testing.T, w *world) {
	w.witness.see(t, weather{refusing: true})
	w.proxy.disturbing.Store(true)
	w.endure(t)
	for range scale(1, 4) {
		w.proxy.cutWatches()
		w.churn(t, 6)
		// Without a breather, most specs would be replaced before the slowed operator got to them.
		w.pause(t, scale(time.Second, 4*time.Second))
	}
	w.proxy.disturbing.Store(false)
	w.tally["requests disturbed"] = int(w.proxy.disturbed.Load())
	if w.proxy.disturbed.Load() == 0 {
		t.Fatal("the proxy did nothing")
	}
}

func takeWebhookDown(t *testing.T, w *world) {
	w.witness.see(t, weather{refusing: true})
	w.webhook.Down.Store(true)
	defer w.webhook.Down.Store(false)
	w.endure(t)
}

func reinstallCRD(t *testing.T, w *world) {
	w.deleteReceiptsDefinition(t)
	w.endure(t)
	w.cluster.DefineKind(t, receipt)
}

func (w *world) deleteReceiptsDefinition(t *testing.T) {
	w.witness.see(t, weather{refusing: true})
	const crd = "crd/receipts." + harness.Group
	admin := w.cluster.In(t, "")
	admin.Delete(crd)
	admin.ExpectGone(crd)
}

func restartAPIServer(t *testing.T, w *world) {
	w.witness.see(t, weather{refusing: true})
	for range 2 {
		w.endure(t)
		w.amidWork(t, w.cluster.KillAPIServer)
		w.pause(t, 3*time.Second)
		harness.Must(t, w.cluster.StartAPIServer(t.Context()))
		w.churn(t, 8)
	}
}

// takeAggregatedAPIDown registers an API whose Service does not exist, which makes discovery fail in part.
// The operator has to start and to work all the same.
func takeAggregatedAPIDown(t *testing.T, w *world) {
	const service = "apiservice/v1.absent." + harness.Group
	admin := w.cluster.In(t, "")
	admin.Create(`{apiVersion: apiregistration.k8s.io/v1, kind: APIService, metadata: {name: v1.absent.` + harness.Group + `},
  spec: {group: absent.` + harness.Group + `, version: v1, groupPriorityMinimum: 1, versionPriority: 1, service: {namespace: default, name: absent}}}`)
	admin.ExpectCondition(service, "Available", "False", "")
	w.endure(t)
	if *full {
		w.fleet.converge(t)
	}
	admin.Delete(service)
}

// restoreEtcd takes the cluster back into the middle of a rollout, under an operator that has gone on from there.
func restoreEtcd(t *testing.T, w *world) {
	w.witness.see(t, weather{refusing: true})
	w.fleet.changePatch(t)
	w.await(t, "the rollout has not begun", func() bool {
		w.fleet.runHooks(t)
		return len(w.witness.past.trying) > 0
	})
	w.witness.backUp(t)
	w.endure(t)
	w.witness.restore(t, 2000*w.random.IntN(2))
	expectExitAfterRestore(t, w.operator)
	w.witness.seeDeath(t, w.operator)
	w.operator.Start(t)
	w.churn(t, 20)
	w.fleet.converge(t)
	w.endure(t)
}

// unseatLeaders thaws a frozen leader once another has moved the fleet on. It has to go, and to write nothing first.
func unseatLeaders(t *testing.T, w *world) {
	alone := w.operator
	alone.Stop(t)
	options := alone.OperatorOptions
	options.Args = slices.Concat(options.Args, []string{"--leader-elect", "--leader-election-id=chaos", "--leader-election-namespace=default"})
	first, second := w.cluster.StartOperator(t, options), w.cluster.NewOperator(t, options)
	follow := func(leader *harness.Operator) {
		w.operator = leader
		leader.ExpectMetric(t, 1, "leader_election_master_status")
	}
	follow(first)
	second.Start(t)
	w.fleet.changePatch(t)
	w.amidWork(t, func() { harness.Must(t, syscall.Kill(first.PID(), syscall.SIGSTOP)) })
	w.churn(t, 5)
	w.witness.seeDeath(t, first)
	follow(second)
	w.churn(t, 20)
	w.fleet.converge(t)

	w.witness.note("the frozen leader is thawed")
	harness.Must(t, syscall.Kill(first.PID(), syscall.SIGCONT))
	w.await(t, "the thawed leader is still running", func() bool {
		w.churn(t, 2)
		return first.Exited()
	})

	first.Start(t)
	w.kill(t)
	follow(first)
	w.churn(t, 10)
	w.kill(t)
	w.operator = alone
	alone.Start(t)
}

// killOperator makes the kills that are left.
func killOperator(t *testing.T, w *world) {
	const betweenRests = 40
	for w.kills-w.tally[killed] > betweenRests {
		w.killAndRestart(t, betweenRests)
		w.fleet.converge(t)
	}
	w.killAndRestart(t, w.kills-w.tally[killed])
}
