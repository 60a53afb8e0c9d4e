// Package health says whether a live object is in working order. It is pure.
package health

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/cli-utils/pkg/kstatus/status"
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

// Of judges an object by the kstatus conventions.
func Of(live *unstructured.Unstructured) Verdict {
	result, err := status.Compute(live)
	if err != nil {
		return Unknown
	}
	switch result.Status {
	case status.InProgressStatus:
		return InProgress
	case status.FailedStatus:
		return Failed
	case status.TerminatingStatus:
		return Terminating
	case status.UnknownStatus:
		return Unknown
	default:
		return Healthy
	}
}
