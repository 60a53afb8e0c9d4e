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
	// Transient is a request that got no proper answer. It never uses up the last attempt.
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
}

// MaxWait is the longest wait between two attempts.
const MaxWait = 30 * time.Minute

var (
	usualBackoff = backoff.Policy{First: 5 * time.Second, Max: MaxWait}
	// Someone is waiting for a deletion, and an outage is worth a try as soon as it may be over.
	urgentBackoff = backoff.Policy{First: 5 * time.Second, Max: time.Minute}
)

// Failed returns the attempts after one more has failed. Other inputs start the count again.
func (a Attempts) Failed(step Step, inputs string, failure Failure, now time.Time) Attempts {
	if a.Inputs != inputs {
		a.Count = 0
	}
	policy := usualBackoff
	if step.Traits().Urgent || failure.Cause == Transient {
		policy = urgentBackoff
	}
	count := a.Count + 1
	return Attempts{Inputs: inputs, Count: count, Last: now, Next: now.Add(policy.After(count)), Failure: failure}
}
