// Package backoff says how long to wait before trying again. Every retry in the operator goes by it.
package backoff

import (
	"context"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// Policy is a wait that doubles with each failure in a row, from First up to Max.
type Policy struct {
	First, Max time.Duration
}

// After returns the wait after that many failures in a row. With none, there is no wait.
func (p Policy) After(failures int) time.Duration {
	if failures <= 0 {
		return 0
	}
	wait := p.First
	for ; failures > 1 && wait < p.Max; failures-- {
		wait *= 2
	}
	return min(wait, p.Max)
}

// Sleep waits for some time. It reports false if ctx ends first.
func Sleep(ctx context.Context, duration time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(duration):
		return true
	}
}

// Earliest returns the first of some times at which something is due. The zero time stands for never.
func Earliest(times ...time.Time) time.Time {
	var first time.Time
	for _, t := range times {
		if !t.IsZero() && (first.IsZero() || t.Before(first)) {
			first = t
		}
	}
	return first
}

// AfterError is [Policy.After] for a request. A missing permission does not come by itself, so it gets the longest wait at once.
func (p Policy) AfterError(failures int, err error) time.Duration {
	if apierrors.IsForbidden(err) {
		return p.Max
	}
	return p.After(failures)
}
