package inspect

import (
	"context"
	"errors"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/skeg-operator/skeg/internal/action"
	"github.com/skeg-operator/skeg/internal/apply"
	"github.com/skeg-operator/skeg/internal/config"
	"github.com/skeg-operator/skeg/internal/helmversion"
	"github.com/skeg-operator/skeg/internal/kube"
	"github.com/skeg-operator/skeg/internal/mask"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/refusal"
	"github.com/skeg-operator/skeg/internal/release"
	"github.com/skeg-operator/skeg/internal/rollout"
	"github.com/skeg-operator/skeg/internal/status"
	"github.com/skeg-operator/skeg/internal/values"
	"github.com/skeg-operator/skeg/internal/window"
)

// Plan is what the operator would do to one release, once its turn in any rollout had come. It is masked.
type Plan struct {
	// Step is Install, Upgrade, Rollback, ApplyCRDs or None.
	Step   release.Step
	Reason string
	// From and To are chart versions. From is empty if nothing is deployed.
	From, To string
	// Stops are all the versions on the way, if there are several. The effects are those of the first, which is To.
	Stops []string
	// Notes say what holds the step back, or what could not be told.
	Notes   []string
	Effects action.Plan
}

// Plan runs the operator's planner on a resource, and takes the steps that it gives as dry runs.
func (i *Inspector) Plan(ctx context.Context, watch *config.Watch, resource *unstructured.Unstructured) (*Plan, error) {
	masks := &mask.Set{}
	defer i.engine.Masks.Add(masks)()
	plan, err := i.plan(ctx, watch, resource, masks)
	if err != nil {
		return nil, errors.New(masks.Text(err.Error()))
	}
	plan.mask(masks)
	return plan, nil
}

func (i *Inspector) plan(ctx context.Context, watch *config.Watch, resource *unstructured.Unstructured, masks *mask.Set) (*Plan, error) {
	v, err := i.view(ctx, watch, resource, masks)
	if err != nil {
		return nil, err
	}
	p := &Plan{To: v.target.Recipe.Version}
	if v.records.Deployed != nil {
		p.From = v.records.Deployed.ChartVersion
		if noted, helm := v.records.Deployed.Revision.Inputs, v.target.Recipe.Helm(); noted != nil && helmversion.Of(noted.Helm) != helm && !v.target.Queued {
			p.Notes = append(p.Notes, fmt.Sprintf("it moves from Helm %d to Helm %d", helmversion.Of(noted.Helm).Number(), helm.Number()))
		}
	}
	if pause := v.effective.Pause; pause != nil {
		p.Notes = append(p.Notes, "it is paused by "+pause.Annotation+", so this waits")
	}
	switch {
	case v.records.Foreign != "":
		return nil, errors.New(v.records.Foreign)
	case v.target.Reason == rollout.NoPath:
		return nil, errors.New("it would stay as it is: " + v.way.Obstacle)
	case v.target.Queued && i.engine.Keys().Unknown:
		p.To, p.Reason = v.effective.Pin, "it is pinned to "+v.effective.Pin+"; give --operator-namespace to plan with the kept recipe"
		return p, nil
	case v.way.Fault != nil:
		return nil, v.way.Fault
	case v.target.Queued:
		p.To, p.Reason = v.effective.Pin, "it is pinned to "+v.effective.Pin+", which is not kept"
		return p, nil
	case v.target.Reason == rollout.Pinned:
		p.Notes = append(p.Notes, "it is pinned to "+v.effective.Pin)
	}
	if len(v.way.Stops) > 1 {
		p.Stops = v.way.Stops
	}
	waitsForWindow := v.records.Deployed != nil && !v.way.IsRequested && !v.way.IsPinned && v.records.Deployed.Revision.Recipe != v.target.Recipe.ID
	if until := window.ClosedUntil(v.effective.Watch.Upgrade.Windows, time.Now()); waitsForWindow && !until.IsZero() {
		p.Notes = append(p.Notes, "it waits for its window, until "+until.UTC().Format(time.RFC3339))
	}
	return p, v.walk(ctx, p)
}

