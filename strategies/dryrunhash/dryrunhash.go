// Package dryrunhash is the strategy for objects in which nothing may differ from
// the chart. It compares the hash of a server-side dry run with the hash of the
// running object, and leaves nothing on it.
package dryrunhash

import (
	"errors"
	"fmt"

	"github.com/skeg-operator/skeg/plugins/strategy"
)

// Strategy implements [strategy.Strategy].
type Strategy struct{}

// Describe takes no options.
func (Strategy) Describe(options strategy.Options) (strategy.Description, error) {
	for name := range options {
		return strategy.Description{}, fmt.Errorf("unknown option %q: dry-run-hash has no options", name)
	}
	return strategy.Description{Summary: "Reverts every edit and addition, found by a server-side dry run"}, nil
}

// Check asks for a dry run of the candidate, then compares.
func (Strategy) Check(request strategy.Request) (strategy.Answer, error) {
	if len(request.DryRuns) == 0 {
		return strategy.Answer{Verdict: strategy.NeedsDryRun, Object: request.Candidate}, nil
	}
	expected, err := strategy.Hash(request.Key, request.DryRuns[0].Result)
	if err != nil {
		return strategy.Answer{}, err
	}
	running, err := strategy.Hash(request.Key, request.Live)
	switch {
	case err != nil:
		return strategy.Answer{}, err
	case expected != running:
		return strategy.Answer{Verdict: strategy.Drifted, Object: request.Candidate}, nil
	case request.OwnershipUnknown:
		return strategy.Answer{}, errors.New("the object has no managedFields, so additions cannot be told from defaults; " +
			"a server-side apply of any field brings them back")
	}
	return strategy.Answer{Verdict: strategy.InSync}, nil
}
