package e2e

import (
	"errors"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/skeg-operator/skeg/test/controlplane"
	"github.com/skeg-operator/skeg/test/harness"
)

// apiLabelled returns a Deployment that the webhook for a label sees.
func apiLabelled(label string) string {
	return strings.Replace(api, "name: api", "name: api, labels: {"+label+": always}", 1)
}

// forecastTries is how many installs a test may make until one has had its memos. An install waits only a second for them.
const forecastTries = 5

// Under spec-hash, the first create that a webhook sees is the dry run for the workload's memo.
func TestAWorkloadIsCreatedWithItsMemo(t *testing.T) {
	t.Parallel()
	const label = "forecast"
	for name, c := range map[string]struct {
		dryRun func(workload *unstructured.Unstructured) error
		writes int
	}{
		"the dry run is right":   {func(*unstructured.Unstructured) error { return nil }, 1},
		"the dry run is refused": {func(*unstructured.Unstructured) error { return errors.New("no dry runs here") }, 2},
		"the dry run is wrong": {func(workload *unstructured.Unstructured) error {
			return unstructured.SetNestedField(workload.Object, int64(7), "spec", "minReadySeconds")
		}, 2},
	} {
		t.Run(name, func(t *testing.T) {
			var creates atomic.Int32
			cluster.StartWebhook(t, label, func(workload *unstructured.Unstructured, isCreate bool) error {
				if isCreate && workload.GetKind() == "Deployment" && creates.Add(1) == 1 {
					return c.dryRun(workload)
				}
				return nil
			})
			w := newWatch(t, "drift: {strategy: spec-hash}")
			operator := w.operate(t, withoutTimer)
			var r *release
			for try := 1; ; try++ {
				creates.Store(0)
				mark := len(operator.Requests(t))
				r = w.release(t).install("", apiLabelled(label))
				r.operator = operator
				r.wantDrifted("False", "InSync")
				r.want("deploy/api", fields{hashRecord: harness.Present, rollouts: "1", "/spec/minReadySeconds": nil})
				r.expectNoDriftEvent()
				if _, writes := r.requestsFor("deployments", mark); len(writes) == c.writes {
					break
				} else if try == forecastTries {
					t.Fatalf("the install made %v, want %d writes", writes, c.writes)
				}
			}

			r.As("person").Patch("deploy/api", "{spec: {minReadySeconds: 7}}")
			r.want("deploy/api", fields{"/spec/minReadySeconds": nil, rollouts: "1"})
		})
	}
}

func TestASecretWithoutATypeIsCreatedWithItsMemo(t *testing.T) {
	t.Parallel()
	w := newWatch(t, "drift: {strategy: spec-hash}")
	operator := w.operate(t, withoutTimer)
	var writes []controlplane.Request
	for range forecastTries {
		mark := len(operator.Requests(t))
		r := w.release(t).install("", login)
		r.operator = operator
		r.wantDrifted("False", "InSync")
		r.want("secret/login", fields{hashRecord: harness.Present, "/type": "Opaque"})
		_, writes = r.requestsFor("secrets", mark)
		// The release's records are Secrets too.
		if writes = filter(writes, func(write controlplane.Request) bool { return write.Name == "login" }); len(writes) == 1 {
			return
		}
	}
	t.Errorf("the install made %v, want one write", writes)
}

func TestAnObjectThatIsStoredAsForecastIsJudgedOnce(t *testing.T) {
	t.Parallel()
	w := newWatch(t, "drift: {strategy: spec-hash}")
	operator := w.operate(t, withoutTimer)
	callsAfterInstall := func() float64 {
		r := w.release(t).install("", objects(api, tuning)...)
		r.wantDrifted("False", "InSync")
		r.want("deploy/api", fields{"/status/observedGeneration": 1})
		operator.AwaitIdle(t)
		return operator.Metrics(t).Sum("skeg_strategy_call_duration_seconds_count")
	}
	// The first install also has the strategy describe itself.
	calls := []float64{callsAfterInstall()}
	for i := range forecastTries {
		if calls = append(calls, callsAfterInstall()); calls[i+1] == calls[i]+1 {
			return
		}
	}
	t.Errorf("the calls came to %v, want an install that makes only the one for its memos", calls)
}

func TestAnInstallGoesOnWithoutADryRunThatHangs(t *testing.T) {
	t.Parallel()
	const label = "hanging-forecast"
	var creates atomic.Int32
	var gaveUp atomic.Bool
	overtaken := make(chan struct{})
	cluster.StartWebhook(t, label, func(workload *unstructured.Unstructured, isCreate bool) error {
		if !isCreate || workload.GetKind() != "Deployment" {
			return nil
		}
		switch creates.Add(1) {
		case 1:
			select {
			case <-overtaken:
			// Before the API server's own limit would end the wait.
			case <-time.After(25 * time.Second):
				gaveUp.Store(true)
			}
		case 2:
			close(overtaken)
		}
		return nil
	})
	w := newWatch(t, "drift: {strategy: spec-hash}")
	w.operate(t, withoutTimer)
	r := w.release(t).install("", apiLabelled(label))
	r.wantDrifted("False", "InSync")
	r.want("deploy/api", fields{hashRecord: harness.Present, rollouts: "1"})
	if gaveUp.Load() {
		t.Error("the workload was not created until its dry run had ended")
	}
}
