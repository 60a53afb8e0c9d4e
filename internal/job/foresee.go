package job

import (
	"context"
	"slices"

	"github.com/skeg-operator/skeg/internal/apply"
	"github.com/skeg-operator/skeg/internal/jsonvalue"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/object/fields"
	"github.com/skeg-operator/skeg/internal/release"
	"github.com/skeg-operator/skeg/internal/render"
)

// Forecast is what a step would do. Nothing in it is masked.
type Forecast struct {
	Objects, Definitions []apply.Effect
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

// dryRuns are the steps that can be taken with [Input.DryRun].
var dryRuns = map[release.Step]func(*job, context.Context) error{
	release.Install: (*job).foreseeDeployment, release.Upgrade: (*job).foreseeDeployment, release.Define: (*job).foreseeDefinitions,
	release.TakeOver: (*job).takeOver, release.Verify: (*job).verify,
}

// HasDryRun reports whether a step can be taken with [Input.DryRun].
func HasDryRun(step release.Step) bool {
	return dryRuns[step] != nil
}

func (j *job) foreseeDefinitions(ctx context.Context) error {
	files, deployedVersion, err := j.definitionFiles()
	if err == nil {
		j.result.Forecast.Definitions, err = j.tools.Release.ForeseeDefinitions(ctx, j.tools.Recipe, files, j.tools.Watch.Upgrade.UpdateDefinitions, deployedVersion)
	}
	return err
}

// foreseeDeployment takes an install or an upgrade as far as its dry runs.
func (j *job) foreseeDeployment(ctx context.Context) error {
	forecast, events := &j.result.Forecast, []string{render.PreUpgrade, render.PostUpgrade}
	begin := j.newUpgrade
	if j.records.Deployed == nil {
		begin, events = j.newInstall, []string{render.PreInstall, render.PostInstall}
	} else {
		forecast.Forgotten = j.records.Deployed.ForgottenBy(j.tools.Recipe, j.in.Values)
	}
	d, err := begin()
	if err == nil && !d.options.NoDefinitions {
		err = j.foreseeDefinitions(ctx)
	}
	if err != nil {
		return err
	}
	for _, definition := range forecast.Definitions {
		if definition.Action != apply.Left {
			d.definedAhead = append(d.definedAhead, definition.Object)
		}
	}
	err = j.survey(ctx, d)
	if is[*apply.BlockedError](err) {
		forecast.Refusal = err
		return nil
	}
	if err != nil {
		return err
	}
	first, all, err := j.hooksToRun(d, events)
	if err != nil {
		return err
	}
	if len(all) > 0 {
		forecast.Hooks = slices.DeleteFunc(slices.Clone(d.output.Hooks), func(hook render.Hook) bool { return !hook.RunsAt(events...) })
	}
	forecast.Objects, err = d.change.Foresee(ctx, first)
	if err != nil {
		return err
	}
	forecast.Refusal = d.change.RehearseHooks(ctx, all)
	return j.sift(ctx, d)
}

// sift notes which workloads would roll, and then takes what is random out of the effects.
func (j *job) sift(ctx context.Context, d *deployment) error {
	forecast := &j.result.Forecast
	if !slices.ContainsFunc(forecast.Objects, func(e apply.Effect) bool { return e.Before != nil }) {
		return nil
	}
	renders, err := j.renderTwin(ctx, d.rendering, nil)
	if err != nil {
		return err
	}
	for i := range forecast.Objects {
		effect := &forecast.Objects[i]
		if effect.Before == nil {
			continue
		}
		o := effect.Object
		if object.Rolls(o.Ref.GroupKind(), effect.Before, effect.After) {
			forecast.Rolling = append(forecast.Rolling, o.Ref)
		}
		twin := slices.IndexFunc(renders.Second, object.Is(o.Rendered()))
		if twin < 0 {
			continue
		}
		schema, err := j.tools.Release.Cluster.Discovery.Schema(ctx, o.Ref.GroupVersionKind)
		if err != nil {
			return err
		}
		sifted := jsonvalue.Clone(effect.After)
		fields.Copy(sifted, randomFields(effect.Before, o.Rendered().Object, renders.Second[twin].Object, schema.Fields), effect.Before, schema.Fields)
		if changed := fields.Diff(sifted, effect.After, schema.Fields); len(changed) > 0 {
			effect.After = sifted
			forecast.Regenerated = append(forecast.Regenerated, Regenerated{o.Ref, fields.FormatAll(changed)})
		}
	}
	return nil
}
