package action

import (
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/skeg-operator/skeg/internal/inventory"
	"github.com/skeg-operator/skeg/internal/kube"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/refusal"
	"github.com/skeg-operator/skeg/internal/release"
)

// restorer returns the function that a render calls before each lookup.
func (a *action) restorer(deployed []inventory.Former) func(context.Context, object.Ref) ([]byte, error) {
	return func(ctx context.Context, at object.Ref) ([]byte, error) { return a.restore(ctx, deployed, at) }
}

// restore creates those of the deployed objects at an address that are missing. One that was deleted to
// let this upgrade through, or whose mode forbids repairs, stays deleted, and what is returned stands in for it.
func (a *action) restore(ctx context.Context, deployed []inventory.Former, at object.Ref) ([]byte, error) {
	for _, former := range deployed {
		o := former.Object
		covered := o.Ref.Group == at.Group && o.Ref.Plural == at.Plural &&
			(at.Namespace == "" || at.Namespace == o.Ref.Namespace) && (at.Name == "" || at.Name == o.Ref.Name)
		if !covered || !former.Trusted || o.IsVersionGone() || a.policies.expires(o) {
			continue
		}
		live, err := a.tools.Release.Fetch(ctx, o.Ref)
		if err != nil {
			return nil, err
		}
		if live != nil {
			continue
		}
		wasInTheWay := slices.ContainsFunc(a.request.Attempts.Failure.Blockers, func(b release.Blocker) bool { return b.Ref.Key() == o.Ref.Key() })
		effect := kube.Store
		if a.request.DryRun || wasInTheWay || a.policies.keepsEdits(o) {
			effect = kube.DryRun
		}
		created, err := a.tools.Release.Create(ctx, o, effect)
		// An object that the server refuses may be just what the upgrade is about to fix.
		if err != nil && !apierrors.IsAlreadyExists(err) && refusal.Of(err) == refusal.NotRefused {
			return nil, fmt.Errorf("restoring %s before the render: %w", o.Ref, err)
		}
		if created != nil && at.Name != "" {
			return created.JSON, nil
		}
	}
	return nil, nil
}
