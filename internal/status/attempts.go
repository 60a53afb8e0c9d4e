package status

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/skeg-operator/skeg/internal/jsonvalue"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/release"
)

// causeNames are how causes are stored.
var causeNames = []string{
	release.Refused: "Refused", release.Accident: "Accident", release.Invalid: "Invalid", release.Overrun: "Overrun", release.Unhealthy: "Unhealthy",
}

// describeAttempts stores the attempts for people to read, and for the next process to go on from.
func (s *Status) describeAttempts(f Facts) {
	d := f.Decision
	switch {
	case f.failure() != nil:
	case f.Unreadable != nil && d.Step == release.None, f.isFrozen():
		// Whether they still count is not known.
		return
	default:
		delete(s.fields, "attempts")
		return
	}
	fields := map[string]any{
		"count": int64(d.Attempts.Count), "last": timestamp(d.Attempts.Last),
		"step": string(d.Step), "inputs": d.Attempts.Inputs, "cause": causeNames[d.Attempts.Failure.Cause],
	}
	if d.Hold != release.Exhausted {
		fields["next"] = timestamp(d.Attempts.Next)
	}
	blockedBy := map[string]any{}
	for _, blocker := range d.Attempts.Failure.Blockers {
		blockedBy[blocker.Ref.Key().String()] = string(blocker.UID)
	}
	if len(blockedBy) > 0 {
		fields["blockedBy"] = blockedBy
	}
	s.fields["attempts"] = fields
}

// Attempts returns the attempts that the status tells of, if it tells of any. Anyone may have written
// it, so the wait is bounded, and only the release's own objects count as blockers.
func (s *Status) Attempts(own []object.Ref) map[release.Step]release.Attempts {
	fields, fault := jsonvalue.Map(s.fields, "attempts"), s.fault()
	count, _ := fields["count"].(int64)
	last, err := time.Parse(time.RFC3339, textAt(fields, "last"))
	if count < 1 || err != nil || textAt(fault, "message") == "" {
		return map[release.Step]release.Attempts{}
	}
	// With no attempt left there is no time for the next.
	next, _ := time.Parse(time.RFC3339, textAt(fields, "next"))
	if latest := s.now.Add(release.MaxWait); next.After(latest) {
		next = latest
	}
	failure := release.Failure{
		Cause:   release.Cause(max(slices.Index(causeNames, textAt(fields, "cause")), 0)),
		Message: textAt(fault, "message"), Rendering: fault["type"] == irreconcilable,
	}
	for _, ref := range own {
		if uid, blocks := jsonvalue.Map(fields, "blockedBy")[ref.Key().String()].(string); blocks {
			failure.Blockers = append(failure.Blockers, release.Blocker{Ref: ref, UID: types.UID(uid)})
		}
	}
	return map[release.Step]release.Attempts{
		release.Step(textAt(fields, "step")): {Inputs: textAt(fields, "inputs"), Count: int(count), Last: last, Next: next, Failure: failure},
	}
}
