package chaos

import (
	"fmt"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/skeg-operator/skeg/test/harness"
)

// Each fault is over when inflict returns.
var faults = []struct {
	name    string
	slow    bool
	inflict func(*testing.T, *world)
}{
	{"strategies are killed", false, func(t *testing.T, w *world) { signalStrategies(t, w, syscall.SIGKILL, scale(2, 10)) }},
	{"strategies are frozen", true, func(t *testing.T, w *world) { signalStrategies(t, w, syscall.SIGSTOP, 1) }},
	{"the network delays, drops and refuses", false, disturbRequests},
	{"an admission webhook is down", false, takeWebhookDown},
	{"a CRD is deleted and installed again", false, reinstallCRD},
	{"the API server restarts", true, restartAPIServer},
	{"an aggregated API is down", false, takeAggregatedAPIDown},
	{"the operator is killed", false, killOperator},
	{"the leader is killed", true, killLeader},
}

func signalStrategies(t *testing.T, w *world, signal syscall.Signal, rounds int) {
	signalled := 0
	for range rounds {
		w.churn(t, 3)
		for _, child := range w.operator.Children(t) {
			if syscall.Kill(child.PID, signal) == nil {
				signalled++
			}
		}
	}
	w.fleet.editEachKind(t)
	if signalled < len(harness.Strategies) {
		t.Fatalf("only %d strategy processes were found", signalled)
	}
	t.Logf("%d processes got signal %d", signalled, signal)
}

func disturbRequests(t *testing.T, w *world) {
	w.proxy.disturbing.Store(true)
	for range scale(2, 12) {
		w.churn(t, 10)
		// Without a breather, most releases would be replaced before the slowed operator got to them.
		w.pause(t, scale(time.Second, 8*time.Second))
		w.proxy.cutWatches()
	}
	w.proxy.disturbing.Store(false)
	t.Logf("%d requests were disturbed", w.proxy.disturbed.Load())
	if w.proxy.disturbed.Load() == 0 {
		t.Fatal("the proxy did nothing")
	}
}

func takeWebhookDown(t *testing.T, w *world) {
	w.fleet.editEachKind(t)
	w.webhook.Down.Store(true)
	defer w.webhook.Down.Store(false)
	w.churn(t, scale(10, 80))
}

func reinstallCRD(t *testing.T, w *world) {
	const crd = "crd/receipts." + harness.Group
	admin := w.cluster.In(t, "")
	admin.Delete(crd)
	admin.ExpectGone(crd)
	w.churn(t, scale(6, 40))
	w.cluster.DefineKind(t, receipt)
}

func restartAPIServer(t *testing.T, w *world) {
	for range 3 {
		w.churn(t, 8)
		w.cluster.KillAPIServer()
		w.pause(t, 3*time.Second)
		harness.Must(t, w.cluster.StartAPIServer(t.Context()))
	}
	w.churn(t, 8)
}

// takeAggregatedAPIDown registers an API whose Service does not exist, which makes discovery fail in part.
// The operator has to start and to work all the same.
func takeAggregatedAPIDown(t *testing.T, w *world) {
	const service = "apiservice/v1.absent." + harness.Group
	admin := w.cluster.In(t, "")
	admin.Create(`{apiVersion: apiregistration.k8s.io/v1, kind: APIService, metadata: {name: v1.absent.` + harness.Group + `},
  spec: {group: absent.` + harness.Group + `, version: v1, groupPriorityMinimum: 1, versionPriority: 1, service: {namespace: default, name: absent}}}`)
	admin.ExpectCondition(service, "Available", "False", "")
	w.churn(t, scale(3, 20))
	w.operator.Stop(t)
	w.operator.Start(t)
	w.churn(t, scale(6, 20))
	w.fleet.converge(t)
	admin.Delete(service)
}

func killOperator(t *testing.T, w *world) {
	kills, amidHelm := scale(6, 100), 0
	for i := 1; i <= kills; i++ {
		w.churn(t, 1+w.random.IntN(3))
		children := w.operator.Children(t)
		w.operator.Kill()
		expectNothingLeft(t, w.operator, children)
		if len(w.fleet.home(t).List("secret", "owner=helm,status in (pending-install,pending-upgrade,pending-rollback,uninstalling)")) > 0 {
			amidHelm++
		}
		if w.random.IntN(5) == 0 {
			w.operator.Launch(t) // The next kill may land in its start-up.
		} else {
			w.operator.Start(t)
			w.pause(t, time.Second)
		}
		if i%20 == 0 {
			w.fleet.converge(t)
		}
	}
	t.Logf("%d kills, after %d of which a revision was unfinished", kills, amidHelm)
}

func killLeader(t *testing.T, w *world) {
	w.operator.Stop(t)
	options := w.operator.OperatorOptions
	options.Args = slices.Concat(options.Args, []string{"--leader-elect", "--leader-election-id=chaos", "--leader-election-namespace=default"})
	leader, standby := w.cluster.StartOperator(t, options), w.cluster.NewOperator(t, options)
	for range 3 {
		leader.ExpectMetric(t, 1, "leader_election_master_status")
		standby.Start(t)
		w.churn(t, 10)
		children := leader.Children(t)
		leader.Kill()
		expectNothingLeft(t, leader, children)
		w.churn(t, 5)
		w.fleet.converge(t)
		leader, standby = standby, leader
	}
	leader.Stop(t)
	w.operator.Start(t)
}

func kindOf(strategy int) string { return fmt.Sprint("Ledger", strategy) }
