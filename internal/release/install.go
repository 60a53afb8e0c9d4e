package release

import (
	"fmt"
	"slices"
	"strings"

	"github.com/operator-framework/helm-operator-plugins/pkg/annotation"
	helmaction "helm.sh/helm/v3/pkg/action"
	helmrelease "helm.sh/helm/v3/pkg/release"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/skeg-operator/skeg/internal/fields"
	"github.com/skeg-operator/skeg/internal/release/charts"
	"github.com/skeg-operator/skeg/plugins/strategy"
)

// install makes revision 1. It adopts the objects of an earlier attempt, or of a
// release whose records are lost. A failure removes nothing, since they may be running.
func (a *action) install() error {
	a.basis.Revision, a.basis.Install = 1, true
	for _, record := range a.before.superseded {
		a.records.hidden = append(a.records.hidden, record.Name)
	}
	edit := func(manifest string) (string, error) { return manifest, nil }
	if resumed := a.resumed(); resumed != "" {
		edit = func(string) (string, error) { return resumed, nil }
	} else if len(a.before.unfinished) > 0 {
		edit = a.keepGenerated
	} else if reportedManifest(a.resource) != "" {
		a.observer.RecordLost()
		edit = a.keepGenerated
		if err := a.kube.recallReported(); err != nil {
			return err
		}
	}
	options := append(annotationOptions(a.resource, a.options.InstallAnnotations, annotation.Install.InstallOption),
		func(install *helmaction.Install) error {
			install.PostRenderer, install.Timeout = postRenderer{a, edit}, a.options.Timeout
			return nil
		})
	return a.deploy(func() (*helmrelease.Release, error) {
		chart := charts.Copy(a.watch.Chart)
		if a.watch.Confine && len(chart.CRDObjects()) > 0 {
			return nil, fmt.Errorf("the definitions in the chart's crds/ are %w", errConfined)
		}
		return a.helm.Install(a.name, a.namespace, chart, a.values, options...)
	})
}

// keepGenerated replaces what is random in a manifest with the live objects' values,
// so that adopting a running release changes no password and rolls nothing.
func (a *action) keepGenerated(manifest string) (string, error) {
	documents, err := charts.Documents(manifest)
	if err != nil {
		return "", err
	}
	second, err := a.renderAgain()
	if err != nil {
		return "", err
	}
	var edited strings.Builder
	for _, document := range documents {
		changed := false
		for _, object := range document.Objects {
			twin := slices.IndexFunc(second, charts.Is(object))
			if twin < 0 || strategy.Equal(object.Object, second[twin].Object) {
				continue
			}
			placed, err := a.place([]*unstructured.Unstructured{object}, lenient)
			if err != nil || len(placed) == 0 || placed[0].ref.Plural == "" {
				continue
			}
			kept, err := a.keepLive(placed[0], object.Object, second[twin].Object)
			if err != nil {
				return "", err
			}
			changed = changed || kept
		}
		if changed {
			document = document.With(document.Objects)
		}
		edited.WriteString(document.String())
	}
	return edited.String(), nil
}

// keepLive copies into rendered the live value of each field in which it differs from its twin.
func (a *action) keepLive(object placed, rendered, twin map[string]any) (bool, error) {
	snapshot, err := a.cluster.Get(a.ctx, object.ref)
	if snapshot == nil {
		return false, err
	}
	live, err := snapshot.Unstructured()
	if err != nil || !a.isOwn(live) {
		return false, err
	}
	schema, err := a.cluster.Schema(a.ctx, object.ref.GroupVersionKind)
	if err != nil {
		return false, err
	}
	// Text that is random in part may have another part that the user has just corrected.
	random := slices.DeleteFunc(fields.Diff(rendered, twin, schema), func(path fields.Path) bool {
		return charts.FieldDiffers(fields.Get(live.Object, path, schema), fields.Get(rendered, path, schema), fields.Get(twin, path, schema))
	})
	fields.Copy(rendered, random, live.Object, schema)
	return len(random) > 0, nil
}
