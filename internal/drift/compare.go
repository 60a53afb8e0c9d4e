package drift

import (
	"context"

	"github.com/skeg-operator/skeg/internal/config"
	"github.com/skeg-operator/skeg/plugins/strategy"
)

// Comparison is one object's verdict for a person to read, with nothing masked.
type Comparison struct {
	// Finding has no Reason if the object is in sync.
	Finding Finding
	// Disabled is set for an object that is not checked.
	Disabled bool
	// Live and Repaired are the visible part of a drifted object, before and after a repair.
	Live, Repaired map[string]any
	// Tolerance is nil if nothing is tolerated.
	Tolerance *Tolerance
	// Origin is where the object's own strategy was chosen.
	Origin config.Origin
}

// Compare checks some objects afresh, and stores nothing in the cluster. If instead
// is not empty, it replaces each object's own strategy.
func (k *Checker) Compare(ctx context.Context, objects []*Desired, resource strategy.Resource, instead string) []Comparison {
	comparisons := make([]Comparison, len(objects))
	inputs := map[string][]checkInput{}
	places := map[string][]int{}
	for i, known := range objects {
		d := *known
		if instead != "" && instead != d.policy.Strategy {
			d.policy.Strategy = instead
			d.policy.Options = nil
		}
		comparisons[i] = Comparison{
			Finding:  Finding{Ref: d.ref, Strategy: d.policy.Strategy},
			Disabled: d.policy.Mode == config.Disabled,
			Origin:   d.policy.Origin,
		}
		if comparisons[i].Disabled {
			continue
		}
		input := checkInput{desired: &d, state: state{mode: config.Warn}, resource: resource}
		err := d.unserved()
		if err == nil {
			input.live, err = k.Release.Fetch(ctx, d.ref)
		}
		switch {
		case err != nil:
			comparisons[i].Finding = *failure(&d, err)
		case input.live == nil && !d.expires, input.live != nil && !input.live.Terminating:
			name := input.strategy()
			inputs[name] = append(inputs[name], input)
			places[name] = append(places[name], i)
		}
	}
	for name := range inputs {
		for at, c := range k.run(ctx, inputs[name]) {
			comparison := &comparisons[places[name][at]]
			comparison.Live = c.drifted
			comparison.Repaired = c.repaired
			comparison.Tolerance = c.results.tolerance
			if c.results.finding != nil {
				comparison.Finding = *c.results.finding
			}
		}
	}
	return comparisons
}
