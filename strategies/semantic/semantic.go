// Package semantic is the strategy for objects that others write to as well. It
// compares each declared field with the live object by meaning, and leaves the rest.
package semantic

import (
	"fmt"

	"github.com/skeg-operator/skeg/plugins/strategy"
)

// Strategy implements [strategy.Strategy].
type Strategy struct{}

// Describe takes no options.
func (Strategy) Describe(options strategy.Options) (strategy.Description, error) {
	for name := range options {
		return strategy.Description{}, fmt.Errorf("unknown option %q: semantic has no options", name)
	}
	return strategy.Description{Summary: "Reverts declared fields, and leaves what others add", WantsSchema: true}, nil
}

// Check overlays the declared fields on the live object. If that changes it, a dry
// run tells drift from a field that the server rewrites or omits.
func (Strategy) Check(request strategy.Request) (strategy.Answer, error) {
	repair, _ := overlay(request.Desired, request.Live, request.Schema).(strategy.Object)
	switch {
	case strategy.Equal(repair, request.Live):
		return strategy.Answer{Verdict: strategy.InSync}, nil
	case len(request.DryRuns) == 0:
		return strategy.Answer{Verdict: strategy.NeedsDryRun, Object: repair}, nil
	case request.DryRuns[0].Result == nil:
		// An addition contradicts the chart, as valueFrom does value, so it has to go.
		return strategy.Answer{Verdict: strategy.Drifted, Object: request.Candidate}, nil
	case strategy.Equal(request.DryRuns[0].Result, request.Live):
		return strategy.Answer{Verdict: strategy.InSync}, nil
	}
	return strategy.Answer{Verdict: strategy.Drifted, Object: repair}, nil
}
