package status

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/release"
)

// causeNames are how causes are stored in a status, so they cannot be renamed.
var causeNames = []string{
	release.Refused:       "Refused",
	release.Transient:     "Accident",
	release.Invalid:       "Invalid",
	release.LimitExceeded: "Overrun",
	release.Unhealthy:     "Unhealthy",
}

// describeAttempts stores the attempts for people to read, and for the next process to go on from.
func (s *Editor) describeAttempts(f Facts) {
	d := f.Decision
	switch {
	case f.failure() != nil:
	case f.Unreadable != nil && d.Step == release.None, f.isPolicyUnusable():
		// Whether they still count is not known.
		return
	default:
		s.Attempts = nil
		return
	}
	s.Attempts = &Attempts{
		Count:     d.Attempts.Count,
		Last:      d.Attempts.Last.UTC().Truncate(time.Second),
		Step:      d.Step,
		Inputs:    d.Attempts.Inputs,
		Cause:     causeNames[d.Attempts.Failure.Cause],
		BlockedBy: map[string]types.UID{},
	}
	if d.Hold != release.Exhausted {
		s.Attempts.Next = d.Attempts.Next.UTC().Truncate(time.Second)
	}
	for _, blocker := range d.Attempts.Failure.Blockers {
		s.Attempts.BlockedBy[blocker.Ref.Key().String()] = blocker.UID
	}
}

// AttemptsByStep returns the attempts that the status tells of, if any. Anyone may have written
// it, so the wait is bounded, and only the release's own objects count as blockers.
func (s Status) AttemptsByStep(own []object.Ref, now time.Time) map[release.Step]release.Attempts {
	stored := s.Attempts
	fault := s.fault()
	if stored == nil || stored.Count < 1 || stored.Last.IsZero() || fault.Message == "" || stored.Cause == causeNames[release.Transient] {
		// Format 2 counts transient errors as attempts. They are waited out, and use none.
		return map[release.Step]release.Attempts{}
	}
	attempts := release.Attempts{Inputs: stored.Inputs, Count: stored.Count, Last: stored.Last, Next: stored.Next}
	if latest := now.Add(release.MaxWait); attempts.Next.After(latest) {
		attempts.Next = latest
	}
	attempts.Failure = release.Failure{
		Cause:     release.Cause(max(slices.Index(causeNames, stored.Cause), 0)),
		Message:   fault.Message,
		Rendering: fault.Type == irreconcilable,
	}
	for _, ref := range own {
		if uid, blocks := stored.BlockedBy[ref.Key().String()]; blocks {
			attempts.Failure.Blockers = append(attempts.Failure.Blockers, release.Blocker{Ref: ref, UID: uid})
		}
	}
	return map[release.Step]release.Attempts{stored.Step: attempts}
}
