// Package customresource reads and writes a watched resource itself: its status and its finalizer.
package customresource

import (
	"context"
	"errors"
	"fmt"
	"maps"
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

// ErrOutdated means that a reconcile has gone by something that has changed since, such as an older version of the resource.
var ErrOutdated = errors.New("the resource has changed")

// IsConflict reports whether an error only means that a reconcile has to start again, from a newer version.
func IsConflict(err error) bool {
	return errors.Is(err, ErrOutdated) || apierrors.IsConflict(err)
}

// Client reads and writes the custom resource itself. Each write gives it a newer version.
type Client struct {
	API      *kube.Client
	Ref      object.Ref
	UID      types.UID
	Selector labels.Selector
	Masks    *mask.Set

	// These are set during a reconcile. Resource is the newest version known, and must not be changed.
	Resource *unstructured.Unstructured
	Status   status.Status
	Now      time.Time
	// confirmed is set once a write has shown that the server has that version.
	confirmed bool

	ahead aheadOfInformer
	// lastPatch is the digest of the last patch of the status, and patchedVersion the resource version that it led to.
	lastPatch, patchedVersion string
}

// Begin starts a reconcile from the informer's version, or from a newer one.
func (c *Client) Begin(cached *unstructured.Unstructured, now time.Time) {
	c.Now = now
	c.confirmed = false
	c.use(c.ahead.over(cached, now))
}

// End lets go of what a reconcile has gone by.
func (c *Client) End() {
	c.Resource = nil
	c.Status = status.Status{}
}

func (c *Client) use(resource *unstructured.Unstructured) {
	c.Resource = resource
	c.Status = status.Of(resource)
}

// Fetch returns nil for a resource that is gone, or no longer selected.
func Fetch(ctx context.Context, client *kube.Client, ref object.Ref, selector labels.Selector) (*unstructured.Unstructured, error) {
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

// fetchSame returns [ErrOutdated] if the resource is gone, or another has taken its name.
func (c *Client) fetchSame(ctx context.Context) (*unstructured.Unstructured, error) {
	live, err := Fetch(ctx, c.API, c.Ref, c.Selector)
	if err == nil && (live == nil || live.GetUID() != c.UID) {
		return nil, ErrOutdated
	}
	return live, err
}

// Confirm returns [ErrOutdated] unless the server has this version of the resource, apart from its status.
func (c *Client) Confirm(ctx context.Context) error {
	if c.confirmed {
		return nil
	}
	live, err := c.fetchSame(ctx)
	if err == nil && Differs(c.Resource, live) {
		return ErrOutdated
	}
	return err
}

// CatchUp gets ahead of an informer that has given an outdated version. If the resource is gone, the
// informer's event will say so. Until then it returns an error, so that the reconciles back off.
func (c *Client) CatchUp(ctx context.Context, cached *unstructured.Unstructured) error {
	live, err := c.fetchSame(ctx)
	if err == nil {
		c.ahead.set(live, cached, c.Now)
	}
	return err
}

// EditStatus writes what edit changes, if it changes anything.
func (c *Client) EditStatus(ctx context.Context, edit func(*status.Editor)) error {
	editor := status.Edit(c.Resource, c.Masks, c.Now)
	edit(editor)
	whole, patch := editor.Result()
	if len(patch) == 0 {
		return nil
	}
	// A CRD's schema may prune part of the status, and writing that again would change nothing.
	version := c.Resource.GetResourceVersion()
	digest, err := jsonvalue.Digest(patch)
	if err != nil || c.lastPatch == digest && c.patchedVersion == version {
		return err
	}
	response, err := c.API.PatchStatus(ctx, c.Ref, version, patch)
	if err != nil {
		return fmt.Errorf("writing the status: %w", err)
	}
	c.lastPatch = digest
	c.patchedVersion = response.ResourceVersion
	written := WithVersion(c.Resource, response.ResourceVersion, whole)
	if response.ResourceVersion != version {
		c.ahead.set(written, c.Resource, c.Now)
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
	a.until = now.Add(kube.WatchLag)
}

// over returns the newer of this version and the informer's. It drops this one once the informer has caught up.
func (a *aheadOfInformer) over(cached *unstructured.Unstructured, now time.Time) *unstructured.Unstructured {
	if now.Before(a.until) && slices.Contains(a.superseded, cached.GetResourceVersion()) {
		return a.resource
	}
	*a = aheadOfInformer{}
	return cached
}

// Differs reports whether two versions of a resource differ in more than their status.
// Most changes to the status are the operator's own, and two writers must not chase each other.
func Differs(before, after *unstructured.Unstructured) bool {
	return !jsonvalue.Equal(WithVersion(before, "", nil).Object, WithVersion(after, "", nil).Object)
}

// WithVersion returns a shallow copy of a resource with another version and status.
func WithVersion(resource *unstructured.Unstructured, version string, status map[string]any) *unstructured.Unstructured {
	changed := &unstructured.Unstructured{Object: maps.Clone(resource.Object)}
	changed.Object["metadata"] = maps.Clone(jsonvalue.Map(resource.Object, "metadata"))
	changed.Object["status"] = status
	changed.SetResourceVersion(version)
	return changed
}
