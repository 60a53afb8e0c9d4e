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
	"github.com/skeg-operator/skeg/plugins/strategy"
)

// Update implements [kube.Interface]. Helm still makes each patch, but one object at
// a time, and from the two sides as the [Keeper] has edited them.
func (k *kubeClient) Update(original, target kube.ResourceList, force bool) (*kube.Result, error) {
	earlier := slices.Clone(k.leftovers)
	for _, info := range original {
		earlier = append(earlier, placedOf(info))
	}
	result := &kube.Result{}
	var failures []error
	for _, info := range target {
		object := placedOf(info)
		if err := k.update(earlier, object, force, result); err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", object.ref, err))
		}
	}
	if len(failures) > 0 {
		return result, errors.Join(failures...)
	}
	_, err := k.action.sweep(k.action.ctx, slices.DeleteFunc(earlier, func(old placed) bool {
		return slices.ContainsFunc(target, func(info *resource.Info) bool { return sameObject(placedOf(info).ref, old.ref) })
	}))
	k.leftovers = nil
	return result, err
}

// update patches an object from each version of it that may have been written.
func (k *kubeClient) update(earlier []placed, object placed, force bool, result *kube.Result) error {
	a := k.action
	a.claim(object.Unstructured)
	var versions []*unstructured.Unstructured
	for _, old := range earlier {
		if !sameObject(old.ref, object.ref) {
			continue
		}
		version := a.claim(old.DeepCopy())
		version.SetAPIVersion(object.GetAPIVersion())
		if !slices.ContainsFunc(versions, func(other *unstructured.Unstructured) bool { return strategy.Equal(other.Object, version.Object) }) {
			versions = append(versions, version)
		}
	}
	if len(versions) == 0 {
		// Given no original, Helm would take the live object for it, and strip what others have set.
		versions = append(versions, object.DeepCopy())
	}
	for _, before := range versions {
		err := k.patch(placed{before, object.ref}, placed{object.DeepCopy(), object.ref}, force, result)
		if err == nil {
			continue
		}
		recreated, refusal := a.keeper.Recreate(a.ctx, object.Unstructured)
		if recreated {
			return nil
		}
		return errors.Join(err, refusal)
	}
	return nil
}

func (k *kubeClient) patch(before, after placed, force bool, result *kube.Result) error {
	a := k.action
	if needed, err := a.keeper.Carry(a.ctx, before.Unstructured, after.Unstructured, force); !needed {
		return err
	}
	from, err := k.info(before)
	if err != nil {
		return err
	}
	to, err := k.info(after)
	if err != nil {
		return err
	}
	done, err := k.Client.Update(kube.ResourceList{from}, kube.ResourceList{to}, force)
	result.Created, result.Updated = append(result.Created, done.Created...), append(result.Updated, done.Updated...)
	if err == nil {
		a.keeper.Patched(content(to))
	}
	return err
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

// removeLeftovers is for an install that adopted nothing, and so made no update.
func (k *kubeClient) removeLeftovers(manifest string) error {
	if len(k.leftovers) == 0 {
		return nil
	}
	wanted, err := k.objects(manifest, lenient)
	if err != nil {
		return err
	}
	_, err = k.action.sweep(k.action.ctx, slices.DeleteFunc(k.leftovers, func(old placed) bool {
		return slices.ContainsFunc(wanted, func(object placed) bool { return sameObject(object.ref, old.ref) })
	}))
	return err
}
