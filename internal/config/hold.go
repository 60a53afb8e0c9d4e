package config

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/skeg-operator/skeg/internal/spelling"
)

// The annotations with which someone keeps their edits to a live object for a while.
const (
	HoldUntilAnnotation  = "skeg.dev/hold-until"
	HoldReasonAnnotation = "skeg.dev/hold-reason"
)

// Hold is what the annotations of a live object come to.
type Hold struct {
	// Until is the zero time if the object is not held.
	Until  time.Time
	Reason string
	// Corrected says why Until is not what the annotation has. The annotation is then to be rewritten, so that a restart does not extend the hold.
	Corrected string
	// Refused says why a hold that was asked for has no effect.
	Refused string
}

// IsActive reports whether the object is held.
func (h Hold) IsActive() bool {
	return !h.Until.IsZero()
}

// HoldOf reads a live object's annotations. Rendered are those that the chart gives it, which never hold it: a repair would renew such a hold for ever.
// A time that cannot be read is taken for the longest hold, since whoever wrote it wanted their edit to stay.
func HoldOf(live, rendered map[string]string, maxHold time.Duration, now time.Time) Hold {
	text := live[HoldUntilAnnotation]
	until, err := time.Parse(time.RFC3339, strings.TrimSpace(text))
	latest := now.Add(maxHold).Truncate(time.Second)
	hold := Hold{Until: until, Reason: live[HoldReasonAnnotation]}
	switch {
	case text == "", err == nil && !now.Before(until):
		return Hold{}
	case rendered[HoldUntilAnnotation] != "":
		return Hold{Refused: fmt.Sprintf("The annotation %s has no effect, because the chart or its values set it; put it on the live object instead", HoldUntilAnnotation)}
	case maxHold == 0:
		return Hold{Refused: fmt.Sprintf("The annotation %s (%.40q) has no effect, because holds are not allowed; drift.maxHold in the policy or the watch allows them", HoldUntilAnnotation, text)}
	case err != nil:
		hold.Until = latest
		hold.Corrected = fmt.Sprintf("The annotation %s was %.40q, which is no time such as 2030-01-31T18:00:00Z, so the hold lasts for drift.maxHold, %s", HoldUntilAnnotation, text, maxHold)
	case until.After(now.Add(maxHold)):
		hold.Until = latest
		hold.Corrected = fmt.Sprintf("The annotation %s was %.40q, and is shortened to drift.maxHold, %s", HoldUntilAnnotation, text, maxHold)
	}
	return hold
}

// MisplacedOnObject says of each annotation that someone has put on a live object, and that has no effect there, why that is.
// Rendered are those that the chart gives it.
func MisplacedOnObject(live, rendered map[string]string) []string {
	var messages []string
	for _, name := range slices.Sorted(maps.Keys(live)) {
		var advice string
		switch _, isRendered := rendered[name]; {
		case isRendered, name == HoldUntilAnnotation, name == HoldReasonAnnotation:
		case slices.Contains(resourceAnnotations, name):
			advice = "it belongs on the custom resource; to keep an edit to this object alone, use " + HoldUntilAnnotation
		case slices.Contains(policyAnnotations, name):
			advice = "it counts only in the chart's templates"
		case strings.HasPrefix(name, annotationPrefix+"hold"), strings.HasPrefix(name, annotationPrefix+"pause"), spelling.IsSlip(name, HoldUntilAnnotation):
			advice = "did you mean " + HoldUntilAnnotation + "?"
		}
		if advice != "" {
			messages = append(messages, fmt.Sprintf("The annotation %s has no effect on an object of a release; %s", name, advice))
		}
	}
	return messages
}
