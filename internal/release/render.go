package release

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"strings"
	"time"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"
	"helm.sh/helm/v3/pkg/engine"
	"helm.sh/helm/v3/pkg/releaseutil"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/skeg-operator/skeg/internal/release/charts"
	"github.com/skeg-operator/skeg/plugins/strategy"
)

// maxRunaways bounds the timed-out renders of one release. Go cannot stop a template.
const maxRunaways = 2

// postRenderer tells the action that the render has ended, and may edit the manifest.
type postRenderer struct {
	action *action
	edit   func(manifest string) (string, error)
}

// Run implements Helm's post-renderer.
func (p postRenderer) Run(manifest *bytes.Buffer) (*bytes.Buffer, error) {
	if err := p.action.ctx.Err(); err != nil {
		return manifest, err
	}
	edited, err := p.edit(manifest.String())
	p.action.rendered.Store(true)
	close(p.action.renderDone)
	return bytes.NewBufferString(edited), err
}

// bounded runs work that begins with a render, and gives it up if the render takes too long.
func (a *action) bounded(work func() error) error {
	running := 0
	for digest := range a.runaways.Range {
		if running++; digest == a.wanted.digest {
			return a.timedOut()
		}
	}
	if running >= maxRunaways {
		return errors.New("earlier renders that timed out are still running; restart the operator to end them")
	}
	a.observer.Rendered()
	done := make(chan error, 1)
	go func() {
		defer func() {
			if cause := recover(); cause != nil {
				done <- fmt.Errorf("helm panicked: %v", cause)
			}
		}()
		done <- work()
	}()
	timer := time.NewTimer(a.options.RenderTimeout)
	defer timer.Stop()
	for rendering := a.renderDone; ; {
		select {
		case err := <-done:
			return err
		case <-rendering:
			timer.Stop()
			rendering = nil
		case <-a.ctx.Done():
			return a.abandon(done, a.ctx.Err())
		case <-timer.C:
			return a.abandon(done, a.timedOut())
		}
	}
}

func (a *action) timedOut() error {
	return fmt.Errorf("rendering the chart timed out after %s (--render-timeout)", a.options.RenderTimeout)
}

// abandon leaves work to end by itself. With its context cancelled it cannot write.
func (a *action) abandon(done <-chan error, cause error) error {
	a.close()
	digest := a.wanted.digest
	a.runaways.Store(digest, nil)
	go func() {
		<-done
		a.runaways.Delete(digest)
	}()
	return cause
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
