package controller

import (
	"context"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/skeg-operator/skeg/internal/kube"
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

// addFinalizer comes before the install, so that no object can exist without it. The situation then has the new version of the resource.
func (in *instance) addFinalizer(ctx context.Context, s *situation) error {
	if hasFinalizer(s.resource) {
		return nil
	}
	written, err := in.setFinalizers(ctx, s.resource, append(s.resource.GetFinalizers(), finalizer), s.now)
	if err != nil {
		return fmt.Errorf("adding the finalizer: %w", err)
	}
	s.resource = written
	return nil
}

func (in *instance) removeFinalizer(ctx context.Context, resource *unstructured.Unstructured, now time.Time) error {
	_, err := in.setFinalizers(ctx, resource, otherFinalizers(resource), now)
	if err != nil && !apierrors.IsNotFound(err) {
		return fmt.Errorf("removing the finalizer: %w", err)
	}
	return nil
}

func (in *instance) setFinalizers(ctx context.Context, resource *unstructured.Unstructured, finalizers []string, now time.Time) (*unstructured.Unstructured, error) {
	change := kube.Metadata{ResourceVersion: resource.GetResourceVersion(), Finalizers: &finalizers}
	response, err := in.kind.operator.cluster.Operator.PatchMetadata(ctx, in.kind.ref(in.name), change)
	if err != nil {
		return nil, err
	}
	written, err := response.Unstructured()
	if err == nil {
		in.newest.set(written, resource, now)
	}
	return written, err
}
