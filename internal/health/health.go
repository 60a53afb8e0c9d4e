// Package health says whether a live object is in working order. It is pure.
package health

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Verdict is an object's health, in the words that follow "is" in a message.
type Verdict string

// The verdicts.
const (
	Healthy     Verdict = ""
	InProgress  Verdict = "in progress"
	Failed      Verdict = "failed"
	Terminating Verdict = "terminating"
	Unknown     Verdict = "in an unknown state"
	Missing     Verdict = "missing"
	Unreadable  Verdict = "unreadable"
)

// State is an object's health. Cause is the object's own account of what is wrong, if it gives one.
type State struct {
	Verdict Verdict
	Cause   string
	// Outage is set if it is Unreadable for a transient cause.
	Outage bool
	// Running is set for a healthy Job that has not ended, and is not suspended.
	Running bool
	// IdleClass is the storage class of an unbound claim for which no volume is being made.
	// The claim is healthy if that class waits for a first consumer, which the claim itself does not say.
	IdleClass string
}

// Of judges an object by its [Rule].
func Of(live *unstructured.Unstructured) State {
	if live.GetDeletionTimestamp() != nil {
		return State{Verdict: Terminating}
	}
	return RuleFor(live).judge(live)
}
