package action

import (
	"context"
	"slices"

	"github.com/skeg-operator/skeg/internal/fate"
	"github.com/skeg-operator/skeg/internal/helm"
	"github.com/skeg-operator/skeg/internal/inventory"
	"github.com/skeg-operator/skeg/internal/kube"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/release"
	"github.com/skeg-operator/skeg/internal/rendering"
)

// install makes revision 1. It takes in the objects of an earlier attempt, or of a release
// whose records are lost. A failure removes nothing, since they may be running.
func (a *action) install(ctx context.Context) (err error) {
	defer func() { a.tools.Observer.Finished(release.Install, 1, a.tools.Recipe, err) }()
	d, err := a.newInstall()
	if err != nil {
		return err
	}
	if err := d.prepare(ctx); err != nil {
		return err
	}
	if err := d.takeUpLost(); err != nil {
		return err
	}
	if len(d.survey.Existing) > 0 && !d.resumed {
		if err := d.keepRandom(ctx); err != nil {
			return err
		}
	}
	if err := d.deploy(ctx, func() error { return d.change.Apply(ctx) }); err != nil {
		return err
	}
	d.conclude(ctx)
	return nil
}

func (a *action) newInstall() (*deployment, error) {
	options, err := a.tools.Helm.ForInstall(a.request.Resource)
	return &deployment{action: a, options: options, how: rendering.Options{Revision: 1, Install: true}}, err
}

// takeUpLost deals with a release that was running before its records were lost. Its hooks have run
// once, and running them again could make new passwords or repeat a migration.
func (d *deployment) takeUpLost() error {
	reported, err := d.manifests.Reported(d.request.ReportedManifest)
	if err != nil {
		return err
	}
	d.inputs.OverRunning, err = isOverRunning(d.records.Unfinished, d.survey.Existing, len(reported) > 0)
	if err != nil {
		return err
	}
	d.options.NoHooks = d.options.NoHooks || d.inputs.OverRunning
	if len(reported) > 0 && len(d.records.Unfinished) == 0 {
		d.tools.Observer.Warn("ReleaseRecordLost", "The release's record is gone; a new install adopts its objects")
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
	return nil
}

// isOverRunning reports whether the release was running before the first attempt at this install.
// WasDeployed is set if the status says that it has been deployed.
func isOverRunning(unfinished []*helm.Record, existing map[object.Key]*kube.Snapshot, wasDeployed bool) (bool, error) {
	for _, record := range unfinished {
		switch r := record.Revision; {
		case r.Inputs.IsComplete() && r.Inputs.Install:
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
