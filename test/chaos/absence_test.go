package chaos

import (
	"testing"

	"github.com/skeg-operator/skeg/test/harness"
)

// The long run draws this by lot only now and then.
func TestARollbackPassesOverAKindThatIsGone(t *testing.T) {
	w := newWorld(t, *seed, 0)
	w.fleet.restless = []string{"ash"}
	w.fleet.converge(t)
	good := w.witness.past.asked(home + "/ash")
	has := func(name string, e edition) func() bool {
		return func() bool { return !w.witness.past.objects[name].gone && w.witness.past.objects[name].edition == e }
	}

	// The upgrade stays unfinished until its hook is run, and then fails.
	w.fleet.apply(t, "ash", spec{Claim: "ash-old", Flaw: "hook"})
	w.await(t, "the upgrade has not been written", has("Receipt/ash", edition{good.recipe, w.fleet.serial}))
	w.deleteReceiptsDefinition(t)
	// This spec never gets as far as a write, so only the drift check can bring the Receipt back.
	w.fleet.apply(t, "ash", spec{Claim: "ash-old", Flaw: "invalid"})
	w.await(t, "the upgrade has not been undone", func() bool {
		w.fleet.runHooks(t)
		return has("Deployment/ash", good)() && !w.witness.isUnfinished()
	})

	w.cluster.DefineKind(t, receipt)
	w.await(t, "the Receipt is not back as the last good revision has it", has("Receipt/ash", good))
	harness.Must(t, w.fleet.home(t).Check("ledger/ash", harness.Fields{"/status/deployedRelease/revision": 1}))
}
