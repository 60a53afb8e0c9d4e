package chaos

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/skeg-operator/skeg/test/harness"
)

// witness judges every write to the fleet, however briefly it stood, in the one order that etcd has given them.
type witness struct {
	cluster *harness.Cluster
	tally   tally
	// ownDeletions has the UIDs of the objects that the test has deleted itself.
	ownDeletions map[string]bool

	// past holds the writes up to the revision.
	past     past
	revision int64
	// atBackup is the past that a restore goes back to.
	atBackup past
	// diary has each event in words, to explain a verdict by.
	diary []string
}

func newWitness(t *testing.T, cluster *harness.Cluster, tally tally) *witness {
	w := &witness{cluster: cluster, tally: tally, ownDeletions: map[string]bool{}, past: newPast()}
	t.Cleanup(func() {
		harness.WriteFiles(t, cluster.Dir, map[string]string{"witness.log": strings.Join(w.diary, "\n")})
		if t.Failed() {
			t.Logf("the end of witness.log, which SKEG_KEEP=1 keeps:\n%s", strings.Join(w.diary[max(len(w.diary)-100, 0):], "\n"))
		}
	})
	return w
}

// catchUp fails the test at the first write that should not have been made.
func (w *witness) catchUp(t *testing.T) {
	t.Helper()
	w.readUntil(t, math.MaxInt64)
}

func (w *witness) readUntil(t *testing.T, last int64) {
	t.Helper()
	writes, err := w.cluster.Writes(t.Context(), w.revision)
	harness.Must(t, err)
	for _, write := range writes {
		if write.Revision > last {
			return
		}
		w.revision = write.Revision
		if e := w.eventOf(t, write); e != nil {
			w.see(t, e)
		}
	}
}

func (w *witness) see(t *testing.T, e event) {
	t.Helper()
	w.note("%T %+v", e, e)
	harness.Must(t, judge(w.past, e))
	w.tally["writes judged"]++
	if now, isObject := e.(object); isObject {
		before := w.past.objects[now.name]
		w.tally.count("deletions judged", isLost(w.past, before, now))
		w.tally.count("objects rolled back", goesBack(before, now))
		w.tally.count("turns in a rollout", w.past.bringsRecipe(now))
		w.tally.count("turns that took the last place", w.past.bringsRecipe(now) && len(width(w.past, now)) == w.past.places[now.edition.patch])
	}
	w.tallyVaults(e)
	e.enter(&w.past)
}

func (w *witness) tallyVaults(e event) {
	switch now := e.(type) {
	case vaultPart:
		before := w.past.vaults[now.name].parts[now.part]
		w.tally.count("claims grown", now.identity == before.identity && now.size > before.size)
	case migration:
		w.tally.count("migrations run", now.succeeded && now != w.past.vaults[now.name].migration)
	case lock:
		before := w.past.vaults[now.name].lock
		w.tally.count("edits undone", now.undoes(before))
		w.tally.count("edits held", now.held && !before.held)
	case vaultRevision:
		v := w.past.vaults[now.name]
		w.tally.count("steps to the next major version", now.isNewAttempt(v) && v.good.version != "" && now.version[0] > v.good.version[0])
	}
}

// seeDeath is for an operator that can store nothing more. What it has not stored by then need only be in its log.
// While requests fail that can be any edit, so a history that drops entries shows in the faults that kill nothing.
func (w *witness) seeDeath(t *testing.T, operator *harness.Operator) {
	w.catchUp(t)
	// A write that it has sent may land yet.
	pending := slices.Collect(maps.Keys(w.past.undone))
	for _, v := range w.past.vaults {
		pending = append(pending, anEdit.FindAllString(v.lock.text, 1)...)
	}
	pending = slices.DeleteFunc(pending, func(edit string) bool { return w.past.recorded[edit] })
	if len(pending) == 0 {
		return
	}
	log := operator.Log()
	logged := slices.DeleteFunc(pending, func(edit string) bool { return !strings.Contains(log, edit) })
	w.tally["edits that a kill has left only in the log"] += len(logged)
	w.see(t, recorded{logged})
}

// isMigrating reports whether any vault's hook is running.
func (w *witness) isMigrating() bool {
	return slices.ContainsFunc(allVaults, func(name string) bool {
		v := w.past.vaults[name]
		return v.migratingIn == v.attempt && v.latest.state == unproven && !v.migration.succeeded
	})
}

func (w *witness) note(format string, args ...any) {
	w.diary = append(w.diary, fmt.Sprint(w.revision, " ", fmt.Sprintf(format, args...)))
}

// backUp has etcd backed up, and restore has it taken back to that. What came between has then never been.
func (w *witness) backUp(t *testing.T) {
	w.catchUp(t)
	harness.Must(t, w.cluster.Backup(t.Context()))
	w.readUntil(t, w.cluster.ResumedAt())
	w.atBackup = w.past.clone()
}

func (w *witness) restore(t *testing.T, bump int) {
	w.catchUp(t)
	harness.Must(t, w.cluster.Restore(t.Context(), bump))
	// The chart is not in etcd.
	w.atBackup.latest.chart = w.past.latest.chart
	w.past, w.revision = w.atBackup, w.cluster.ResumedAt()
	w.note("etcd is restored")
}

// isUnfinished reports whether any release has a revision that is neither accepted nor undone.
func (w *witness) isUnfinished() bool {
	for _, revisions := range w.past.revisions {
		if slices.ContainsFunc(revisions, func(r revision) bool { return r.state != accepted }) {
			return true
		}
	}
	return false
}
