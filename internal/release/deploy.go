package release

import (
	"fmt"
	"slices"

	"github.com/go-logr/logr"
	helmrelease "helm.sh/helm/v3/pkg/release"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/skeg-operator/skeg/plugins/strategy"
)

// resumed returns the manifest of an unfinished revision with the same inputs, if
// there is one. Rendering anew would change passwords that may be in use already.
func (a *action) resumed() string {
	for _, v := range slices.Backward(a.before.unfinished) {
		if v.inputs == nil || !v.sameChart || v.valuesDigest != a.wanted.digest {
			continue
		}
		if changed, err := a.changedSince(a.ctx, v.inputs); err == nil && !changed {
			return v.manifest
		}
	}
	return ""
}

// deploy runs an install or upgrade between the hooks of a hybrid operator.
func (a *action) deploy(run func() (*helmrelease.Release, error)) (err error) {
	log, revision := logr.FromContextOrDiscard(a.ctx), 0
	defer func() { a.observer.Finished(a.step, revision, err) }()
	for _, hook := range a.options.PreHooks {
		if err := hook.Exec(a.resource.DeepCopy(), strategy.Clone(a.values), log); err != nil {
			return fmt.Errorf("a hook before the release: %w", err)
		}
	}
	if err := a.kube.recall(a.before.unfinished); err != nil {
		return err
	}
	var deployed *helmrelease.Release
	if err := a.bounded(func() (err error) {
		deployed, err = run()
		return err
	}); err != nil {
		return err
	}
	revision = deployed.Version
	if len(a.kube.leftovers)+len(a.kube.reported) > 0 {
		// An install that adopts nothing makes no update, which would have removed them.
		wanted, err := a.kube.objects(deployed.Manifest, lenient)
		if err == nil {
			err = a.kube.removeLeftovers(wanted)
		}
		if err != nil {
			log.Info("Objects of an unfinished revision remain", "cause", a.masks.Text(err.Error()))
		}
	}
	for _, hook := range a.options.PostHooks {
		if err := hook.Exec(a.resource.DeepCopy(), *deployed, log); err != nil {
			log.Info("A hook after the release failed", "cause", a.masks.Text(err.Error()))
		}
	}
	return nil
}

// annotationOptions returns the Helm options that a resource's annotations ask for.
func annotationOptions[A interface{ Name() string }, O any](resource *unstructured.Unstructured, known []A, option func(A, string) O) []O {
	var options []O
	annotations := resource.GetAnnotations()
	for _, annotation := range known {
		if value, ok := annotations[annotation.Name()]; ok {
			options = append(options, option(annotation, value))
		}
	}
	return options
}
