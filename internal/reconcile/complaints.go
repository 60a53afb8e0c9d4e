package reconcile

import (
	"slices"
	"time"

	"github.com/skeg-operator/skeg/internal/telemetry"
)

// maxIgnoredWarnings bounds the events that a resource's annotations can cause.
const maxIgnoredWarnings = 10

// complaints keeps what is wrong with a resource from being reported on every reconcile.
type complaints struct {
	// fault is the last one in the inputs that was logged, at loggedAt.
	fault    string
	loggedAt time.Time
	// ignored are the warnings about annotations that have been given.
	ignored []string
}

// oncePerPeriod returns a fault in the inputs once in each period, so that it is logged and counted, but not retried.
func (c *complaints) oncePerPeriod(fault error, period time.Duration, now time.Time) error {
	if fault == nil {
		c.fault = ""
		return nil
	}
	if fault.Error() == c.fault && now.Before(c.loggedAt.Add(period)) {
		return nil
	}
	c.fault = fault.Error()
	c.loggedAt = now
	return fault
}

// warnOfIgnored warns once of each annotation that has no effect.
func (c *complaints) warnOfIgnored(messages []string, reporter *telemetry.Reporter) {
	messages = messages[:min(len(messages), maxIgnoredWarnings)]
	for _, message := range messages {
		if !slices.Contains(c.ignored, message) {
			reporter.WarnUnmasked("AnnotationIgnored", message)
		}
	}
	c.ignored = messages
}
