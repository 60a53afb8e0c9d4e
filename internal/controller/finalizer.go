package controller

import (
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

const (
	finalizer       = "helm.sdk.operatorframework.io/uninstall-release"
	legacyFinalizer = "uninstall-helm-release"
)

func otherFinalizers(resource *unstructured.Unstructured) []string {
	return slices.DeleteFunc(resource.GetFinalizers(), func(name string) bool { return name == finalizer || name == legacyFinalizer })
}

func hasFinalizer(resource *unstructured.Unstructured) bool {
	return len(otherFinalizers(resource)) < len(resource.GetFinalizers())
}

// addFinalizer comes before the install, so that no object can exist without it.
func (in *instance) addFinalizer(ctx context.Context, resource *unstructured.Unstructured) error {
	if hasFinalizer(resource) {
		return nil
	}
	finalizers := append(resource.GetFinalizers(), finalizer)
	written, err := in.kind.cluster.PatchMetadata(ctx, in.ref(), resource.GetResourceVersion(), map[string]any{"finalizers": finalizers})
	if err != nil {
		return fmt.Errorf("adding the finalizer: %w", err)
	}
	in.remember(resource, written)
	return nil
}

func (in *instance) removeFinalizer(ctx context.Context, resource *unstructured.Unstructured) error {
	_, err := in.kind.cluster.PatchMetadata(ctx, in.ref(), resource.GetResourceVersion(), map[string]any{"finalizers": otherFinalizers(resource)})
	if err != nil && !apierrors.IsNotFound(err) {
		return fmt.Errorf("removing the finalizer: %w", err)
	}
	return nil
}
