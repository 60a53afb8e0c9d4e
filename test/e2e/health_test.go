package e2e

import (
	"testing"
)

func TestTheGateWaitsForAJobThatTheUpgradeHasStarted(t *testing.T) {
	t.Parallel()
	w := newWatch(t, patientGate)
	operator := w.operate(t, withoutTimer)
	task := func(name string) string {
		return object("Job", name, "spec: {template: {spec: {restartPolicy: Never, containers: [{name: task, image: task}]}}}")
	}
	r := w.release(t).installReady("", note("page"), task("endless"), onlyIn("west", task("migrate")))
	r.set("version: v2")
	r.ExpectEvent("UpgradeSuccessful", "revision 2")

	r.set("region: west")
	r.ExpectCondition(r.cr, "Deployed", "True", "AwaitingHealth")
	// Neither new values nor a restart end the wait.
	r.set("version: v3")
	r.Expect(r.cr, fields{"/status/deployedRelease/revision": 4})
	operator.Kill()
	operator.Start(t)
	operator.AwaitIdle(t)
	r.ExpectCondition(r.cr, "Deployed", "True", "AwaitingHealth")
	r.FinishPods()
	r.ExpectEvent("UpgradeSuccessful", "revision 4")
}

func TestWhatWasUnhealthyBeforeCannotFailAnUpgrade(t *testing.T) {
	t.Parallel()
	w := newWatch(t, patientGate)
	w.operate(t, withoutTimer)
	r := w.release(t).install("version: bad", front, tuning)
	r.failDeployment("deploy/front")
	r.ExpectCondition(r.cr, "Ready", "False", "Unhealthy", "failed")
	r.set("region: west")
	r.ExpectEvent("UpgradeSuccessful", "revision 2")
	r.Expect("cm/tuning", fields{"/data/region": "west"})
}

func TestAnUnboundClaimIsHealthyOnlyIfItWaitsForAConsumer(t *testing.T) {
	t.Parallel()
	w := newWatch(t)
	w.operate(t, withoutTimer)
	r := w.release(t)
	r.install("", object("PersistentVolumeClaim", "backups", "spec: {storageClassName: "+r.Name+", accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}"))
	r.ExpectCondition(r.cr, "Ready", "False", "Unhealthy", "storage class "+r.Name+" does not exist")
	r.Create("{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: " + r.Name + "}, provisioner: disk.test, volumeBindingMode: WaitForFirstConsumer}")
	r.ExpectCondition(r.cr, "Ready", "True", "")
	r.Patch("pvc/backups", "{metadata: {annotations: {volume.kubernetes.io/selected-node: one}}}")
	r.ExpectCondition(r.cr, "Ready", "False", "Unhealthy", "not bound")
}

func TestNewValuesLeaveARolledBackReleaseOnItsGoodRecipe(t *testing.T) {
	t.Parallel()
	for name, keys := range map[string][]string{"in a rollout": {patientGate, canariesFirst}, "with none": {patientGate}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFleet(t, 1, keys...)
			r := f.releases[0]
			f.offer("2.0.0", "bad")
			r.expectImage("bad")
			r.failDeployment("deploy/shop0")
			r.expectStanding("RolledBack")
			for _, text := range []string{"second", "first"} {
				r.set("part: {text: " + text + "}")
				r.Expect("cm/shop0", fields{"/data/text": text, "/data/of": "1.0.0"})
				r.ExpectCondition(r.cr, "Ready", "True", "")
				r.expectStanding("RolledBack", "good recipe")
				f.operator.Kill()
				f.operator.Start(t)
			}
			r.annotate("skeg.dev/reconcile-now: again")
			r.expectImage("bad")
		})
	}
}

func TestWhenNoneIsHealthyTheUnhealthyArePacedAndCanHalt(t *testing.T) {
	t.Parallel()
	f := newFleet(t, 3, hastyGate, "rollout: {maxConcurrent: 1}")
	mark := len(f.operator.Requests(t))
	f.watch.keys = append(f.watch.keys, `health: [{match: {kind: Deployment}, healthy: "false"}]`)
	f.offer("2.0.0", "two")
	f.releases[2].expectStanding("Halted")
	f.releases[0].expectStanding("RolledBack")
	f.expectOrder(mark, "shop0")
}

func TestAPinNeverPicksARecipeThatHasFailed(t *testing.T) {
	t.Parallel()
	f := newFleet(t, 2, patientGate, canariesFirst)
	f.offer("1.0.0", "bad")
	f.releases[0].expectImage("bad")
	f.releases[0].failDeployment("deploy/shop0")
	f.releases[1].expectStanding("Halted")
	f.operator.AwaitIdle(t)
	f.offer("2.0.0", "two")
	f.expectAll("two")
	f.releases[1].annotate("skeg.dev/pin: 1.0.0")
	f.releases[1].expectImage("one")
}
