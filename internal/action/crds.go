package action

import (
	"context"

	"github.com/skeg-operator/skeg/internal/recipe"
	"github.com/skeg-operator/skeg/internal/refusal"
)

// applyCRDs creates the missing CRDs of crds/, and updates the others if the watch asks for that.
func (a *action) applyCRDs(ctx context.Context) error {
	files, deployedVersion, err := a.crdFiles()
	if err != nil {
		return err
	}
	found, err := a.tools.Release.ApplyCRDs(ctx, a.tools.Recipe, files, a.tools.Watch.Upgrade.UpdateCRDs, deployedVersion)
	if err == nil {
		a.result.CRDs = &found
	}
	return err
}

// crdFiles returns the files of crds/ that the release is to have, and the chart version that it has now.
func (a *action) crdFiles() (files []recipe.CRDFile, deployedVersion string, err error) {
	tools, deployed := a.tools, a.records.Deployed
	options, err := tools.Helm.ForInstall(a.request.Resource)
	// A release from before `confine` was set keeps running.
	if err != nil || options.SkipCRDs || tools.Watch.Confine && deployed != nil {
		return nil, "", err
	}
	files, err = tools.Recipe.CRDs(a.request.Values)
	if err != nil {
		return nil, "", &refusal.InvalidError{Err: err}
	}
	if deployed != nil {
		deployedVersion = deployed.ChartVersion
	}
	return files, deployedVersion, nil
}
