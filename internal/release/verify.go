package release

import (
	"fmt"

	"github.com/skeg-operator/skeg/internal/release/charts"
	"github.com/skeg-operator/skeg/plugins/strategy"
)

// verify renders the chart as the deployed revision was rendered, but with today's
// capabilities and lookups. It upgrades only if the result differs in more than what
// is random, so that an unrelated CRD does not regenerate a certificate.
func (a *action) verify() error {
	deployed := a.before.deployed
	a.basis.Revision, a.basis.Install, a.lookups.replay = deployed.inputs.Revision, deployed.inputs.Install, deployed.inputs
	running, err := charts.Objects(deployed.manifest)
	if err != nil {
		return err
	}
	differs := false
	err = a.bounded(func() error {
		first, err := a.render(charts.Copy(a.watch.Chart), strategy.Clone(a.values))
		if err != nil || !charts.Differs(running, first, first) {
			return err
		}
		second, err := a.renderAgain()
		differs = charts.Differs(running, first, second)
		return err
	})
	switch {
	case err != nil:
		return err
	case !differs:
		return a.recordInputs()
	}
	a.lookups.reset()
	return a.upgrade()
}

// learn notes the inputs of a revision that the stock operator made. The render only
// shows what is looked up: its output may differ with Helm's version, and its errors
// are those of an upgrade that nobody asked for.
func (a *action) learn() error {
	a.basis.Revision, a.basis.Install = a.before.deployed.number, a.before.deployed.number == 1
	a.lookups.replay = &a.basis
	_ = a.bounded(func() error {
		_, err := a.render(charts.Copy(a.watch.Chart), strategy.Clone(a.values))
		return err
	})
	return a.recordInputs()
}

func (a *action) recordInputs() error {
	record := a.before.deployed.record
	annotations := map[string]any{inputsAnnotation: a.inputs().String()}
	if _, err := a.cluster.PatchMetadata(a.ctx, a.recordRef(record), record.ResourceVersion, map[string]any{"annotations": annotations}); err != nil {
		return fmt.Errorf("noting the release's inputs: %w", err)
	}
	return nil
}
