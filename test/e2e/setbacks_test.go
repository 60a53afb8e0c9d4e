package e2e

import (
	"testing"
	"time"

	helmrelease "helm.sh/helm/v3/pkg/release"

	"github.com/skeg-operator/skeg/test/harness"
)

func TestAFailedUpgradeIsRetriedWithBackOff(t *testing.T) {
	t.Parallel()
	w := newWatch(t)
	operator := w.operate(t, quickTimer)
	r := w.release(t).install("", door)
	failures := []string{"action=upgrade", "result=failed"}

	start := time.Now()
	r.set("port: 70000")
	operator.ExpectMetric(t, 3, "skeg_release_actions_total", failures...)
	if elapsed := time.Since(start); elapsed < 12*time.Second {
		t.Errorf("three attempts took only %s, though the pauses are 5 and 10 seconds", elapsed)
	}
	// Waiting would take 20, 40, 80 and 160 seconds, which is beyond the test's patience.
	for attempt := 4.0; attempt <= 8; attempt++ {
		r.annotate("skeg.dev/reconcile-now: attempt-" + harness.JSON(attempt))
		operator.ExpectMetric(t, attempt, "skeg_release_actions_total", failures...)
	}
	r.set("port: 9000")
	r.Expect("svc/door", fields{"/spec/ports/0/port": 9000})
	r.Expect(r.cr, healthy)
	// The failures have left no records behind.
	r.expectHistory("2 deployed")
}

func TestAReleaseNameCannotBeTakenByAnotherResource(t *testing.T) {
	t.Parallel()
	first, second := newWatch(t), newWatch(t)
	second.chart = first.chart
	operator := cluster.StartOperator(t, harness.OperatorOptions{Watches: watchesFile(first, second), Args: []string{withoutTimer}})
	winner := first.release(t).install("region: first", tuning)
	winner.keep("cm/tuning", uid, "/data", "/metadata/ownerReferences")

	loser := second.releaseIn(t, winner.Namespace, winner.name).create("region: second", tuning)
	loser.wantComplaint(first.kind)
	loser.Delete(loser.cr)
	loser.ExpectGone(loser.cr)
	operator.AwaitIdle(t)
	winner.verify()
	winner.expectHistory("1 deployed")
}

func TestALostHashKeyRollsNothingAndHidesNoEdit(t *testing.T) {
	t.Parallel()
	w, home := newWatch(t, "drift: {strategy: spec-hash}"), cluster.Namespace(t)
	operator := cluster.NewOperator(t, harness.OperatorOptions{Watches: w.String(), Args: []string{quickTimer}})
	var err error
	operator.User, err = cluster.InNamespace(operator.User, home.Name)
	harness.Must(t, err)
	operator.Start(t)
	r := w.release(t)
	r.Create(object("Service", "upstream", "spec: {ports: [{port: 81}]}"))
	r.install("", api, note("page"), token, gateway)
	r.keep("deploy/api", "/spec", rollouts)
	r.keep("secret/token", "/data")
	oldRecord := harness.Field(r.Expect("deploy/api", fields{hashRecord: harness.Present}), hashRecord)
	operator.AwaitIdle(t)

	operator.Stop(t)
	home.Delete("secret/skeg-hash-key")
	r.Patch("cm/page", "{data: {margin: scribbled}}")
	operator.Start(t)
	home.Expect("secret/skeg-hash-key", fields{"/data/key": harness.Present})
	r.Expect("cm/page", bySpecHash)
	r.Expect("deploy/api", fields{hashRecord: harness.Matcher{Description: "a new record",
		Accepts: func(record any) bool { return record != nil && record != oldRecord }}})
	operator.AwaitReconciles(t, 2)
	r.verify()
	r.expectHistory("1 deployed")
}

func TestAPendingRevisionOfTheHelmCLIGetsTimeToFinish(t *testing.T) {
	t.Parallel()
	w := newWatch(t)
	w.operate(t, withoutTimer)
	r := w.release(t).install("", tuning)
	pending := r.history()[0]
	pending.Version, pending.Info.Status = 2, helmrelease.StatusPendingUpgrade
	pending.Info.LastDeployed.Time = time.Now()

	start := time.Now()
	harness.Must(t, r.records().Create(pending))
	r.expectHistory("1 deployed")
	if elapsed := time.Since(start); elapsed < 8*time.Second {
		t.Errorf("the revision was cleared after %s, though it has 10 seconds", elapsed)
	}
}
