package release

import (
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/skeg-operator/skeg/internal/backoff"
	"github.com/skeg-operator/skeg/internal/object"
)

// Cause is the kind of a failure, as far as it bears on trying again.
type Cause int

// The causes.
const (
	// Refused is the usual failure, such as a hook's or a missing permission. It may go away by itself.
	Refused Cause = iota
	// Transient is an error that is waited out, such as a request that got no proper answer. The attempt has not failed, and goes on later.
	Transient
	// Invalid is a chart that does not render, or an object that the API server can never accept.
	Invalid
	// LimitExceeded is a render that exceeded a limit on time or memory.
	LimitExceeded
	// Unhealthy is an upgrade that has failed the health [Gate]. Only a new input brings another attempt.
	Unhealthy
)

// Failure is how a step went wrong.
type Failure struct {
	Cause Cause
	// Message is masked.
	Message string
	// Rendering is set if the step failed before it had a manifest.
	Rendering bool
	// Harmless is set if the step ran no hook and wrote no object.
	Harmless bool
	// Advanced is set if the step had got further than the time before. Outage is set if the server then answered no request at all.
	Advanced, Outage bool
	// Blockers are the live objects that stood in the step's way.
	Blockers []Blocker
}

// Blocker is an object whose deletion may let a step through. Its UID is empty once it has been deleted.
type Blocker struct {
	Ref object.Ref
	UID types.UID
}

// Attempts are the failures in a row of one step, with the same inputs.
type Attempts struct {
	// Inputs is the [Target.Inputs] that they were made with.
	Inputs     string
	Count      int
	Last, Next time.Time
	// Failure is the latest.
	Failure Failure
	// Wait is set while the next attempt has begun, and is held up by a [Transient] error.
	Wait Wait
}

// Wait is a [Transient] error that is being waited out.
type Wait struct {
	// For is the error's message, masked.
	For   string
	Since time.Time
	// AnsweredSince is since when the server has answered other requests. It is zero in an outage, when no deadline runs.
	AnsweredSince time.Time
	Tries         int
	Next          time.Time
}

// IsWaiting reports whether an attempt is held up by a [Transient] error.
func (a Attempts) IsWaiting() bool {
	return a.Wait.Tries > 0
}

// Outlasts reports whether a wait, which has just met with a transient failure again, has lasted too long.
func (w Wait) Outlasts(timeout time.Duration, failure Failure, now time.Time) bool {
	return w.after(failure, now).hasLasted(timeout, now)
}

func (w Wait) hasLasted(timeout time.Duration, now time.Time) bool {
	return !w.AnsweredSince.IsZero() && now.Sub(w.AnsweredSince) > timeout
}

// after returns the wait after one more transient failure. If the attempt has advanced, that is a new wait.
func (w Wait) after(failure Failure, now time.Time) Wait {
	if failure.Advanced || w.Tries == 0 {
		w = Wait{Since: now}
	}
	switch {
	case failure.Outage:
		w.AnsweredSince = time.Time{}
	case w.AnsweredSince.IsZero():
		w.AnsweredSince = now
	}
	w.For = failure.Message
	w.Tries++
	w.Next = now.Add(waitBackoff.After(w.Tries))
	return w
}

// MaxWait is the longest wait between two attempts.
const MaxWait = 30 * time.Minute

var (
	usualBackoff = backoff.Policy{First: 5 * time.Second, Max: MaxWait}
	// What is only slow is worth a try as soon as it may be over.
	waitBackoff = backoff.Policy{First: time.Second, Max: 15 * time.Second}
	// Someone is waiting for a deletion.
	urgentBackoff = backoff.Policy{First: 5 * time.Second, Max: time.Minute}
)

// Failed returns the attempts after one more has failed. Other inputs start the count again.
// A [Transient] failure is not counted: it begins or prolongs a wait.
func (a Attempts) Failed(step Step, inputs string, failure Failure, now time.Time) Attempts {
	if a.Inputs != inputs {
		a = Attempts{Inputs: inputs}
	}
	if failure.Cause == Transient {
		a.Wait = a.Wait.after(failure, now)
		return a
	}
	policy := usualBackoff
	if step.Traits().Urgent {
		policy = urgentBackoff
	}
	count := a.Count + 1
	return Attempts{Inputs: inputs, Count: count, Last: now, Next: now.Add(policy.After(count)), Failure: failure}
}
