package controller

import (
	"context"
	"errors"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/skeg-operator/skeg/internal/apply"
	"github.com/skeg-operator/skeg/internal/config"
	"github.com/skeg-operator/skeg/internal/job"
	"github.com/skeg-operator/skeg/internal/kube"
	"github.com/skeg-operator/skeg/internal/mask"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/release"
	"github.com/skeg-operator/skeg/internal/rollout"
	"github.com/skeg-operator/skeg/internal/status"
	"github.com/skeg-operator/skeg/internal/values"
)

// Prospect is what the operator would do to one release, once its turn in any rollout had come. It is masked.
type Prospect struct {
	// Step is Install, Upgrade, Rollback, Define or None.
	Step   release.Step
	Reason string
	// From and To are chart versions. From is empty if nothing is deployed.
	From, To string
	// Notes say what holds the step back, or what could not be told.
	Notes    []string
	Forecast job.Forecast
}

// Foresee runs the operator's planner on a resource, and takes the steps that it gives as dry runs.
func (i *Inspector) Foresee(ctx context.Context, watch *config.Watch, resource *unstructured.Unstructured) (*Prospect, error) {
	masks := &mask.Set{}
	defer i.operator.masks.Add(masks)()
	prospect, err := i.foresee(ctx, watch, resource, masks)
	if err != nil {
		return nil, errors.New(masks.Text(err.Error()))
	}
	prospect.mask(masks)
	return prospect, nil
}

func (i *Inspector) foresee(ctx context.Context, watch *config.Watch, resource *unstructured.Unstructured, masks *mask.Set) (*Prospect, error) {
	v, err := i.view(ctx, watch, resource, masks)
	if err != nil {
		return nil, err
	}
	p := &Prospect{To: v.heading.recipe.Version}
	if v.records.Deployed != nil {
		p.From = v.records.Deployed.ChartVersion
	}
	if pause := v.settings.pause; pause != nil {
		p.Notes = append(p.Notes, "it is paused by "+pause.Annotation+", so this waits")
	}
	switch course := v.heading.course; {
	case v.records.Foreign != "":
		return nil, errors.New(v.records.Foreign)
	case course.Queued && i.operator.key.unknown:
		p.To, p.Reason = v.settings.pin, "it is pinned to "+v.settings.pin+"; give --operator-namespace to plan with the kept recipe"
		return p, nil
	case v.heading.fault != nil:
		return nil, v.heading.fault
	case course.Queued:
		p.To, p.Reason = v.settings.pin, "it is pinned to "+v.settings.pin+", which is not kept"
		return p, nil
	case course.Reason == rollout.Pinned:
		p.Notes = append(p.Notes, "it is pinned to "+v.settings.pin)
	}
	return p, v.walk(ctx, p)
}

// walk follows the plan through the steps that only find things out, to the first that would change something.
func (v *view) walk(ctx context.Context, p *Prospect) error {
	t := v.tools
	wanted, err := t.values.Read(ctx, v.resource)
	if err != nil {
		return err
	}
	target := release.Target{
		Values:       values.Digest(wanted),
		Regeneration: release.RegenerationOf(v.resource.GetAnnotations()[config.RegenerateAnnotation]),
		Undefined:    v.heading.recipe.HasDefinitions(),
		// That step changes nothing that a plan shows.
		Protected: true,
	}
	history := t.store.History(v.records)
	if deployed := history.Deployed; deployed != nil {
		// Whatever comes of a trial, the next upgrade starts from what is running.
		deployed.OnTrial = time.Time{}
		if _, err := v.desired(target.Values == deployed.Values); err != nil {
			return err
		}
		target.Surroundings, err = v.surroundings(ctx)
		if err != nil {
			return err
		}
	}
	input := job.Input{
		DryRun: true, Resource: v.resource, Values: wanted, Shaping: v.shaping, Stamp: v.records.Stamp, Ceiling: v.settings.ceiling,
		Traces: status.Traces(v.resource), Data: t.job.Watch.Data, Retained: status.Retained(v.resource),
	}
	for {
		d := release.Plan(target, &history, nil, time.Now())
		if !job.HasDryRun(d.Step) {
			if d.Step == release.Rollback {
				p.Step, p.Reason = d.Step, d.Reason
			}
			return nil
		}
		input.Step = d.Step
		result := job.Run(ctx, t.job, input)
		switch {
		case result.Stale:
			return errors.New("the release changed while it was being looked at")
		case result.Err != nil:
			return result.Err
		case d.Step == release.TakeOver:
			history.Review, input.Review, input.Trusted = result.Review, result.Review, result.Trusted
		case d.Step == release.Verify && result.ChangedRender:
			target.Surroundings = release.ChangedRender
		case d.Step == release.Verify:
			target.Surroundings = release.Unchanged
		default:
			p.Step, p.Reason, p.Forecast = d.Step, d.Reason, result.Forecast
			return nil
		}
	}
}

func (p *Prospect) mask(masks *mask.Set) {
	masked := func(err error) error {
		if err == nil {
			return nil
		}
		return errors.New(masks.Text(err.Error()))
	}
	f := &p.Forecast
	f.Refusal = masked(f.Refusal)
	for _, effects := range [][]apply.Effect{f.Objects, f.Definitions} {
		for at := range effects {
			e := &effects[at]
			if object.IsSecret(e.Before) {
				masks.Put("live "+e.Object.Ref.String(), mask.SecretValues(e.Before))
			}
		}
		for at := range effects {
			e := &effects[at]
			e.Before, e.After = masks.Pair(e.Before, e.After)
			e.Refusal, e.Doubt = masked(e.Refusal), masked(e.Doubt)
		}
	}
}

// AsApplied returns a resource from a file as the cluster would hold it: with its defaults, and with the
// identity, the status and the other labels and annotations of the one that is there. It stores nothing.
func (i *Inspector) AsApplied(ctx context.Context, given *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	ref, err := i.refOf(given)
	if err != nil {
		return nil, err
	}
	client, applied := i.operator.cluster.Operator, given.DeepCopy()
	applied.SetNamespace(ref.Namespace)
	snapshot, err := client.Get(ctx, ref)
	if err != nil {
		return nil, err
	}
	write := client.Create
	if snapshot != nil {
		live, err := snapshot.Unstructured()
		if err != nil {
			return nil, err
		}
		live.SetLabels(labels.Merge(live.GetLabels(), given.GetLabels()))
		live.SetAnnotations(labels.Merge(live.GetAnnotations(), given.GetAnnotations()))
		write, applied.Object["metadata"], applied.Object["status"] = client.Update, live.Object["metadata"], live.Object["status"]
	}
	stored, err := write(ctx, ref, applied.Object, kube.DryRun)
	if err != nil {
		return nil, fmt.Errorf("the server would refuse %s: %w", ref, err)
	}
	return stored.Unstructured()
}
