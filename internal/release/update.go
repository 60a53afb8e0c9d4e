package release

import (
	"errors"
	"fmt"
	"slices"

	"helm.sh/helm/v3/pkg/kube"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/cli-runtime/pkg/resource"

	"github.com/skeg-operator/skeg/internal/cluster"
)

// Update implements [kube.Interface]. The [Keeper] writes each object, since it knows
// which fields are others'. One that fails does not keep the rest from being tried.
func (k *kubeClient) Update(original, target kube.ResourceList, force bool) (*kube.Result, error) {
	a := k.action
	for _, info := range original {
		k.leftovers = append(k.leftovers, placedOf(info))
	}
	wanted := make([]placed, len(target))
	var failures []error
	for i, info := range target {
		wanted[i] = placedOf(info)
		if err := a.keeper.Patch(a.ctx, k.versionsOf(wanted[i]), a.claim(wanted[i].Unstructured), force); err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", wanted[i].ref, err))
		}
	}
	if len(failures) == 0 {
		failures = append(failures, k.removeLeftovers(wanted))
	}
	// Helm reads the result only for options that are never set.
	return &kube.Result{}, errors.Join(failures...)
}

// versionsOf returns the versions of an object that may have been written. With none
// known it is its own, so that nothing is removed from it.
func (k *kubeClient) versionsOf(object placed) []*unstructured.Unstructured {
	var versions []*unstructured.Unstructured
	for _, old := range k.leftovers {
		if sameObject(old.ref, object.ref) {
			old.SetAPIVersion(object.GetAPIVersion())
			versions = append(versions, k.action.claim(old.Unstructured))
		}
	}
	if len(versions) == 0 {
		versions = append(versions, object.Unstructured)
	}
	return versions
}

func placedOf(info *resource.Info) placed {
	served := cluster.Resource{
		GroupVersionKind: info.Mapping.GroupVersionKind, Plural: info.Mapping.Resource.Resource,
		Namespaced: info.Mapping.Scope.Name() == meta.RESTScopeNameNamespace,
	}
	return placed{content(info), cluster.Ref{Resource: served, Namespace: info.Namespace, Name: info.Name}}
}

// recall notes the objects of unfinished revisions, which Helm no longer sees.
func (k *kubeClient) recall(unfinished []*revision) error {
	for _, v := range unfinished {
		objects, err := k.objects(v.manifest, lenient)
		if err != nil {
			return fmt.Errorf("reading the unfinished revision %d: %w", v.number, err)
		}
		k.leftovers = append(k.leftovers, objects...)
	}
	return nil
}

// recallReported notes the objects that the resource's status lists. Their content is
// masked, so they serve only to be deleted.
func (k *kubeClient) recallReported() (err error) {
	if k.reported, err = k.objects(reportedManifest(k.action.resource), lenient); err != nil {
		return fmt.Errorf("reading status.deployedRelease.manifest: %w", err)
	}
	return nil
}

// removeLeftovers deletes the objects of earlier revisions that are not wanted any more.
func (k *kubeClient) removeLeftovers(wanted []placed) error {
	dropped := slices.DeleteFunc(append(k.reported, k.leftovers...), func(old placed) bool {
		return slices.ContainsFunc(wanted, func(object placed) bool { return sameObject(object.ref, old.ref) })
	})
	k.reported, k.leftovers = nil, nil
	_, err := k.action.sweep(k.action.ctx, dropped)
	return err
}
