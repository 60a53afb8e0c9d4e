package clustercmd

import (
	"cmp"
	"context"
	"fmt"

	"github.com/skeg-operator/skeg/internal/cli/show"
	"github.com/skeg-operator/skeg/internal/config"
	"github.com/skeg-operator/skeg/internal/drift"
)

// inUse asks the inspector for the strategies that the watch and the chart pick.
const inUse = ""

func (o *diffOptions) inspectOne(ctx context.Context, s subject) (comparedResource, error) {
	var compared []string
	if o.compare {
		compared = config.BuiltInStrategies()
	}
	item := comparedResource{Identity: show.Identify(s.Resource), Objects: []comparedObject{}}
	inspection, err := s.inspector.Diff(ctx, s.Watch, s.Resource, append([]string{inUse}, compared...)...)
	if err != nil {
		return item, err
	}
	item.Policy = s.project.Govern(s.Sample).Entries
	item.Revision, item.UpgradeDue = inspection.Revision, inspection.UpgradeDue
	for i, comparison := range inspection.Objects[inUse] {
		object := comparedObject{
			Identity:  identityOf(comparison.Finding.Ref),
			Strategy:  comparison.Finding.Strategy,
			From:      comparison.Origin.String(),
			outcome:   outcomeOf(comparison),
			HeldUntil: comparison.HeldUntil,
		}
		for _, change := range comparison.Changes {
			object.Changes = append(object.Changes, changedField(change))
		}
		if object.Verdict.isDrift() || object.Verdict == verdictHeld {
			object.Diff, err = show.UnifiedDiff(comparison.Live, comparison.Repaired, "live", "repaired")
			if err != nil {
				return item, fmt.Errorf("%s: %w", object.Identity, err)
			}
		}
		if compared != nil {
			object.Compare = map[string]outcome{object.Strategy: object.outcome}
		}
		for _, name := range compared {
			object.Compare[name] = outcomeOf(inspection.Objects[name][i])
		}
		item.Objects = append(item.Objects, object)
	}
	return item, nil
}

func outcomeOf(comparison drift.Comparison) outcome {
	c := comparison.Finding
	result := outcome{Reason: string(c.Reason), Message: c.Cause, Paths: c.Paths, Managers: c.Managers, Remark: c.Remark}
	if tolerance := comparison.Tolerance; tolerance != nil {
		result.Tolerated, result.Remark = tolerance.Paths, cmp.Or(result.Remark, tolerance.Reason)
	}
	switch {
	case comparison.Disabled:
		return outcome{Verdict: verdictDisabled}
	case c.Reason == drift.OwnedElsewhere:
		result.Verdict, result.Message = verdictDrifted, "it belongs to "+c.Holder
	case c.Reason == "":
		result.Verdict = verdictInSync
	case c.Reason == drift.StrategyUnavailable:
		result.Verdict, result.Message = verdictFailed, c.Cause+"; if only the operator's image has it, give a copy with --strategy-dir"
	case !c.Reason.IsDrift():
		result.Verdict = verdictFailed
	case !comparison.HeldUntil.IsZero():
		result.Verdict = verdictHeld
	case c.Missing:
		result.Verdict = verdictMissing
	default:
		result.Verdict = verdictDrifted
	}
	return result
}
