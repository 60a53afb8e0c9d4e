package config

import (
	"fmt"
	"slices"

	"github.com/skeg-operator/skeg/internal/yamlfile"
	"github.com/skeg-operator/skeg/plugins/strategy"
)

// StrategyChecker returns an error if a strategy cannot be used with some options.
type StrategyChecker func(name string, options strategy.Options) error

// CheckStrategies calls describe for every strategy and set of options that the file
// names, and for the default strategy where it applies. The error is [yamlfile.Problems].
func (f *File) CheckStrategies(describe StrategyChecker) error {
	var problems yamlfile.Problems
	for i := range f.Watches {
		problems = append(problems, f.Watches[i].checkStrategies(describe)...)
	}
	if len(problems) == 0 {
		return nil
	}
	return problems.Sorted()
}

// CheckStrategies is like the method of a [File], for a policy over watches that have passed it.
func (o *Overlay) CheckStrategies(watches []Watch, describe StrategyChecker) yamlfile.Problems {
	var problems yamlfile.Problems
	for i := range watches {
		found := o.Apply(&watches[i], o.All(&watches[i])).checkStrategies(describe)
		problems = append(problems, slices.DeleteFunc(found, func(p yamlfile.Problem) bool { return p.File == watches[i].Position.File })...)
	}
	return problems.Sorted()
}

func (w *Watch) checkStrategies(describe StrategyChecker) yamlfile.Problems {
	base := w.Drift.base
	if base.strategy == nil {
		base.strategy = &Setting[string]{DefaultStrategy, Origin{Position: w.Position}}
	}
	inForce := []string{base.strategy.Value}
	problems := base.check(nil, describe)
	for _, rule := range w.Drift.Rules {
		problems = append(problems, rule.settings.check(inForce, describe)...)
		if named := rule.settings.strategy; named != nil && !slices.Contains(inForce, named.Value) {
			inForce = append(inForce, named.Value)
		}
	}
	return problems
}

// check accepts options with no strategy beside them if any strategy that may be in force does.
func (s settings) check(inForce []string, describe StrategyChecker) yamlfile.Problems {
	var options strategy.Options
	if s.options != nil {
		options = s.options.Value
	}
	if s.strategy != nil {
		err := describe(s.strategy.Value, options)
		if err == nil {
			return nil
		}
		at := s.strategy.Origin.Position
		if len(options) > 0 && describe(s.strategy.Value, nil) == nil {
			at = s.options.Origin.Position
		}
		return yamlfile.Problems{{Position: at, Severity: yamlfile.Fatal, Cause: err.Error()}}
	}
	if len(options) == 0 {
		return nil
	}
	var err error
	for _, name := range inForce {
		err = describe(name, options)
		if err == nil {
			return nil
		}
	}
	return yamlfile.Problems{{Position: s.options.Origin.Position, Severity: yamlfile.Fatal, Cause: fmt.Sprintf("%v (if the options are for another strategy, name it in this rule)", err)}}
}
