package action

import (
	"context"
	"slices"

	"github.com/skeg-operator/skeg/internal/apply"
	"github.com/skeg-operator/skeg/internal/apply/waiting"
	"github.com/skeg-operator/skeg/internal/fate"
	"github.com/skeg-operator/skeg/internal/helm"
	"github.com/skeg-operator/skeg/internal/inventory"
	"github.com/skeg-operator/skeg/internal/kube"
	"github.com/skeg-operator/skeg/internal/object"
)

// This file is for an install that finds objects of its release, and no deployed record.

// prepareOverRunning decides what becomes of a release that was running before its records were lost. Its install hooks
// have run once, and running them again could make new passwords. If no object has to change, it is taken over with no
// hook at all. Otherwise that is an upgrade, with its dry run, its hooks and its health gate.
func (d *deployment) prepareOverRunning(ctx context.Context, wasUpgrading bool) (err error) {
	if len(d.records.Unfinished) == 0 && d.request.ReportedManifest != "" {
		d.tools.Reporter.Warn("ReleaseRecordLost", "The release's record is gone; a new install adopts its objects")
	}
	isUpgrade := wasUpgrading
	if !isUpgrade {
		isUpgrade, err = d.chooseRender(ctx)
	}
	if err != nil || !isUpgrade {
		d.options.NoHooks = true
		return err
	}
	d.options, err = d.tools.Helm.ForUpgrade(d.request.Resource)
	if err != nil {
		return err
	}
	d.inputs.Upgrading = true
	d.gated = d.tools.Watch.HealthTimeout() > 0
	return d.dryRun(ctx)
}

// chooseRender keeps the render as an install if that changes no object, and else renders as an upgrade. The lost
// revision may have been either, and a chart can tell them apart. It reports whether the chosen render changes an object.
func (d *deployment) chooseRender(ctx context.Context) (changes bool, _ error) {
	if changes, err := d.changesContent(ctx); !changes || err != nil {
		return false, err
	}
	d.how.Install = false
	if err := d.inspect(ctx); err != nil {
		return false, err
	}
	if err := d.takeUpExisting(ctx); err != nil {
		return false, err
	}
	return d.changesContent(ctx)
}

func (d *deployment) changesContent(ctx context.Context) (bool, error) {
	probe := *d.change
	effects, err := probe.Plan(ctx, nil)
	for _, effect := range effects {
		if waiting.Helps(effect.Refusal) {
			return false, effect.Refusal
		}
	}
	return slices.ContainsFunc(effects, func(effect apply.Effect) bool {
		hasExpired := effect.Action == apply.Created && d.policies.expires(effect.Object)
		return effect.ChangesContent() && !hasExpired
	}), err
}

// takeUpExisting has an install go by the objects that exist already, and by those that the status lists.
func (d *deployment) takeUpExisting(ctx context.Context) error {
	reported, err := d.manifests.Reported(d.request.ReportedManifest)
	if err != nil {
		return err
	}
	d.inputs.OverRunning, err = isOverRunning(d.records.Unfinished, d.survey.Existing, len(reported) > 0)
	if err != nil {
		return err
	}
	for _, o := range reported {
		if slices.ContainsFunc(d.change.Wanted, hasKey(o.Ref.Key())) {
			continue
		}
		former := inventory.Former{Object: o, Origin: fate.Adopted, NamedOnly: true}
		if !object.IsData(o.Ref.GroupKind()) {
			former.Origin = fate.Revision
		}
		d.change.Former = append(d.change.Former, former)
	}
	if len(d.survey.Existing) > 0 && d.resumed == nil {
		return d.keepRandom(ctx)
	}
	return nil
}

// isOverRunning reports whether the release was running before the first attempt at this install.
// WasDeployed is set if the status says that it has been deployed.
func isOverRunning(unfinished []*helm.Record, existing map[object.Key]*kube.Snapshot, wasDeployed bool) (bool, error) {
	for _, record := range unfinished {
		switch r := record.Revision; {
		case r.Inputs.IsComplete() && (r.Inputs.Install || r.Inputs.OverRunning):
			// That attempt may have created objects since, so only it could tell.
			return r.Inputs.OverRunning, nil
		case r.Number == 1 && !wasDeployed:
			return false, nil
		}
	}
	for key, live := range existing {
		if live.Chart == "" || live.Terminating {
			continue
		}
		o, err := live.Unstructured()
		if err != nil {
			return false, err
		}
		// An uninstall leaves these too, and what follows one is a real install.
		outlives := object.IsKeptLive(o) || object.IsRetained(o) || object.IsData(key.GroupKind) && !wasDeployed
		isHook := live.Release.Name == ""
		if !outlives && !isHook {
			return true, nil
		}
	}
	return false, nil
}
