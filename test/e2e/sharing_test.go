package e2e

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/skeg-operator/skeg/test/controlplane"
	"github.com/skeg-operator/skeg/test/harness"
)

func TestAStandbyWritesNothingUntilTheLeaderGoes(t *testing.T) {
	t.Parallel()
	w, home := newWatch(t, "drift: {strategy: spec-hash}"), cluster.Namespace(t)
	elect := []string{"--leader-election-id=crown", "--leader-election-namespace=" + home.Name}
	leader := w.operate(t, append(elect, "--leader-elect")...)
	r := w.release(t).install("", note("page"), token)
	r.keep("secret/token", "/data")
	standby := w.operate(t, append(elect, "--enable-leader-election")...)
	harness.Eventually(t, func() error {
		if !slices.ContainsFunc(standby.Requests(t), func(q controlplane.Request) bool { return q.Resource == "leases" && q.Name == "crown" }) {
			return errors.New("the standby has not asked for the lease")
		}
		return nil
	})
	r.scribble("page")
	r.Expect("cm/page", bySpecHash)
	if requests := filter(standby.Requests(t), r.concerns); len(requests) > 0 {
		t.Fatalf("the standby acted: %v", requests)
	}

	leader.Stop(t)
	r.scribble("page")
	r.Expect("cm/page", bySpecHash)
	standby.AwaitIdle(t)
	r.verify()
	r.expectHistory("1 deployed")
}

func TestOperatorsShareAKindBySelector(t *testing.T) {
	t.Parallel()
	w := newWatch(t)
	operators, releases := map[string]*harness.Operator{}, map[string]*release{}
	for _, shard := range []string{"even", "odd"} {
		w.keys = []string{"selector: {matchLabels: {shard: " + shard + "}}"}
		operators[shard] = w.operate(t, withoutTimer)
	}
	for _, shard := range []string{"even", "odd", "neither"} {
		releases[shard] = w.release(t)
		releases[shard].metadata = "labels: {shard: " + shard + "}"
		releases[shard].create("", note("page"), token)
	}
	for shard := range operators {
		r := releases[shard]
		r.ExpectCondition(r.cr, "Deployed", "True", "")
		r.scribble("page")
		r.Expect("cm/page", repaired)
	}
	for shard, operator := range operators {
		operator.AwaitIdle(t)
		for other, r := range releases {
			if requests := filter(operator.Requests(t), r.concerns); other != shard && len(requests) > 0 {
				t.Errorf("the %s operator asked about the %s release: %v", shard, other, requests)
			}
		}
	}

	// A resource that changes shards is not uninstalled, or installed again.
	moved := releases["odd"]
	moved.keep("secret/token", uid, "/data")
	mark := len(operators["odd"].Requests(t))
	moved.Patch(moved.cr, "{metadata: {labels: {shard: even}}}")
	operators["odd"].AwaitIdle(t)
	moved.scribble("page")
	moved.Expect("cm/page", repaired)
	moved.expectNoObjectWrite(operators["odd"].Requests(t)[mark:])
	moved.verify()
	moved.expectHistory("1 deployed")
}

func TestWatchNamespaceNeedsNoRightsElsewhere(t *testing.T) {
	t.Parallel()
	w := newWatch(t, "drift: {strategy: spec-hash}", "valuesFrom: [{kind: Secret, name: placement, key: region, targetPath: region, optional: true}]")
	inside, outside := []*release{w.release(t), w.release(t)}, w.release(t)
	user, err := cluster.ServiceAccount(t.Context(), inside[0].Name, "operator")
	harness.Must(t, err)
	for _, r := range inside {
		harness.Must(t, cluster.Grant(t.Context(), user, r.Name, scaffoldedRole(w)...))
	}
	outside.create("", tuning)
	operator := cluster.StartOperator(t, harness.OperatorOptions{
		Watches: w.String(), User: user, Args: []string{withoutTimer}, Env: []string{"WATCH_NAMESPACE=" + inside[0].Name + "," + inside[1].Name},
	})
	for _, r := range inside {
		r.install("", tuning, note("page"))
		placedIn("far-north")(r)
		r.Expect("cm/tuning", fields{"/data/region": "far-north"})
		r.scribble("page")
		r.Expect("cm/page", bySpecHash)
	}
	inside[0].Expect("secret/skeg-hash-key", nil)
	harness.Must(t, outside.Check(outside.cr, fields{"/status": nil}))
	namespaced := []string{"secrets", "configmaps", strings.ToLower(w.kind) + "s"}
	if wide := filter(operator.Requests(t), func(q controlplane.Request) bool {
		return slices.Contains(namespaced, q.Resource) && q.Namespace != inside[0].Name && q.Namespace != inside[1].Name
	}); len(wide) > 0 {
		t.Errorf("requests beyond the two namespaces: %v", wide)
	}
}
