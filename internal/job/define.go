package job

import (
	"context"

	"github.com/skeg-operator/skeg/internal/apply"
)

// define creates the missing definitions of crds/, and updates the others if the watch asks for that.
func (j *job) define(ctx context.Context) error {
	tools, deployed := j.tools, j.records.Deployed
	options, err := tools.Helm.ForInstall(j.in.Resource)
	if err != nil {
		return err
	}
	if options.NoDefinitions || tools.Watch.Confine && deployed != nil {
		// A release from before `confine` was set keeps running.
		j.result.Definitions = &apply.Definitions{}
		return nil
	}
	files, err := tools.Recipe.Definitions(j.in.Values)
	if err != nil {
		return &apply.InvalidError{Err: err}
	}
	deployedVersion := ""
	if deployed != nil {
		deployedVersion = deployed.ChartVersion
	}
	found, err := tools.Release.Define(ctx, tools.Recipe, files, tools.Watch.Upgrade.UpdateDefinitions, deployedVersion)
	if err == nil {
		j.result.Definitions = &found
	}
	return err
}
