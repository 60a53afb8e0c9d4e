package strategytest

import (
	"errors"
	"testing"

	"github.com/skeg-operator/skeg/plugins/internal/program"
	"github.com/skeg-operator/skeg/plugins/strategy"
)

func TestMisuseOfKnownDryRuns(t *testing.T) {
	t.Parallel()
	asks := strategy.Answer{Verdict: strategy.NeedsDryRun, Object: strategy.Object{"kind": "ConfigMap"}}
	inSync := strategy.Answer{Verdict: strategy.InSync}
	declines := program.Result{Err: errors.New("no managedFields")}
	for name, test := range map[string]struct {
		second, got program.Result
		want        string
	}{
		"ignored":                {program.Result{Answer: inSync}, program.Result{Answer: asks}, ""},
		"used":                   {program.Result{Answer: inSync}, program.Result{Answer: inSync, UsedDryRun: 2}, ""},
		"used, and declined":     {declines, declines, ""},
		"the wrong one":          {program.Result{Answer: inSync}, program.Result{Answer: inSync, UsedDryRun: 1}, "it uses one of an object that it would not ask for"},
		"used without saying so": {program.Result{Answer: inSync}, program.Result{Answer: inSync}, "it gives the verdict NeedsDryRun, and then InSync"},
		"said to be used":        {program.Result{Answer: inSync}, program.Result{Answer: asks, UsedDryRun: 2}, "it gives the verdict InSync, and then NeedsDryRun"},
		"choked on":              {program.Result{Answer: inSync}, declines, "it gives the error <nil>, and then no managedFields"},
	} {
		if got := misuse(program.Result{Answer: asks}, test.second, test.got); got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}
