package drift

import (
	"context"
	"time"

	"github.com/skeg-operator/skeg/internal/config"
	"github.com/skeg-operator/skeg/internal/object/fields"
	"github.com/skeg-operator/skeg/plugins/strategy"
)

// Comparison is one object's verdict for a person to read, with nothing masked.
type Comparison struct {
	// Finding has no Reason if the object is in sync.
	Finding Finding
	// Disabled is set for an object that is not checked.
	Disabled bool
	// Live and Repaired are a drifted object before and after a repair, without its status and the metadata that the chart does not set.
	Live, Repaired map[string]any
	// Changes are the fields that differ between those, each with its own managers.
	Changes []strategy.Change
	// HeldUntil is set if a hold puts the repair off.
	HeldUntil time.Time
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
			comparisons[places[name][at]].take(c)
		}
	}
	return comparisons
}

// take fills a comparison in from a finished check.
func (k *Comparison) take(c *check) {
	k.Tolerance = c.results.tolerance
	k.HeldUntil = c.desired.holdOf(c.live, time.Now()).Until
	if c.results.finding != nil {
		k.Finding = *c.results.finding
	}
	if c.live == nil || c.repaired == nil {
		k.Repaired = c.repaired
		return
	}
	view := c.pair.View
	k.Live = view.Unhidden(view.Live)
	k.Repaired = view.Unhidden(view.Whole(c.repaired))
	for _, path := range fields.Outermost(c.changes) {
		k.Changes = append(k.Changes, strategy.Change{Path: fields.Format(path), Managers: c.pair.ChangedBy([]fields.Path{path})})
	}
}
