package drift

import (
	"context"

	"github.com/skeg-operator/skeg/internal/jsonvalue"
	"github.com/skeg-operator/skeg/internal/watches"
)

// Compare checks every object afresh, and stores nothing in the cluster. If strategy
// is not empty, it replaces each object's own.
func (m *Monitor) Compare(ctx context.Context, strategy string) []Comparison {
	m.Halt()
	comparisons := make([]Comparison, len(m.objects))
	batches := map[string][]*check{}
	for i, known := range m.objects {
		o := &object{ref: known.ref, desired: known.desired, policy: known.policy, policyError: known.policyError,
			transient: known.transient, hasReplicas: known.hasReplicas}
		if strategy != "" && strategy != o.policy.Strategy {
			o.policy.Strategy, o.policy.Options = strategy, nil
		}
		comparisons[i] = Comparison{Finding: Finding{Ref: o.ref, Strategy: o.policy.Strategy}, Disabled: o.policy.Mode == watches.Disabled}
		c := &check{Monitor: m, object: o, state: seen{mode: min(o.policy.Mode, watches.Warn)}, comparison: &comparisons[i]}
		if c.observe(ctx, false) {
			batches[o.policy.Strategy] = append(batches[o.policy.Strategy], c)
		} else if comparisons[i].Missing {
			comparisons[i].Repaired, _ = jsonvalue.Decode(o.desired)
		}
	}
	m.runLanes(ctx, batches)
	for _, running := range m.lanes {
		select {
		case <-running.done:
		case <-ctx.Done():
		}
	}
	m.Halt()
	return comparisons
}
