package strategytest

import (
	"fmt"

	"github.com/skeg-operator/skeg/plugins/internal/program"
	"github.com/skeg-operator/skeg/plugins/strategy"
)

// offerDryRuns repeats each request that was answered by asking for a dry run, with that run's result sent along.
// A program may ignore it. If it uses it, it must answer as it did when it was given the result in a second call.
func (s *session) offerDryRuns() error {
	for i := 1; i < len(s.exchanges); i++ {
		first, second := s.exchanges[i-1], s.exchanges[i]
		runs := second.request.DryRuns
		if len(runs) != 1 || runs[0].Result == nil || len(first.result.Answer.Tolerated) > 0 {
			continue
		}
		unwanted := program.KnownDryRun{Object: strategy.Object{"kind": "Unwanted"}, Result: first.request.Live}
		wanted := program.KnownDryRun{Object: first.result.Answer.Object, Result: runs[0].Result}
		results, err := s.subject.Check(s.ctx, []program.Question{{Request: first.request, Known: []program.KnownDryRun{unwanted, wanted}}})
		if err != nil {
			return err
		}
		if fault := misuse(first.result, second.result, results[0]); fault != "" {
			return fmt.Errorf("%s: given known dry runs, %s", first.name, fault)
		}
	}
	return nil
}

// misuse says what is wrong with a result, given those of the two calls that it may stand for.
func misuse(first, second, got program.Result) string {
	want := first
	switch {
	case got.UsedDryRun == 1:
		return "it uses one of an object that it would not ask for"
	case got.UsedDryRun == 2, got.Err != nil:
		want = second
	}
	if difference := differ(want, got); difference != "" {
		return "it gives " + difference
	}
	return ""
}
