package job

import (
	"context"

	"github.com/skeg-operator/skeg/internal/apply"
	"github.com/skeg-operator/skeg/internal/recipe"
)

// define creates the missing definitions of crds/, and updates the others if the watch asks for that.
func (j *job) define(ctx context.Context) error {
	files, deployedVersion, err := j.definitionFiles()
	if err != nil {
		return err
	}
	found, err := j.tools.Release.Define(ctx, j.tools.Recipe, files, j.tools.Watch.Upgrade.UpdateDefinitions, deployedVersion)
	if err == nil {
		j.result.Definitions = &found
	}
	return err
}

// definitionFiles returns the files of crds/ that the release is to have, and the chart version that it has now.
func (j *job) definitionFiles() (files []recipe.DefinitionFile, deployedVersion string, err error) {
	tools, deployed := j.tools, j.records.Deployed
	options, err := tools.Helm.ForInstall(j.in.Resource)
	// A release from before `confine` was set keeps running.
	if err != nil || options.NoDefinitions || tools.Watch.Confine && deployed != nil {
		return nil, "", err
	}
	files, err = tools.Recipe.Definitions(j.in.Values)
	if err != nil {
		return nil, "", &apply.InvalidError{Err: err}
	}
	if deployed != nil {
		deployedVersion = deployed.ChartVersion
	}
	return files, deployedVersion, nil
}