// walk follows the planner through the steps that only find things out, to the first that would change something.
func (v *view) walk(ctx context.Context, p *Plan) error {
	request, err := v.request(ctx)
	if err != nil {
		return err
	}
	target, history, err := v.planInputs(ctx, values.Digest(request.Values))
	if err != nil {
		return err
	}
	for {
		d := release.Plan(target, &history, nil, time.Now())
		if !action.HasDryRun(d.Step) {
			if d.Step.Traits().WritesObjects {
				p.Step, p.Reason = d.Step, d.Reason
			}
			return nil
		}
		request.Step = d.Step
		result := action.Run(ctx, v.tools.Action, request)
		switch {
		case result.Stale:
			return errors.New("the release changed while it was being looked at")
		case result.Err != nil:
			return result.Err
		case result.Review != release.Unreviewed:
			history.Review = result.Review
			request.Review = result.Review
			request.Trusted = result.Trusted
		case result.Patches != release.NotCompared:
			target.Patches = result.Patches
			// The operator would now note the new recipe.
			history.Deployed.OtherPatches = false
			history.Deployed.SameChart = result.Patches == release.NoEffect
			if history.Deployed.SameChart {
				target.Lookups = release.Unchanged
			}
		case result.ChangedRender:
			target.Lookups = release.ChangedRender
		case d.Step == release.Rerender:
			target.Lookups = release.Unchanged
		default:
			p.Step, p.Reason, p.Effects = d.Step, d.Reason, result.Plan
			return nil
		}
	}
}

// request returns what a dry run of any step goes by.
func (v *view) request(ctx context.Context) (action.Request, error) {
	wanted, err := v.tools.Values.Read(ctx, v.resource)
	stored := status.Of(v.resource)
	return action.Request{
		DryRun:             true,
		Resource:           v.resource,
		Values:             wanted,
		PostRendererDigest: v.postRendererDigest,
		ResourceVersions:   v.records.ResourceVersions,
		Ceiling:            v.effective.Ceiling,
		Data:               v.effective.Data(),
		Traces:             stored.Traces(),
		Retained:           stored.RetainedRefs(),
		ReportedManifest:   stored.Release().Manifest,
	}, err
}

func (v *view) planInputs(ctx context.Context, valuesDigest string) (release.Target, release.History, error) {
	target := release.Target{
		Values:       valuesDigest,
		Regeneration: v.effective.Regeneration,
		CRDsPending:  v.target.Recipe.HasCRDs(),
		// That step changes nothing that a plan shows.
		Protected: true,
	}
	history := v.tools.Store.History(v.records)
	if history.Deployed == nil {
		return target, history, nil
	}
	// Whatever comes of the health gate, the next upgrade starts from what is running.
	history.Deployed.AtGateSince = time.Time{}
	_, err := v.deployedObjects(valuesDigest == history.Deployed.Values)
	if err == nil {
		target.Lookups, err = v.lookupChange(ctx)
	}
	return target, history, err
}

func (p *Plan) mask(masks *mask.Set) {
	masked := func(err error) error {
		if err == nil {
			return nil
		}
		return errors.New(masks.Text(err.Error()))
	}
	f := &p.Effects
	f.Refusal = masked(f.Refusal)
	for _, effects := range [][]apply.Effect{f.Objects, f.CRDs} {
		for at := range effects {
			e := &effects[at]
			if object.IsSecret(e.Before) {
				masks.Put("live "+e.Object.Ref.String(), mask.SecretValues(e.Before))
			}
		}
		for at := range effects {
			e := &effects[at]
			e.Before, e.After = masks.Pair(e.Before, e.After)
			e.Refusal, e.RefusalBeforeHooks = masked(e.Refusal), masked(e.RefusalBeforeHooks)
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
	client, applied := i.engine.Cluster.Operator, given.DeepCopy()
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
	if refusal.IsOfDryRun(err) {
		return applied, nil
	}
	if err != nil {
		return nil, fmt.Errorf("the server would refuse %s: %w", ref, err)
	}
	return stored.Unstructured()
}
