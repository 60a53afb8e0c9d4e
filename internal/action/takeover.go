package action

import (
	"context"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/skeg-operator/skeg/internal/rendering"
	"github.com/skeg-operator/skeg/internal/takeover"
)

// takeOver checks a deployed record that is not as this operator left it, and seals it if it can be trusted.
func (a *action) takeOver(ctx context.Context) error {
	check := &takeover.Check{
		Records:       a.records,
		Store:         a.tools.Store,
		Release:       a.tools.Release,
		Manifests:     a.manifests,
		Strategies:    a.tools.Strategies,
		Drift:         a.tools.Watch.Drift,
		Compare:       a.compareRender,
		Values:        a.request.Values,
		TrustedBefore: a.request.Trusted,
		DryRun:        a.request.DryRun,
	}
	err := check.Run(ctx)
	if check.Unrendered != nil {
		a.tools.Reporter.Log("The release that is taken over does not render", check.Unrendered)
	}
	a.noteAdopted(check.Adopted)
	a.result.Inputs = check.Inputs
	a.result.Review = check.Review
	a.result.Trusted = check.Trusted
	return err
}

// compareRender renders with the options of an upgrade, and compares that with some stored objects.
func (a *action) compareRender(ctx context.Context, how rendering.Options, stored []*unstructured.Unstructured) (*rendering.Comparison, error) {
	options, err := a.tools.Helm.ForUpgrade(a.request.Resource)
	if err != nil {
		return &rendering.Comparison{}, err
	}
	how.Helm = options.Render
	return a.renderer.Compare(ctx, how, stored)
}
