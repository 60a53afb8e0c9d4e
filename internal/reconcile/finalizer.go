package reconcile

import (
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/skeg-operator/skeg/internal/kube"
)

// The stock operator's finalizers.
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
func (c *resourceClient) addFinalizer(ctx context.Context) error {
	if hasFinalizer(c.resource) {
		return nil
	}
	if err := c.setFinalizers(ctx, append(c.resource.GetFinalizers(), finalizer)); err != nil {
		return fmt.Errorf("adding the finalizer: %w", err)
	}
	return nil
}

func (c *resourceClient) removeFinalizer(ctx context.Context) error {
	if err := c.setFinalizers(ctx, otherFinalizers(c.resource)); err != nil && !apierrors.IsNotFound(err) {
		return fmt.Errorf("removing the finalizer: %w", err)
	}
	return nil
}

func (c *resourceClient) setFinalizers(ctx context.Context, finalizers []string) error {
	response, err := c.client.PatchMetadata(ctx, c.ref, kube.Metadata{ResourceVersion: c.resource.GetResourceVersion(), Finalizers: &finalizers})
	if err != nil {
		return err
	}
	written, err := response.Unstructured()
	if err != nil {
		return err
	}
	c.ahead.set(written, c.resource, c.now)
	c.use(written)
	return nil
}
