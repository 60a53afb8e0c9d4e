package e2e

import (
	"errors"
	"strings"
	"sync/atomic"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/skeg-operator/skeg/test/controlplane"
	"github.com/skeg-operator/skeg/test/harness"
)

// underEachStrategy installs a release, and calls test with its operator once that is idle.
func underEachStrategy(t *testing.T, templates []string, test func(t *testing.T, r *release)) {
	t.Helper()
	watches := watchPerStrategy(t)
	for i, strategy := range harness.Strategies {
		t.Run(strategy, func(t *testing.T) {
			operator := watches[i].operate(t, withoutTimer)
			r := watches[i].release(t).install("", templates...)
			r.strategy, r.operator = strategy, operator
			r.wantDrifted("False", "InSync")
			r.want("deploy/api", fields{rollouts: "1"})
			operator.AwaitIdle(t)
			test(t, r)
		})
	}
}

// requestsFor returns the dry runs and the writes that the operator has sent for a resource of the release, after a mark.
func (r *release) requestsFor(resource string, mark int) (dryRuns, writes []controlplane.Request) {
	r.t.Helper()
	r.operator.AwaitIdle(r.t)
	all := filter(r.operator.Requests(r.t)[mark:], func(request controlplane.Request) bool { return r.concerns(request) && request.Resource == resource })
	return filter(all, controlplane.Request.IsDryRun), filter(all, controlplane.Request.IsWrite)
}

func TestTheWriteItselfConfirmsAnEdit(t *testing.T) {
	t.Parallel()
	underEachStrategy(t, objects(api, tuning, door), func(t *testing.T, r *release) {
		wantWrites := 1
		if r.strategy == "spec-hash" {
			// The second stores the hash.
			wantWrites = 2
		}
		if dryRuns, writes := r.requestsFor("configmaps", 0); len(dryRuns) > 0 || len(writes) != wantWrites {
			t.Errorf("installing a ConfigMap took %v and %v, want %d writes", dryRuns, writes, wantWrites)
		}
		if dryRuns, _ := r.requestsFor("services", 0); len(dryRuns) > 0 {
			t.Errorf("installing a Service took %v", dryRuns)
		}
		if r.strategy == "spec-hash" {
			for _, ref := range []string{"deploy/api", "cm/tuning", "svc/door"} {
				r.want(ref, fields{hashRecord: harness.Present})
			}
		}

		for _, image := range []string{"edited:1", "edited:2"} {
			mark := len(r.operator.Requests(t))
			r.As("person").Edit("deploy/api", serverPatch("image: "+image))
			r.want("deploy/api", fields{server + "/image": "app:v1"})
			// A check may follow, when the controller has noted the new revision.
			if dryRuns, writes := r.requestsFor("deployments", mark); len(dryRuns) > 0 && dryRuns[0].Time.Before(writes[0].Time) {
				t.Errorf("the repair of %s waited for %v", image, dryRuns[0])
			}
			r.want("deploy/api", fields{"/status/observedGeneration": r.field("deploy/api", "/metadata/generation")})
			r.operator.AwaitIdle(t)
		}
		r.ExpectEvent("DriftCorrected", "/image", "person")
	})
}

// A webhook that arrives after the install makes the server answer otherwise than it last did.
func TestANewWebhookIsNoDrift(t *testing.T) {
	t.Parallel()
	const label, mirrored = "mirrored", "mirror.example.com/app:v1"
	var mirroring atomic.Value
	cluster.StartWebhook(t, label, func(workload *unstructured.Unstructured, _ bool) error {
		if container, ok := harness.Field(workload, server).(map[string]any); ok && mirroring.Load() == workload.GetNamespace() {
			container["image"] = mirrored
		}
		return nil
	})
	labelled := strings.Replace(api, "name: api", "name: api, labels: {"+label+": always}", 1)

	t.Run("its own change is not written over", func(t *testing.T) {
		underEachStrategy(t, objects(labelled), func(t *testing.T, r *release) {
			mirroring.Store(r.Name)
			mark := len(r.operator.Requests(t))
			r.As("person").Patch("deploy/api", "{metadata: {labels: {unrelated: label}}}")
			r.awaitDryRun(mark)
			// Only the memo of spec-hash may be written.
			if _, writes := r.requestsFor("deployments", mark); len(writes) > 0 && r.strategy != "spec-hash" {
				t.Errorf("the operator made %v", writes)
			}
			r.want("deploy/api", fields{server + "/image": mirrored})
			r.expectNoDriftEvent()
		})
	})
	t.Run("a write that changes nothing is not reported", func(t *testing.T) {
		underEachStrategy(t, objects(labelled), func(t *testing.T, r *release) {
			mirroring.Store(r.Name)
			mark := len(r.operator.Requests(t))
			r.As("person").Edit("deploy/api", serverPatch("image: edited"))
			r.awaitDryRun(mark)
			r.want("deploy/api", fields{server + "/image": mirrored, rollouts: "2"})
			r.wantDrifted("False", "InSync")
			r.expectNoDriftEvent()
		})
	})
}

func (r *release) awaitDryRun(mark int) {
	r.t.Helper()
	harness.Eventually(r.t, func() error {
		if dryRuns, _ := r.requestsFor("deployments", mark); len(dryRuns) == 0 {
			return errors.New("the operator has made no dry run")
		}
		return nil
	})
}
