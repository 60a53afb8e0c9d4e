package config

import (
	"fmt"
	"slices"

	"github.com/skeg-operator/skeg/plugins/strategy"
)

// CheckStrategies calls describe for every strategy and set of options that the file
// names, and for the default strategy where it applies. The error is [Problems].
func (f *File) CheckStrategies(describe func(name string, options strategy.Options) error) error {
	var problems Problems
	for _, watch := range f.Watches {
		base := watch.Drift.base
		if base.strategy == nil {
			base.strategy = &Setting[string]{DefaultStrategy, Origin{Position: watch.Position}}
		}
		inForce := []string{base.strategy.Value}
		problems = append(problems, base.check(nil, describe)...)
		for _, rule := range watch.Drift.Rules {
			problems = append(problems, rule.settings.check(inForce, describe)...)
			if named := rule.settings.strategy; named != nil && !slices.Contains(inForce, named.Value) {
				inForce = append(inForce, named.Value)
			}
		}
	}
	if len(problems) == 0 {
		return nil
	}
	return problems.Sorted()
}

// check accepts options with no strategy beside them if any strategy that may be in force does.
func (s settings) check(inForce []string, describe func(string, strategy.Options) error) Problems {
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
		return Problems{{at, Fatal, err.Error()}}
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
	return Problems{{s.options.Origin.Position, Fatal, fmt.Sprintf("%v (if the options are for another strategy, name it in this rule)", err)}}
}
