package drift

import (
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/skeg-operator/skeg/internal/backoff"
	"github.com/skeg-operator/skeg/internal/config"
	"github.com/skeg-operator/skeg/internal/jsonvalue"
	"github.com/skeg-operator/skeg/internal/kube"
)

const (
	// recheckAfter is how long a verdict lasts, give or take a sixth, when nothing is
	// seen to change. Webhooks and defaults change unseen.
	recheckAfter = 30 * time.Minute

	// More than contestRepairs repairs of an object within contestWindow are a fight.
	contestRepairs = 5
	contestWindow  = time.Minute
)

var (
	failureBackoff = backoff.Policy{First: time.Second, Max: time.Minute}
	// contestBackoff is the wait before each further repair in a fight.
	contestBackoff = backoff.Policy{First: 15 * time.Second, Max: 5 * time.Minute}
)

// checkResults is what is known about one object from its checks so far. A batch gets a copy, and returns it changed.
type checkResults struct {
	// finding is nil if there is nothing to report. Seen is what it is about, and due is when it expires.
	finding *Finding
	seen    state
	due     time.Time
	// inSync is the fingerprint of the last request that was judged in sync.
	inSync   jsonvalue.Fingerprint
	accepted lastAccepted
	// failures counts the checks and repairs in a row that have failed.
	failures int
	contest  contest
	// spoiltMemos counts the memos in a row that were stale as soon as they were written.
	spoiltMemos int
	// memoAfter is set while the memo waits for a second look at the object.
	memoAfter time.Time
	// recreatedFor is the difference for which the object was last recreated.
	recreatedFor []string
	// upgraded is set until the first check after an upgrade has written the object.
	upgraded bool

	// tolerance is nil if nothing is tolerated. Warning is the strategy's last.
	tolerance *Tolerance
	warning   string
	// isContextual is set if the verdict depends on the custom resource, and isTimed if due is a strategy's wish.
	isContextual, isTimed bool
}

// state is all that a verdict depends on, besides the desired object.
type state struct {
	// digest is that of the live object, or absent.
	digest  uint64
	mode    config.Mode
	scaling kube.Scaling
	// eventScaled is set if an autoscaler that KEDA has made targets the object, or did until lately.
	eventScaled bool
	// held is set while the object is under a hold.
	held bool
	// epoch changes with the CRDs in the object's API group.
	epoch int
	// resource is the digest of what a strategy may be told of the custom resource.
	resource string
}

// absent is the digest of an object that is gone.
const absent = 1

// isCurrent reports whether the verdict is still good for an object in some state.
func (r *checkResults) isCurrent(current state, now time.Time) bool {
	if !r.isContextual {
		current.resource = r.seen.resource
	}
	return r.seen == current && now.Before(r.due)
}

// minRecheck keeps a strategy that always wants to be asked at once from taking a core.
const minRecheck = time.Second

// recheckAt brings the next check forward to a time that a strategy has named, if it has.
func (r *checkResults) recheckAt(at, now time.Time) {
	if at.IsZero() {
		return
	}
	if soonest := now.Add(minRecheck); at.Before(soonest) {
		at = soonest
	}
	r.isTimed = true
	if at.Before(r.due) {
		r.due = at
	}
}

// settle notes the outcome of a check, and when to check again if nothing changes. It reports whether the finding is new.
func (r *checkResults) settle(seen state, finding *Finding, now time.Time) bool {
	before := r.finding
	expired := !now.Before(r.due)
	r.finding = finding
	r.seen = seen
	r.upgraded = false
	r.isTimed = false
	switch {
	case finding != nil && finding.Reason == Contested:
		r.due = r.contest.until
	case finding != nil && (finding.Reason == RepairFailed || !finding.Reason.IsDrift()):
		r.failures++
		r.due = now.Add(failureBackoff.After(r.failures))
	case expired || r.failures > 0:
		r.failures = 0
		r.due = now.Add(recheckAfter*5/6 + rand.N(recheckAfter/3))
	}
	if finding == nil && now.Before(r.memoAfter) {
		r.due = r.memoAfter
	} else {
		r.memoAfter = time.Time{}
	}
	if finding == nil {
		return false
	}
	r.inSync = 0
	return before == nil || before.Reason != finding.Reason || before.Missing != finding.Missing || !slices.Equal(before.Paths, finding.Paths)
}

// settleUnchecked notes an outcome that no strategy was asked for, and drops what the strategies last said.
func (r *checkResults) settleUnchecked(seen state, finding *Finding, now time.Time) {
	r.settle(seen, finding, now)
	r.tolerance = nil
	r.warning = ""
}

// isHousekeeping reports whether a repair is nobody's drift. It removes what an earlier revision
// has left after an upgrade, or restores Helm's annotations at a hand-over. The stock operator erases
// those itself where a template says `annotations: null`.
func (r *checkResults) isHousekeeping(finding Finding) bool {
	if finding.Missing || len(finding.Managers) > 0 {
		return false
	}
	isFirstCheck := r.seen == state{}
	return r.upgraded || isFirstCheck && !slices.ContainsFunc(finding.Paths, func(path string) bool {
		return !strings.HasPrefix(path, "/metadata/annotations/meta.helm.sh~1")
	})
}

// contest is an object's recent repairs, by which a fight is recognised.
type contest struct {
	repairs []time.Time
	// rounds counts the repairs since it became a fight. None is made before until.
	rounds int
	until  time.Time
	// about is the last difference that was repaired.
	about Finding
}

func (c *contest) isWaiting(now time.Time) bool {
	return now.Before(c.until)
}

func (c *contest) repaired(finding Finding, now time.Time) {
	c.repairs = append(slices.DeleteFunc(slices.Clone(c.repairs), func(at time.Time) bool { return now.Sub(at) > contestWindow }), now)
	if c.rounds > 0 || len(c.repairs) > contestRepairs {
		c.rounds++
		c.until = now.Add(contestBackoff.After(c.rounds))
		c.about = finding
		c.about.Reason = Contested
	}
}

// inSync returns the finding for an object that does not differ. A fight is over
// once a repair has lasted for a whole wait.
func (c *contest) inSync(now time.Time) *Finding {
	if c.isWaiting(now) {
		return new(c.about)
	}
	if c.rounds > 0 {
		*c = contest{}
	}
	return nil
}
