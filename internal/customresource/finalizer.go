package customresource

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

// OtherFinalizers returns the finalizers that are not the operator's.
func OtherFinalizers(resource *unstructured.Unstructured) []string {
	return slices.DeleteFunc(resource.GetFinalizers(), func(name string) bool { return name == finalizer || name == legacyFinalizer })
}

// HasFinalizer reports whether a resource has the operator's finalizer.
func HasFinalizer(resource *unstructured.Unstructured) bool {
	return len(OtherFinalizers(resource)) < len(resource.GetFinalizers())
}

// AddFinalizer comes before the install, so that no object can exist without it.
func (c *Client) AddFinalizer(ctx context.Context) error {
	if HasFinalizer(c.Resource) {
		return nil
	}
	if err := c.setFinalizers(ctx, append(c.Resource.GetFinalizers(), finalizer)); err != nil {
		return fmt.Errorf("adding the finalizer: %w", err)
	}
	return nil
}

// RemoveFinalizer lets the resource go.
func (c *Client) RemoveFinalizer(ctx context.Context) error {
	if err := c.setFinalizers(ctx, OtherFinalizers(c.Resource)); err != nil && !apierrors.IsNotFound(err) {
		return fmt.Errorf("removing the finalizer: %w", err)
	}
	return nil
}

func (c *Client) setFinalizers(ctx context.Context, finalizers []string) error {
	response, err := c.API.PatchMetadata(ctx, c.Ref, kube.Metadata{ResourceVersion: c.Resource.GetResourceVersion(), Finalizers: &finalizers})
	if err != nil {
		return err
	}
	written, err := response.Unstructured()
	if err != nil {
		return err
	}
	c.ahead.set(written, c.Resource, c.Now)
	c.use(written)
	return nil
}
