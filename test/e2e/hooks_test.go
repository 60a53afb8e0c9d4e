package e2e

import (
	"testing"

	"github.com/skeg-operator/skeg/test/harness"
)

func TestAHookThatTimesOutFailsItsAction(t *testing.T) {
	t.Parallel()
	w := newWatch(t)
	w.operate(t, withoutTimer, "--helm-timeout=4s")
	t.Run("an install", func(t *testing.T) {
		t.Parallel()
		r := w.release(t).create("", tuning, hook("pre-install"))
		r.ExpectCondition(r.cr, "ReleaseFailed", "True", "InstallError", "pre-install")
		r.ExpectGone("cm/tuning")
		r.finishHooks(r.cr, healthy)
		r.Expect("cm/tuning", nil)
	})
	t.Run("an upgrade", func(t *testing.T) {
		t.Parallel()
		r := w.release(t).install("", tuning, hook("post-upgrade"))
		r.set("region: west")
		r.ExpectCondition(r.cr, "ReleaseFailed", "True", "UpgradeError", "post-upgrade")
		r.Expect("cm/tuning", fields{"/data/region": "nowhere"})
		r.finishHooks(r.cr, healthy)
		r.Expect("cm/tuning", fields{"/data/region": "west"})
	})
	t.Run("an uninstall", func(t *testing.T) {
		t.Parallel()
		r := w.release(t).install("", viewer, hook("pre-delete"))
		r.Delete(r.cr)
		r.ExpectCondition(r.cr, "ReleaseFailed", "True", "UninstallError", "pre-delete")
		harness.Must(t, r.Check("clusterrole/"+r.Name, nil))
		r.finishHooks(r.cr, nil)
		r.ExpectGone("clusterrole/" + r.Name)
	})
}

func TestARepairDoesNotWaitBehindUpgrades(t *testing.T) {
	t.Parallel()
	w := newWatch(t)
	w.operate(t, withoutTimer, "--max-concurrent-reconciles=1", "--helm-timeout=1h")
	stuck, queued, idle := w.release(t), w.release(t), w.release(t)
	for _, r := range []*release{stuck, queued, idle} {
		r.install("", tuning, note("page"), hook("pre-upgrade"))
	}
	stuck.set("region: west")
	stuck.Expect("job/chore", nil)
	queued.set("region: west")
	for _, r := range []*release{idle, queued} {
		r.scribble("page")
		r.Expect("cm/page", repaired)
	}
	for _, r := range []*release{stuck, queued} {
		r.finishHooks("cm/tuning", fields{"/data/region": "west"})
	}
}

func TestAnOperatorKilledAmidHooksRecoversAndLosesNothing(t *testing.T) {
	t.Parallel()
	w := newWatch(t)
	operator := w.operate(t, withoutTimer, "--max-concurrent-reconciles=4", "--helm-timeout=1h")
	installing := w.release(t).create("", tuning, disk, remembered, hook("post-install"))
	upgrading := w.release(t).install("", tuning, disk, remembered, hook("post-upgrade"))
	deleting := w.release(t).install("", viewer, hook("pre-delete"))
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
