package e2e

import (
	"testing"

	"github.com/skeg-operator/skeg/test/harness"
)

func TestAHookThatTimesOutFailsItsAction(t *testing.T) {
	t.Parallel()
	w := newWatch(t)
	w.operate(t, withoutTimer, "--helm-timeout=2s")
	t.Run("an install", func(t *testing.T) {
		t.Parallel()
		r := w.release(t).create("", tuning, hookJob("pre-install"))
		r.ExpectCondition(r.cr, "ReleaseFailed", "True", "InstallError", "chore", "timed out")
		r.ExpectGone("cm/tuning")
		r.setTemplate(1, "")
		r.Expect(r.cr, healthy)
		r.Expect("cm/tuning", nil)
	})
	t.Run("an upgrade", func(t *testing.T) {
		t.Parallel()
		r := w.release(t).install("", tuning, hookJob("post-upgrade"))
		r.set("region: west")
		r.ExpectCondition(r.cr, "ReleaseFailed", "True", "UpgradeError", "chore", "timed out")
		r.Expect("cm/tuning", fields{"/data/region": "nowhere"})
		r.setTemplate(1, "")
		r.Expect(r.cr, healthy)
		r.Expect("cm/tuning", fields{"/data/region": "west"})
	})
	t.Run("an uninstall", func(t *testing.T) {
		t.Parallel()
		r := w.release(t).install("", viewer, hookJob("pre-delete"))
		r.Delete(r.cr)
		r.ExpectCondition(r.cr, "ReleaseFailed", "True", "UninstallError", "chore", "timed out")
		harness.Must(t, r.Check("clusterrole/"+r.Name, nil))
		r.annotate(stockPrefix + `uninstall-disable-hooks: "true"`)
		r.ExpectGone(r.cr)
		r.ExpectGone("clusterrole/" + r.Name)
	})
}

func TestARepairDoesNotWaitBehindUpgrades(t *testing.T) {
	t.Parallel()
	w := newWatch(t)
	w.operate(t, withoutTimer, "--max-concurrent-reconciles=1", "--helm-timeout=1h")
	other := w.release(t).install("", note("page"))
	stuck := []*release{w.release(t), w.release(t)}
	for _, r := range stuck {
		r.install("", tuning, hookJob("pre-upgrade")).set("region: west")
		r.Expect("job/chore", nil)
	}
	other.scribble("page")
	other.Expect("cm/page", repaired)
	for _, r := range stuck {
		harness.Must(t, r.Check("cm/tuning", fields{"/data/region": "nowhere"}))
		r.finishHooks("cm/tuning", fields{"/data/region": "west"})
	}
}

func TestAnOperatorKilledAmidHooksRecoversAndLosesNothing(t *testing.T) {
	t.Parallel()
	w := newWatch(t)
	operator := w.operate(t, withoutTimer, "--max-concurrent-reconciles=4", "--helm-timeout=1h")
	installing := w.release(t).create("", tuning, disk, remembered, hookJob("post-install"))
	upgrading := w.release(t).install("", tuning, disk, remembered, hookJob("post-upgrade"))
	deleting := w.release(t).install("", viewer, hookJob("pre-delete"))
	upgrading.set("port: 9000")
	deleting.Delete(deleting.cr)
	for _, r := range []*release{installing, upgrading, deleting} {
		r.Expect("job/chore", nil)
	}
	for _, r := range []*release{installing, upgrading} {
		r.keep("pvc/disk", uid)
		r.keep("secret/vault", uid, "/data")
	}

	operator.Kill()
	operator.Start(t)
	for _, r := range []*release{installing, upgrading} {
		r.finishHooks(r.cr, fields{"/status/observedGeneration": r.Get(r.cr).GetGeneration(), "/status/conditions/[type=Deployed]/status": "True"})
		r.finishHooks(r.cr, healthy)
	}
	upgrading.finishHooks(upgrading.cr, harness.Condition("Deployed", "True", "UpgradeSuccessful"))
	deleting.finishHooks(deleting.cr, nil)
	deleting.ExpectGone("clusterrole/" + deleting.Name)
	operator.AwaitIdle(t)
	for _, r := range []*release{installing, upgrading} {
		r.verify()
		harness.Must(t, r.Check("pvc/disk", fields{"/metadata/deletionTimestamp": nil}))
		if history := r.history(); len(history) != 1 || history[0].Info.Status != "deployed" {
			r.expectHistory("one revision, deployed")
		}
	}
}
