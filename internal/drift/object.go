package drift

import (
	"math/rand/v2"
	"slices"
	"time"

	"github.com/skeg-operator/skeg/internal/cluster"
	"github.com/skeg-operator/skeg/internal/watches"
)

const (
	// recheckAfter is how long a verdict lasts, give or take a sixth, when nothing is
	// seen to change. Webhooks and defaults change unseen.
	recheckAfter = 30 * time.Minute

	firstRetry = time.Second
	maxRetry   = time.Minute

	// More than contestRepairs repairs of an object within contestWindow are a fight.
	// Each further repair then waits, from firstHold up to maxHold.
	contestRepairs = 5
	contestWindow  = time.Minute
	firstHold      = 15 * time.Second
	maxHold        = 5 * time.Minute
)

// object is one object of the deployed manifest, and what is known about it.
type object struct {
	ref cluster.Ref
	// scope is nil while the kind is not served, or its objects are not watched.
	scope *cluster.Scope
	// desired is JSON, which takes a fifth of the memory of maps.
	desired     []byte
	policy      watches.Policy
	policyError error
	transient   bool
	hasReplicas bool

	// The rest belongs to whoever is checking the object.

	// seen is what finding is about, and due is when it expires.
	seen seen
	due  time.Time
	// inSync is the digest of the last request that was judged in sync.
	inSync  uint64
	retry   time.Duration
	contest contest
	// spoiltRecords counts the records in a row that were stale as soon as they were written.
	spoiltRecords int
	// recreatedFor is the difference for which the object was last recreated.
	recreatedFor []string
	// recordAfter is set while the record waits for a second look at the object.
	recordAfter time.Time
	// upgraded is set until the first check after an upgrade has written the object.
	upgraded bool
}

// seen is all that a verdict depends on, besides the desired state.
type seen struct {
	digest  uint64
	mode    watches.Mode
	scaling scaling
}

// settle notes the outcome of a check, and when to check again if nothing changes.
func (o *object) settle(state seen, finding *Finding) {
	now := time.Now()
	expired := !now.Before(o.due)
	o.seen, o.upgraded = state, false
	switch {
	case finding != nil && finding.Reason == Contested:
		o.due = o.contest.until
	case finding != nil && (finding.Reason == RepairFailed || !finding.Reason.IsDrift()):
		o.retry = min(max(2*o.retry, firstRetry), maxRetry)
		o.due = now.Add(o.retry)
	case expired || o.retry > 0:
		o.retry = 0
		o.due = now.Add(recheckAfter*5/6 + rand.N(recheckAfter/3))
	}
	if finding != nil || !now.Before(o.recordAfter) {
		o.recordAfter = time.Time{}
	} else {
		o.due = o.recordAfter
	}
	if finding != nil {
		o.inSync = 0
	}
}

// contest is an object's record of repairs, by which a fight is recognised.
type contest struct {
	repairs []time.Time
	hold    time.Duration
	until   time.Time
	// about is the last difference that was repaired.
	about Finding
}

func (c *contest) holding() bool {
	return time.Now().Before(c.until)
}

func (c *contest) repaired(finding Finding) {
	now := time.Now()
	c.repairs = append(slices.DeleteFunc(c.repairs, func(at time.Time) bool { return now.Sub(at) > contestWindow }), now)
	if c.hold > 0 || len(c.repairs) > contestRepairs {
		c.hold = min(max(2*c.hold, firstHold), maxHold)
		c.until, c.about = now.Add(c.hold), finding
		c.about.Reason = Contested
	}
}

// inSync returns the finding for an object that does not differ. A fight is over
// once a repair has lasted for a whole hold.
func (c *contest) inSync() *Finding {
	if c.holding() {
		return new(c.about)
	}
	if c.hold > 0 {
		*c = contest{}
	}
	return nil
}
