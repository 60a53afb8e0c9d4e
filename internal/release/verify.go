package release

import (
	"fmt"
	"maps"
	"strings"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"
	"helm.sh/helm/v3/pkg/engine"
	"helm.sh/helm/v3/pkg/releaseutil"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/skeg-operator/skeg/internal/release/charts"
	"github.com/skeg-operator/skeg/plugins/strategy"
)

// verify renders the chart as the deployed revision was rendered, but with today's
// capabilities and lookups. It upgrades only if the result differs in more than what
// is random, so that an unrelated CRD does not regenerate a certificate.
func (a *action) verify() error {
	deployed := a.before.deployed
	a.basis.Revision, a.basis.Install, a.lookups.replay = deployed.inputs.Revision, deployed.inputs.Install, deployed.inputs
	running, err := charts.Objects(deployed.manifest)
	if err != nil {
		return err
	}
	differs := false
	err = a.bounded(func() error {
		first, err := a.render(charts.Copy(a.watch.Chart), strategy.Clone(a.values))
		if err != nil || !charts.Differs(running, first, first) {
			return err
		}
		second, err := a.renderAgain()
		differs = charts.Differs(running, first, second)
		return err
	})
	switch {
	case err != nil:
		return err
	case !differs:
		return a.recordInputs()
	}
	a.lookups.reset()
	return a.upgrade()
}

// learn notes the inputs of a revision that the stock operator made. The render only
// shows what is looked up: its output may differ with Helm's version, and its errors
// are those of an upgrade that nobody asked for.
func (a *action) learn() error {
	a.basis.Revision, a.basis.Install = a.before.deployed.number, a.before.deployed.number == 1
	a.lookups.replay = &a.basis
	_ = a.bounded(func() error {
		_, err := a.render(charts.Copy(a.watch.Chart), strategy.Clone(a.values))
		return err
	})
	return a.recordInputs()
}

func (a *action) recordInputs() error {
	record := a.before.deployed.record
	annotations := map[string]any{inputsAnnotation: a.inputs().String()}
	if _, err := a.cluster.PatchMetadata(a.ctx, a.recordRef(record), record.ResourceVersion, map[string]any{"annotations": annotations}); err != nil {
		return fmt.Errorf("noting the release's inputs: %w", err)
	}
	return nil
}

// renderAgain renders at another time, so that whatever is random or read off the clock differs.
func (a *action) renderAgain() ([]*unstructured.Unstructured, error) {
	later, values := charts.Later(a.watch.Chart, a.values)
	objects, err := a.render(later, values)
	if err != nil {
		// Only a chart that does not survive the change of clock ends up here.
		return a.render(charts.Copy(a.watch.Chart), strategy.Clone(a.values))
	}
	return objects, nil
}

// render returns a chart's objects, less its hooks. Unlike a dry run of Helm's, it
// can say which revision is being rendered. It changes its arguments.
func (a *action) render(c *chart.Chart, values map[string]any) ([]*unstructured.Unstructured, error) {
	if err := chartutil.ProcessDependenciesWithMerge(c, values); err != nil {
		return nil, err
	}
	top, err := chartutil.ToRenderValues(c, values, chartutil.ReleaseOptions{
		Name: a.name, Namespace: a.namespace, Revision: a.basis.Revision, IsInstall: a.basis.Install, IsUpgrade: !a.basis.Install,
	}, a.config.Capabilities)
	if err != nil {
		return nil, err
	}
	files, err := engine.RenderWithClient(c, top, a.restConfig(a.lookups))
	if err != nil {
		return nil, err
	}
	maps.DeleteFunc(files, func(name, _ string) bool { return strings.HasSuffix(name, "NOTES.txt") })
	_, manifests, err := releaseutil.SortManifests(files, nil, releaseutil.InstallOrder)
	if err != nil {
		return nil, err
	}
	var manifest strings.Builder
	for _, m := range manifests {
		manifest.WriteString("---\n" + m.Content + "\n")
	}
	return charts.Objects(manifest.String())
}
