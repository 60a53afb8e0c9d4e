package action

import (
	"context"
	"slices"

	"github.com/skeg-operator/skeg/internal/apply"
	"github.com/skeg-operator/skeg/internal/jsonvalue"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/object/fields"
	"github.com/skeg-operator/skeg/internal/refusal"
	"github.com/skeg-operator/skeg/internal/render"
	"github.com/skeg-operator/skeg/internal/rendering"
)

// Plan is what a step would do. Nothing in it is masked.
type Plan struct {
	Objects, CRDs []apply.Effect
	// Rolling are the workloads whose pods would be replaced.
	Rolling []object.Ref
	// Regenerated are the fields that would get new random values. Those values are left out of the effects.
	Regenerated []Regenerated
	Hooks       []render.Hook
	// Forgotten are the paths of the values that the deployed chart knew, and the new one does not.
	Forgotten []string
	// Refusal is why the step would fail, if that lies with no one object.
	Refusal error
}

// Regenerated are the fields of one object that would get new random values.
type Regenerated struct {
	Ref   object.Ref
	Paths []string
}

// planDeployment takes an install or an upgrade as far as its dry runs.
func (a *action) planDeployment(ctx context.Context) error {
	plan := &a.result.Plan
	begin := a.newUpgrade
	if a.records.Deployed == nil {
		begin = a.newInstall
	} else {
		plan.Forgotten = a.records.Deployed.ForgottenBy(a.tools.Recipe, a.request.Values)
	}
	d, err := begin()
	if err == nil && !d.options.SkipCRDs {
		err = a.planCRDs(ctx)
	}
	if err != nil {
		return err
	}
	for _, crd := range plan.CRDs {
		if crd.Action != apply.Left {
			d.crdsAhead = append(d.crdsAhead, crd.Object)
		}
	}
	err = d.inspect(ctx)
	if is[*refusal.BlockedError](err) {
		plan.Refusal = err
		return nil
	}
	if err != nil {
		return err
	}
	first, all, err := d.hooksToRun()
	if err != nil {
		return err
	}
	if len(all) > 0 {
		plan.Hooks = slices.DeleteFunc(slices.Clone(d.output.Hooks), func(hook render.Hook) bool { return !hook.RunsAt(d.events()) })
	}
	plan.Objects, err = d.change.Plan(ctx, first)
	if err != nil {
		return err
	}
	plan.Refusal = d.change.DryRunHooks(ctx, all)
	return d.sift(ctx)
}

// sift notes which workloads would roll, and then takes what is random out of the effects.
func (d *deployment) sift(ctx context.Context) error {
	plan := &d.result.Plan
	if !slices.ContainsFunc(plan.Objects, func(e apply.Effect) bool { return e.Before != nil }) {
		return nil
	}
	renders, err := d.renderer.RenderTwin(ctx, d.how, nil)
	if err != nil {
		return err
	}
	for i := range plan.Objects {
		effect := &plan.Objects[i]
		if effect.Before == nil {
			continue
		}
		o := effect.Object
		if effect.Rolls() {
			plan.Rolling = append(plan.Rolling, o.Ref)
		}
		twin := slices.IndexFunc(renders.Second, object.Is(o.Rendered()))
		if twin < 0 {
			continue
		}
		schema, err := d.tools.Release.Cluster.Discovery.Schema(ctx, o.Ref.GroupVersionKind)
		if err != nil {
			return err
		}
		sifted := jsonvalue.Clone(effect.After)
		fields.Copy(sifted, rendering.RandomFields(effect.Before, o.Rendered().Object, renders.Second[twin].Object, schema.Fields), effect.Before, schema.Fields)
		if changed := fields.Diff(sifted, effect.After, schema.Fields); len(changed) > 0 {
			effect.After = sifted
			plan.Regenerated = append(plan.Regenerated, Regenerated{o.Ref, fields.FormatAll(changed)})
		}
	}
	return nil
}
