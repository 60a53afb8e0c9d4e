package action

import (
	"context"

	"github.com/skeg-operator/skeg/internal/crds"
	"github.com/skeg-operator/skeg/internal/refusal"
)

// applyCRDs creates the missing CRDs of crds/, and updates the others if the watch asks for that.
func (a *action) applyCRDs(ctx context.Context) error {
	directory, err := a.crdDirectory()
	if err != nil {
		return err
	}
	found, err := directory.Apply(ctx, a.tools.CRDs)
	if err == nil {
		a.result.CRDs = &found
	}
	return err
}

func (a *action) planCRDs(ctx context.Context) error {
	directory, err := a.crdDirectory()
	if err == nil {
		a.result.Plan.CRDs, err = directory.Plan(ctx)
	}
	return err
}

// crdDirectory returns the files of crds/ that the release is to have.
func (a *action) crdDirectory() (crds.Directory, error) {
	tools, deployed := a.tools, a.records.Deployed
	directory := crds.Directory{Release: tools.Release, Recipe: tools.Recipe, Update: tools.Watch.Upgrade.UpdateCRDs}
	options, err := tools.Helm.ForInstall(a.request.Resource)
	// A release from before `confine` was set keeps running.
	if err != nil || options.SkipCRDs || tools.Watch.Confine && deployed != nil {
		return directory, err
	}
	directory.Files, err = tools.Recipe.CRDs(a.request.Values)
	if err != nil {
		return directory, &refusal.InvalidError{Err: err}
	}
	if deployed != nil {
		directory.DeployedVersion = deployed.ChartVersion
	}
	return directory, nil
}
