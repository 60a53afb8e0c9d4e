package dryrunhash_test

import (
	"testing"

	"pgregory.net/rapid"

	"github.com/skeg-operator/skeg/plugins/strategy"
	"github.com/skeg-operator/skeg/plugins/strategytest"
	"github.com/skeg-operator/skeg/strategies/dryrunhash"
	"github.com/skeg-operator/skeg/test/property"
)

func TestConforms(t *testing.T) {
	strategytest.Conform(t, dryrunhash.Strategy{}, nil)
}

func TestOnlyAnEqualDryRunWithKnownOwnersIsInSync(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		live := property.Map(2).Draw(t, "live")
		result := rapid.OneOf(rapid.Just(live), property.Map(2)).Draw(t, "result")
		unknown := rapid.Bool().Draw(t, "unknown")
		answer, err := dryrunhash.Strategy{}.Check(strategy.Request{Live: live, OwnershipUnknown: unknown, DryRuns: []strategy.DryRun{{Result: result}}})
		equal := strategy.Equal(live, result)
		if (answer.Verdict == strategy.Drifted) == equal || (err != nil) != (equal && unknown) {
			t.Fatalf("got %+v, %v", answer, err)
		}
	})
}
