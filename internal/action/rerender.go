package action

import (
	"context"

	"github.com/skeg-operator/skeg/internal/rendering"
)

// rerender renders the chart as the deployed revision was rendered, but with today's capabilities and
// lookups. An upgrade is due only if the result differs in more than what is random, so that an
// unrelated change does not regenerate a certificate.
func (a *action) rerender(ctx context.Context) error {
	record := a.records.Deployed
	deployed, err := a.revisions.Deployed()
	if err != nil {
		return err
	}
	stored, err := a.manifests.Parse("record's manifest", record.Output.Manifest)
	if err != nil {
		return err
	}
	noted := record.Revision.Inputs
	how := rendering.Replaying(noted)
	how.Restore = a.restorer(deployed)
	fresh, err := a.compareRender(ctx, how, stored)
	a.result.Inputs = fresh.Inputs
	if err != nil {
		return err
	}
	a.result.ChangedRender = fresh.Renders.Differ(stored)
	if a.result.ChangedRender || a.request.DryRun {
		return nil
	}
	return a.tools.Store.Note(ctx, record, fresh.Inputs)
}
