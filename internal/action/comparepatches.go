package action

import (
	"context"
	"errors"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/skeg-operator/skeg/internal/apply/waiting"
	"github.com/skeg-operator/skeg/internal/release"
	"github.com/skeg-operator/skeg/internal/rendering"
)

// comparePatches renders the deployed revision with the recipe's patches. If that gives the same objects and hooks, no
// upgrade is due, and the record is told of the new recipe. Whatever is wrong with a patch is left for the upgrade to report.
func (a *action) comparePatches(ctx context.Context) error {
	record := a.records.Deployed
	stored := a.manifests.ObjectsIn(record.Output)
	fresh, err := a.compareWithHooks(ctx, stored)
	if waiting.Helps(err) || errors.Is(err, waiting.ErrResourceGoing) {
		return err
	}
	if err != nil || !fresh.Matches() && !fresh.Renders.MatchInOrder(stored) {
		a.result.Patches = release.HasEffect
		return nil
	}
	a.result.Patches = release.NoEffect
	if a.request.DryRun || !record.Revision.AtGateSince.IsZero() {
		return nil
	}
	a.result.Inputs = fresh.Inputs
	return a.tools.Store.Reseal(ctx, record, fresh.Inputs)
}

func (a *action) compareWithHooks(ctx context.Context, stored []*unstructured.Unstructured) (*rendering.Comparison, error) {
	deployed, err := a.revisions.Deployed()
	if err != nil {
		return nil, err
	}
	how := rendering.Replaying(a.records.Deployed.Revision.Inputs)
	how.Restore = a.restorer(deployed)
	how.ComparesHooks = true
	return a.compareRender(ctx, how, stored)
}
