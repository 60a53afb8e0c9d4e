package backoff_test

import (
	"math"
	"testing"
	"time"

	"github.com/skeg-operator/skeg/internal/backoff"
)

func TestTheWaitDoublesUpToItsCap(t *testing.T) {
	policy := backoff.Policy{First: 5 * time.Second, Max: 30 * time.Minute}
	for failures, want := range map[int]time.Duration{
		-1: 0, 0: 0, 1: 5 * time.Second, 2: 10 * time.Second, 3: 20 * time.Second,
		9: 1280 * time.Second, 10: 30 * time.Minute, math.MaxInt: 30 * time.Minute,
	} {
		if got := policy.After(failures); got != want {
			t.Errorf("after %d failures the wait is %s, want %s", failures, got, want)
		}
	}
}
