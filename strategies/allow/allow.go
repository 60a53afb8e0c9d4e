// Package allow is the strategy that says "yes, if". It tolerates the changes that its rules
// allow, and hands the rest of the object to another strategy.
package allow

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/skeg-operator/skeg/plugins/strategy"
)

// Strategy implements [strategy.Strategy].
type Strategy struct{}

// Describe takes the options `rules` and `then`.
func (Strategy) Describe(options strategy.Options) (strategy.Description, error) {
	p, err := policyOf(options)
	if err != nil {
		return strategy.Description{}, err
	}
	return strategy.Description{
		Summary:      "Leaves the changes that its rules allow, and has another strategy judge the rest",
		WantsContext: true,
		WantsSchema:  true,
		HandsOverTo:  []strategy.Successor{p.then},
	}, nil
}

// Check tries each rule on each field that it matches and that differs. One rule that allows a change is enough.
func (Strategy) Check(request strategy.Request) (strategy.Answer, error) {
	p, err := policyOf(request.Options)
	if err != nil {
		return strategy.Answer{}, err
	}
	answer := strategy.Answer{Verdict: strategy.HandOver, Successor: p.then}
	var reasons, warnings []string
	for i, r := range p.rules {
		differences, err := request.Differences(r.path)
		if err != nil {
			return strategy.Answer{}, err
		}
		for _, difference := range differences {
			allowed, recheck, err := r.judge(difference, request.Context)
			if err != nil {
				warnings = append(warnings, fmt.Sprintf("rule %d allows nothing at %s: %v", i+1, difference.Path, err))
			}
			if !recheck.IsZero() && (answer.RecheckAt.IsZero() || recheck.Before(answer.RecheckAt)) {
				answer.RecheckAt = recheck
			}
			if allowed && !slices.Contains(answer.Tolerated, difference.Path) {
				answer.Tolerated = append(answer.Tolerated, difference.Path)
			}
			if allowed && r.reason != "" && !slices.Contains(reasons, r.reason) {
				reasons = append(reasons, r.reason)
			}
		}
	}
	answer.Reason, answer.Warning = strings.Join(reasons, "; "), strings.Join(warnings, "; ")
	return answer, nil
}

// judge also returns when the answer may be another, or the zero time.
func (r rule) judge(difference strategy.Difference, context *strategy.Context) (allowed bool, recheck time.Time, err error) {
	variables := variablesOf(difference, context)
	if r.when != nil {
		if r.when.Uses("now") {
			// There is no telling when a condition on the time turns.
			recheck = context.Time.Truncate(time.Minute).Add(time.Minute)
		}
		allowed, err = r.when.Bool(variables)
		if err != nil {
			return false, recheck, fmt.Errorf("when: %w", err)
		}
		if !allowed {
			return false, recheck, nil
		}
	}
	if r.until == nil {
		return true, recheck, nil
	}
	until, err := r.until.Time(variables)
	switch {
	case err != nil:
		return false, recheck, fmt.Errorf("until: %w", err)
	case !until.After(context.Time):
		return false, recheck, nil
	case recheck.IsZero() || until.Before(recheck):
		return true, until, nil
	}
	return true, recheck, nil
}

func variablesOf(difference strategy.Difference, context *strategy.Context) map[string]any {
	resource := context.Resource
	return map[string]any{
		"live": difference.Live, "desired": difference.Desired, "managers": difference.Managers,
		"annotations": context.Annotations, "labels": context.Labels, "now": context.Time,
		"resource": map[string]any{
			"apiVersion": resource.APIVersion, "kind": resource.Kind, "namespace": resource.Namespace, "name": resource.Name,
			"labels": resource.Labels, "annotations": resource.Annotations,
			"metadata": map[string]any{"namespace": resource.Namespace, "name": resource.Name, "labels": resource.Labels, "annotations": resource.Annotations},
		},
	}
}
