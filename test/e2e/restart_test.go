package e2e

import (
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/skeg-operator/skeg/test/controlplane"
	"github.com/skeg-operator/skeg/test/harness"
)

// After a restart, dry-run-hash dry-runs every object. A webhook holds one of those dry runs here.
func TestARepairDoesNotWaitForTheChecksOfUneditedObjects(t *testing.T) {
	t.Parallel()
	const label = "held"
	var holding, held atomic.Bool
	gate := make(chan struct{})
	cluster.StartWebhook(t, label, func(*unstructured.Unstructured, bool) error {
		if holding.Load() {
			held.Store(true)
			<-gate
		}
		return nil
	})
	letGo := sync.OnceFunc(func() { close(gate) })
	t.Cleanup(letGo)
	w := newWatch(t, "drift: {strategy: dry-run-hash}")
	operator := w.operate(t, withoutTimer)
	r := w.release(t).install("", note("edited"), note("pruned"), strings.Replace(note("untouched"), "name: untouched", "name: untouched, labels: {"+label+": always}", 1))
	operator.AwaitIdle(t)
	operator.Stop(t)
	r.As("person").Patch("cm/edited", "{data: {text: scribble}}")
	// A removal leaves no manager behind, so only the check finds it.
	r.As("person").Patch("cm/pruned", "{data: {text: null}}")
	holding.Store(true)

	mark := len(operator.Requests(t))
	operator.Start(t)
	r.want("cm/edited", fields{"/data/text": "original"})
	harness.Eventually(t, func() error {
		if !held.Load() {
			return fmt.Errorf("cm/untouched has not been checked: %v", operator.Requests(t)[mark:])
		}
		return nil
	})
	// The server gives up on the webhook in the end, and so would let any repair through.
	if ended := filter(operator.Requests(t)[mark:], func(q controlplane.Request) bool { return q.Name == "untouched" }); len(ended) > 0 {
		t.Errorf("the repair came only after %v", ended)
	}
	letGo()
	r.want("cm/pruned", fields{"/data/text": "original"})
	r.wantDrifted("False", "InSync")
}

func TestOnlyARepairGoesByTheFirstListOfConfigMaps(t *testing.T) {
	t.Parallel()
	w := newWatch(t, `health: [{match: {kind: ConfigMap, name: judged}, healthy: "true"}]`)
	operator := w.operate(t, withoutTimer)
	r := w.release(t).install("", note("plain"), note("judged"), tuning, door)
	r.operator = operator
	operator.AwaitIdle(t)
	operator.Stop(t)
	mark := len(operator.Requests(t))
	expectReads := func(name string, want int) {
		t.Helper()
		operator.AwaitIdle(t)
		reads := filter(operator.Requests(t)[mark:], func(q controlplane.Request) bool { return q.Verb == "get" && q.Name == name })
		if len(reads) != want {
			t.Errorf("%s was read by %v, want %d requests", name, reads, want)
		}
	}

	operator.Start(t)
	operator.AwaitPasses(t, 1)
	expectReads("judged", 1)
	expectReads("plain", 0)
	for resource, wantCached := range map[string]bool{"configmaps": true, "services": false} {
		lists := filter(operator.Requests(t)[mark:], func(q controlplane.Request) bool { return q.Verb == "list" && q.Resource == resource })
		if len(lists) != 1 || strings.Contains(lists[0].URI, "resourceVersion=0") != wantCached {
			t.Errorf("got %v, want one list of %s; from the server's cache: %v", lists, resource, wantCached)
		}
	}

	for i, region := range []string{"west", "north"} {
		r.set("region: " + region)
		r.wantRevision(i + 2)
		expectReads("plain", 1)
		expectReads("door", 0)
	}
}

// Before Kubernetes 1.31, or with an old etcd, a consistent list costs as much as all the namespace's Secrets.
func TestOnlyAStepReadsKnownRecordsFromEtcd(t *testing.T) {
	t.Parallel()
	w := newWatch(t)
	operator := w.operate(t, withoutTimer)
	r := w.release(t).install("", tuning)
	operator.AwaitIdle(t)
	operator.Stop(t)
	mark := len(operator.Requests(t))
	expectLists := func(cached, leastConsistent int) {
		t.Helper()
		operator.AwaitIdle(t)
		lists := filter(operator.Requests(t)[mark:], func(q controlplane.Request) bool {
			return q.Verb == "list" && q.Resource == "secrets" && q.Namespace == r.Name
		})
		fromCache := filter(lists, func(q controlplane.Request) bool { return strings.Contains(q.URI, "resourceVersion=0") })
		// A cache that is a moment behind an upgrade costs one more.
		if consistent := len(lists) - len(fromCache); len(fromCache) != cached || consistent < leastConsistent || consistent > 2*leastConsistent {
			t.Errorf("got %v, want %d from the server's cache and %d consistent", lists, cached, leastConsistent)
		}
	}

	operator.Start(t)
	operator.AwaitPasses(t, 1)
	expectLists(1, 0)
	r.set("region: west")
	r.wantRevision(2)
	expectLists(2, 1)
}
