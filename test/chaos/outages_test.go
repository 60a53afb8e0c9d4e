package chaos

import (
	"net/http"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/skeg-operator/skeg/test/harness"
)

// play is one ConfigMap. With playHealth, the first act is healthy, a bad one fails, and any other is healthy once it has been seen.
const (
	play       = "{apiVersion: v1, kind: ConfigMap, metadata: {name: '{{ .Release.Name }}'}, data: {act: '{{ .Values.act }}', text: kept}}"
	playHealth = `health: [{healthy: "object.data.act == 'first' || 'seen' in object.data", failed: "object.data.act == 'bad'"}]`
)

// nextAct restarts the operator with a new recipe.
func nextAct(t *testing.T, operator *harness.Operator, act string) {
	operator.Stop(t)
	operator.Watches = strings.Replace(operator.Watches, "act: first", "act: "+act, 1)
	operator.Start(t)
}

func unavailable(w http.ResponseWriter, _ *http.Request) {
	refuse(w, http.StatusServiceUnavailable, metav1.StatusReasonServiceUnavailable)
}

func TestInstallsWaitUntilEveryNamespaceIsListed(t *testing.T) {
	cluster, operator := startLone(t, play, "overrideValues: {act: first}, rollout: {}, upgrade: {onUnhealthy: rollback}, "+playHealth)
	listed, unlisted := cluster.Namespace(t), cluster.Namespace(t)
	p, user := startProxy(t, cluster, operator.User)
	operator.User, operator.Env = user, []string{"WATCH_NAMESPACE=" + listed.Name + "," + unlisted.Name}
	operator.Start(t)
	unlisted.Create(lone("canary", ""))
	unlisted.Expect("lone/canary", settled(1, 1))
	harness.Eventually(t, func() error {
		kept := cluster.In(t, "default").List("secret", "skeg.dev/recipe-of")
		return harness.Fields{"/metadata/annotations/skeg.dev~1rolled-out": "true"}.Check(&kept[0])
	})
	nextAct(t, operator, "bad")
	unlisted.ExpectCondition("lone/canary", "UpToDate", "False", "RolledBack")

	// Only the namespace that cannot be listed could tell the next process of the halt.
	operator.Stop(t)
	p.spoil.Store(new(func(r *http.Request) http.HandlerFunc {
		if strings.HasSuffix(r.URL.Path, unlisted.Name+"/lones") {
			return unavailable
		}
		return nil
	}))
	listed.Create(lone("new", ""))
	operator.Launch(t)
	listed.Expect("lone/new", harness.Fields{"/status/observedGeneration": 1})
	operator.AwaitIdle(t)
	if early := listed.Get("cm/new"); early != nil {
		t.Fatalf("a resource was installed before the halt was known: %s", harness.JSON(early))
	}
	p.spoil.Store(nil)
	listed.Expect("cm/new", harness.Fields{"/data/act": "first"})
}

// etcd may be restored while a load balancer answers for the API server, and the server then refuses all until it is ready.
func TestWritesWaitForAServerThatIsDownBehindAProxy(t *testing.T) {
	cluster, operator := startLone(t, play, "")
	p, user := startProxy(t, cluster, operator.User)
	operator.User, operator.Args = user, []string{"--reconcile-period=1s"}
	operator.Start(t)
	ns := cluster.Namespace(t)
	ns.Create(lone("main", "act: first"))
	ns.Expect("lone/main", settled(1, 1))

	for _, code := range []int{http.StatusServiceUnavailable, http.StatusUnauthorized, http.StatusBadGateway} {
		p.spoil.Store(new(func(r *http.Request) http.HandlerFunc {
			if !strings.HasSuffix(r.URL.Path, "/lones") && r.URL.Path != "/readyz" {
				return nil
			}
			return func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(code) }
		}))
		p.cutWatches()
		// That is well past the five seconds for which a server's own refusals hold writes.
		harness.Sleep(t, 10*time.Second)
		ns.Patch("cm/main", "{data: {text: scribbled}}")
		harness.Sleep(t, 3*time.Second)
		if err := ns.Check("cm/main", harness.Fields{"/data/text": "scribbled"}); err != nil {
			t.Errorf("the operator has written in spite of the code %d: %v", code, err)
		}
		p.spoil.Store(nil)
		ns.Expect("cm/main", harness.Fields{"/data/text": "kept"})
	}
}

func TestUnansweredReadsDoNotFailASoak(t *testing.T) {
	cluster, operator := startLone(t, play, "overrideValues: {act: first}, rollout: {soak: 1h}, upgrade: {healthTimeout: 1s, onUnhealthy: rollback}")
	p, user := startProxy(t, cluster, operator.User)
	operator.User, operator.Args = user, []string{"--reconcile-period=1s"}
	operator.Start(t)
	ns := cluster.Namespace(t)
	ns.Create(lone("main", ""))
	ns.Expect("lone/main", settled(1, 1))
	nextAct(t, operator, "second")
	const soak = "/status/rollout/healthySince"
	since := harness.Field(ns.Expect("lone/main", harness.Fields{soak: harness.Present}), soak)

	// The next process has no cache to go by, and stays without one until the time for being healthy has run out.
	operator.Stop(t)
	p.spoil.Store(new(func(r *http.Request) http.HandlerFunc {
		if strings.Contains(r.URL.Path, "/configmaps") {
			return unavailable
		}
		return nil
	}))
	operator.Start(t)
	ns.ExpectCondition("lone/main", "Drifted", "Unknown", "CheckFailed")
	operator.AwaitReconciles(t, 3)
	p.spoil.Store(nil)
	ns.Expect("lone/main", harness.Fields{"/status/conditions/[type=Drifted]/reason": "InSync"})
	harness.Must(t, ns.Check("lone/main", harness.Fields{soak: since, "/status/deployedRelease/revision": 2, "/status/rollout/failed": nil}))
	harness.Must(t, ns.Check("cm/main", harness.Fields{"/data/act": "second"}))
}
