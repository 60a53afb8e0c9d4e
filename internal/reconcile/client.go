package reconcile

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/skeg-operator/skeg/internal/jsonvalue"
	"github.com/skeg-operator/skeg/internal/kube"
	"github.com/skeg-operator/skeg/internal/mask"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/status"
)

// errOutdated means that the server has another version of the resource than the reconcile, or that the policy has changed.
var errOutdated = errors.New("the resource has changed")

func isConflict(err error) bool {
	return errors.Is(err, errOutdated) || apierrors.IsConflict(err)
}

// resourceClient reads and writes the custom resource itself. Each write gives it a newer version.
type resourceClient struct {
	client   *kube.Client
	ref      object.Ref
	uid      types.UID
	selector labels.Selector
	masks    *mask.Set

	// These are set during a reconcile. Resource is the newest version known, and must not be changed.
	resource *unstructured.Unstructured
	status   status.Status
	now      time.Time
	// confirmed is set once a write has shown that the server has that version.
	confirmed bool

	ahead aheadOfInformer
	// lastPatch is the digest of the last patch of the status, and patchedVersion the resource version that it led to.
	lastPatch, patchedVersion string
}

// begin starts a reconcile from the informer's version, or from a newer one.
func (c *resourceClient) begin(cached *unstructured.Unstructured, now time.Time) {
	c.now = now
	c.confirmed = false
	c.use(c.ahead.over(cached, now))
}

// end lets go of what a reconcile has gone by.
func (c *resourceClient) end() {
	c.resource = nil
	c.status = status.Status{}
}

func (c *resourceClient) use(resource *unstructured.Unstructured) {
	c.resource = resource
	c.status = status.Of(resource)
}

// fetch returns nil for a resource that is gone, or no longer selected.
func fetch(ctx context.Context, client *kube.Client, ref object.Ref, selector labels.Selector) (*unstructured.Unstructured, error) {
	live, err := client.Get(ctx, ref)
	if err != nil {
		return nil, fmt.Errorf("reading the resource: %w", err)
	}
	if live == nil {
		return nil, nil
	}
	resource, err := live.Unstructured()
	if err != nil || !selector.Matches(labels.Set(resource.GetLabels())) {
		return nil, err
	}
	return resource, nil
}

// fetchSame returns [errOutdated] if the resource is gone, or another has taken its name.
func (c *resourceClient) fetchSame(ctx context.Context) (*unstructured.Unstructured, error) {
	live, err := fetch(ctx, c.client, c.ref, c.selector)
	if err == nil && (live == nil || live.GetUID() != c.uid) {
		return nil, errOutdated
	}
	return live, err
}

// confirm returns [errOutdated] unless the server has this version of the resource, apart from its status.
func (c *resourceClient) confirm(ctx context.Context) error {
	if c.confirmed {
		return nil
	}
	live, err := c.fetchSame(ctx)
	if err == nil && Differs(c.resource, live) {
		return errOutdated
	}
	return err
}

// catchUp gets ahead of an informer that has given an outdated version. If the resource is gone, the
// informer's event will say so. Until then it returns an error, so that the reconciles back off.
func (c *resourceClient) catchUp(ctx context.Context, cached *unstructured.Unstructured) error {
	live, err := c.fetchSame(ctx)
	if err == nil {
		c.ahead.set(live, cached, c.now)
	}
	return err
}

// editStatus writes what edit changes, if it changes anything.
func (c *resourceClient) editStatus(ctx context.Context, edit func(*status.Editor)) error {
	editor := status.Edit(c.resource, c.masks, c.now)
	edit(editor)
	whole, patch := editor.Result()
	if len(patch) == 0 {
		return nil
	}
	// A CRD's schema may prune part of the status, and writing that again would change nothing.
	version := c.resource.GetResourceVersion()
	digest, err := jsonvalue.Digest(patch)
	if err != nil || c.lastPatch == digest && c.patchedVersion == version {
		return err
	}
	response, err := c.client.PatchStatus(ctx, c.ref, version, patch)
	if err != nil {
		return fmt.Errorf("writing the status: %w", err)
	}
	c.lastPatch = digest
	c.patchedVersion = response.ResourceVersion
	written := withVersion(c.resource, response.ResourceVersion, whole)
	if response.ResourceVersion != version {
		c.ahead.set(written, c.resource, c.now)
	}
	c.use(written)
	c.confirmed = true
	return nil
}

// aheadOfInformer is a version of a resource that the informer may not have yet, such as the one that the operator
// has just written. It only ever stands in for what the informer has: a resource that the informer has dropped is gone.
type aheadOfInformer struct {
	resource *unstructured.Unstructured
	// superseded are the resource versions that it is known to come after.
	superseded []string
	until      time.Time
}

func (a *aheadOfInformer) set(resource, supersedes *unstructured.Unstructured, now time.Time) {
	a.resource = resource
	a.superseded = append(a.superseded, supersedes.GetResourceVersion())
	a.until = now.Add(watchLag)
}

// over returns the newer of this version and the informer's. It drops this one once the informer has caught up.
func (a *aheadOfInformer) over(cached *unstructured.Unstructured, now time.Time) *unstructured.Unstructured {
	if now.Before(a.until) && slices.Contains(a.superseded, cached.GetResourceVersion()) {
		return a.resource
	}
	*a = aheadOfInformer{}
	return cached
}
