package job

import (
	"context"
)

// verify renders the chart as the deployed revision was rendered, but with today's capabilities and
// lookups. An upgrade is due only if the result differs in more than what is random, so that an
// unrelated change does not regenerate a certificate.
func (j *job) verify(ctx context.Context) error {
	record := j.records.Deployed
	deployed, err := j.deployedObjects()
	if err != nil {
		return err
	}
	stored, err := j.parse("record's manifest", record.Output.Manifest)
	if err != nil {
		return err
	}
	noted := record.Revision.Inputs
	how := replaying(noted)
	how.deployed = deployed
	fresh, err := j.compareRender(ctx, how, stored)
	if err != nil {
		return err
	}
	j.result.ChangedRender = fresh.renders.Differ(stored)
	if j.result.ChangedRender || j.in.DryRun {
		return nil
	}
	return j.tools.Store.Note(ctx, record, fresh.inputs)
}
