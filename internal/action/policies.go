package action

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/skeg-operator/skeg/internal/apply"
	"github.com/skeg-operator/skeg/internal/baseline"
	"github.com/skeg-operator/skeg/internal/config"
	"github.com/skeg-operator/skeg/internal/drift"
	"github.com/skeg-operator/skeg/internal/inventory"
	"github.com/skeg-operator/skeg/internal/manifest"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/object/pointer"
	"github.com/skeg-operator/skeg/internal/release"
)

// policies says how each object is to be written: which of its fields are left to others, and whether it may be recreated.
type policies struct {
	watch      *config.Watch
	release    *apply.Release
	strategies *drift.Strategies
	revisions  *manifest.Revisions
	resource   *unstructured.Unstructured
	// inputs are those of the revision that the objects are taken to. They may be nil.
	inputs *release.Inputs
	// ceiling is the highest drift mode of any object.
	ceiling config.Mode
	traces  drift.Traces

	// deployed holds the deployed revision's objects, once a strategy has needed them.
	deployed []inventory.Former
}

// expires reports whether an object deletes itself when it has finished.
func (p *policies) expires(o inventory.Object) bool {
	return object.Expires(o.Ref.GroupKind(), o.Body.Object) ||
		slices.Contains(p.traces.Expiring, o.Ref.Key().String()) ||
		drift.HasExpired(p.release.Cluster.Objects, o.Ref)
}

// keepsEdits reports whether an object's mode forbids repairs.
func (p *policies) keepsEdits(o inventory.Object) bool {
	return min(p.of(o).Mode, p.ceiling) < config.Correct
}

// of returns an object's policy. A bad annotation is for the drift check to report.
func (p *policies) of(o inventory.Object) config.Policy {
	policy, _ := baseline.PolicyOf(p.watch, o, p.inputs)
	return policy
}

// rules says how an object is to be written.
func (p *policies) rules(ctx context.Context, o inventory.Object) apply.Rules {
	policy := p.of(o)
	sharing := object.Sharing{Ignore: policy.Ignore, EventScaled: slices.Contains(p.traces.EventScaled, o.Ref.Key().String())}
	sharing.Leaves = p.leaves(ctx, o, policy, sharing)
	return apply.Rules{
		Sharing:    sharing,
		Recreate:   policy.Recreate,
		KeepsEdits: p.keepsEdits(o),
		MaxHold:    policy.MaxHold,
		Expires:    p.expires(o),
	}
}

// leaves returns what an object's strategies leave to others, and what they tolerate of the changes to its
// deployed version. If they give no answer that is everything: they must not hold up an upgrade, nor lose what they allow.
func (p *policies) leaves(ctx context.Context, o inventory.Object, policy config.Policy, sharing object.Sharing) []pointer.Pattern {
	target := p.release
	result, err := p.strategies.Try(ctx, drift.Query{
		Policy:     policy,
		Resource:   drift.ResourceOf(p.resource),
		Now:        time.Now(),
		OnlyLeaves: true,
		Pair: func(leaves []pointer.Pattern) (*object.Pair, error) {
			live, err := target.Read(ctx, o.Ref)
			if live == nil {
				return nil, cmp.Or(err, errMissing)
			}
			sharing.Leaves = leaves
			return target.Pair(ctx, o.Ref, p.asDeployed(o).Body.Object, live, sharing)
		},
		DryRun: func(pair *object.Pair, visible map[string]any) (map[string]any, error) {
			return target.DryRun(ctx, pair, visible)
		},
	})
	if err != nil {
		return drift.Everything
	}
	return result.Leaves
}

var errMissing = errors.New("the object is missing")

// asDeployed returns the deployed revision's version of an object or, if that has none, the object itself.
func (p *policies) asDeployed(o inventory.Object) inventory.Object {
	if p.deployed == nil {
		// If they cannot be placed, the step fails for that by itself.
		p.deployed, _ = p.revisions.Deployed()
	}
	for _, former := range p.deployed {
		if former.Object.Ref.Key() == o.Ref.Key() && !former.Object.IsVersionGone() {
			return former.Object
		}
	}
	return o
}
