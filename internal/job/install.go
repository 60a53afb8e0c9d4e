package job

import (
	"context"
	"slices"

	"github.com/skeg-operator/skeg/internal/apply"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/release"
)

// install makes revision 1. It takes in the objects of an earlier attempt, or of a release
// whose records are lost. A failure removes nothing, since they may be running.
func (j *job) install(ctx context.Context) (err error) {
	defer func() { j.tools.Observer.Finished(release.Install, 1, j.tools.Recipe, err) }()
	d, err := j.newInstall()
	if err != nil {
		return err
	}
	if err := j.prepare(ctx, d); err != nil {
		return err
	}
	if len(j.records.Unfinished) == 0 {
		if err := j.takeUpLost(d); err != nil {
			return err
		}
	}
	if len(d.survey.Existing) > 0 && !d.resumed {
		if err := j.keepGenerated(ctx, d); err != nil {
			return err
		}
	}
	if err := j.deploy(ctx, d, func() error { return d.change.Apply(ctx) }); err != nil {
		return err
	}
	j.conclude(ctx, d)
	return nil
}

func (j *job) newInstall() (*deployment, error) {
	options, err := j.tools.Helm.ForInstall(j.in.Resource)
	return &deployment{options: options, rendering: rendering{revision: 1, install: true}}, err
}

// takeUpLost deals with a release that was running before its records were lost. Its hooks have run
// once, and running them again could make new passwords or repeat a migration.
func (j *job) takeUpLost(d *deployment) error {
	reported, err := j.reportedObjects()
	if err != nil {
		return err
	}
	for _, o := range d.change.Wanted {
		live := d.survey.Existing[o.Ref.Key()]
		if live == nil || live.Chart == "" || live.Terminating {
			continue
		}
		marks, err := live.Marks()
		if err != nil {
			return err
		}
		// An uninstall leaves these too, and what follows one is a real install.
		outlives := object.IsKeptLive(marks) || object.HoldsData(o.Ref.GroupKind()) && len(reported) == 0
		isHook := marks.GetAnnotations()[object.ReleaseNameAnnotation] == ""
		d.options.NoHooks = d.options.NoHooks || !outlives && !isHook
	}
	if len(reported) > 0 {
		j.tools.Observer.Warn("ReleaseRecordLost", "The release's record is gone; a new install adopts its objects")
	}
	for _, o := range reported {
		if !slices.ContainsFunc(d.change.Wanted, hasKey(o.Ref.Key())) {
			d.change.Former = append(d.change.Former, apply.Former{Object: o, NamedOnly: true, Disposable: !object.HoldsData(o.Ref.GroupKind())})
		}
	}
	return nil
}
