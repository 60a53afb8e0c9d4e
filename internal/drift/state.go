package drift

import (
	"math/rand/v2"
	"slices"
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

// checkState is what is known about one object from its checks so far. A job gets a copy, and returns it changed.
type checkState struct {
	// finding is nil if there is nothing to report. Seen is what it is about, and due is when it expires.
	finding *Finding
	seen    state
	due     time.Time
	// inSync is the fingerprint of the last request that was judged in sync.
	inSync   jsonvalue.Fingerprint
	accepted accepted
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
	// eventScaled is as in [object.Sharing].
	eventScaled bool
	// epoch changes with the definitions in the object's API group.
	epoch int
	// resource is the digest of what a strategy may be told of the custom resource.
	resource string
}

// absent is the digest of an object that is gone.
const absent = 1

// holds reports whether the verdict is still good for an object in some state.
func (m *checkState) holds(current state, now time.Time) bool {
	if !m.isContextual {
		current.resource = m.seen.resource
	}
	return m.seen == current && now.Before(m.due)
}

// minRecheck keeps a strategy that always wants to be asked at once from taking a core.
const minRecheck = time.Second

// recheckAt brings the next check forward to a time that a strategy has named, if it has.
func (m *checkState) recheckAt(at, now time.Time) {
	if at.IsZero() {
		return
	}
	if soonest := now.Add(minRecheck); at.Before(soonest) {
		at = soonest
	}
	m.isTimed = true
	if at.Before(m.due) {
		m.due = at
	}
}

// settle notes the outcome of a check, and when to check again if nothing changes. It reports whether the finding is news.
func (m *checkState) settle(seen state, finding *Finding, now time.Time) bool {
	before, expired := m.finding, !now.Before(m.due)
	m.finding, m.seen, m.upgraded, m.isTimed = finding, seen, false, false
	switch {
	case finding != nil && finding.Reason == Contested:
		m.due = m.contest.until
	case finding != nil && (finding.Reason == RepairFailed || !finding.Reason.IsDrift()):
		m.failures++
		m.due = now.Add(failureBackoff.After(m.failures))
	case expired || m.failures > 0:
		m.failures = 0
		m.due = now.Add(recheckAfter*5/6 + rand.N(recheckAfter/3))
	}
	if finding == nil && now.Before(m.memoAfter) {
		m.due = m.memoAfter
	} else {
		m.memoAfter = time.Time{}
	}
	if finding == nil {
		return false
	}
	m.inSync = 0
	return before == nil || before.Reason != finding.Reason || before.Missing != finding.Missing || !slices.Equal(before.Paths, finding.Paths)
}

// settleUnheard is [checkState.settle] for an object that no strategy has seen.
func (m *checkState) settleUnheard(seen state, finding *Finding, now time.Time) {
	m.settle(seen, finding, now)
	m.tolerance, m.warning = nil, ""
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

func (c *contest) holding(now time.Time) bool {
	return now.Before(c.until)
}

func (c *contest) repaired(finding Finding, now time.Time) {
	c.repairs = append(slices.DeleteFunc(slices.Clone(c.repairs), func(at time.Time) bool { return now.Sub(at) > contestWindow }), now)
	if c.rounds > 0 || len(c.repairs) > contestRepairs {
		c.rounds++
		c.until, c.about = now.Add(contestBackoff.After(c.rounds)), finding
		c.about.Reason = Contested
	}
}

// inSync returns the finding for an object that does not differ. A fight is over
// once a repair has lasted for a whole wait.
func (c *contest) inSync(now time.Time) *Finding {
	if c.holding(now) {
		return new(c.about)
	}
	if c.rounds > 0 {
		*c = contest{}
	}
	return nil
}
