package kube

import (
	"cmp"
	"context"
	"fmt"
	"net/http"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"

	"github.com/skeg-operator/skeg/internal/inflight"
	"github.com/skeg-operator/skeg/internal/jsonvalue"
	"github.com/skeg-operator/skeg/internal/object"
)

// Effect says whether a write is stored.
type Effect bool

// The effects of a write.
const (
	Store  Effect = false
	DryRun Effect = true
)

// Read returns the JSON of an object or collection, or nil if there is none.
func (c *Client) Read(ctx context.Context, ref object.Ref) ([]byte, error) {
	request := c.request(http.MethodGet, ref)
	return c.repeat(ctx, nil, func() ([]byte, error) {
		result := do(ctx, request)
		// An install finds each of its objects missing, and need not decode why.
		if _, err := result.Raw(); apierrors.IsNotFound(err) {
			return nil, nil
		}
		return bodyOf(request, result)
	})
}

// List returns the JSON of the objects of a collection that have some labels.
func (c *Client) List(ctx context.Context, collection object.Ref, labels string) ([]byte, error) {
	return c.send(ctx, c.request(http.MethodGet, collection).Param("labelSelector", labels))
}

// ListByField is [Client.List] with a field selector.
func (c *Client) ListByField(ctx context.Context, collection object.Ref, fields string) ([]byte, error) {
	return c.send(ctx, c.request(http.MethodGet, collection).Param("fieldSelector", fields))
}

// ListMetadata is [Client.List] for objects whose content is not wanted.
func (c *Client) ListMetadata(ctx context.Context, collection object.Ref, labels string) ([]metav1.PartialObjectMetadata, error) {
	text, err := c.send(ctx, onlyMetadata(c.request(http.MethodGet, collection), "PartialObjectMetadataList").Param("labelSelector", labels))
	if err != nil {
		return nil, err
	}
	var list metav1.PartialObjectMetadataList
	err = jsonvalue.DecodeInto(text, &list)
	return list.Items, err
}

// Get reads an object from the API server. It returns nil if there is none.
func (c *Client) Get(ctx context.Context, ref object.Ref) (*Snapshot, error) {
	body, err := c.Read(ctx, ref)
	if body == nil {
		return nil, err
	}
	return parseSnapshot(ref.Resource, body)
}

// Create creates an object, which is anything that encodes as its JSON.
func (c *Client) Create(ctx context.Context, ref object.Ref, content any, effect Effect) (*Snapshot, error) {
	ref.Name = ""
	return c.write(ctx, c.request(http.MethodPost, ref), ref, content, effect)
}

// Update replaces an object, if it still has the UID and the resourceVersion in content.
func (c *Client) Update(ctx context.Context, ref object.Ref, content any, effect Effect) (*Snapshot, error) {
	return c.write(ctx, c.request(http.MethodPut, ref), ref, content, effect)
}

// Metadata is a change to an object's metadata. What is nil is left as it is.
type Metadata struct {
	// ResourceVersion is the version that the object must still have, if any.
	ResourceVersion string `json:"resourceVersion,omitempty"`
	// Labels and Annotations are merged into the object's.
	Labels          Entries                  `json:"labels,omitempty"`
	Annotations     Entries                  `json:"annotations,omitempty"`
	OwnerReferences *[]metav1.OwnerReference `json:"ownerReferences,omitempty"`
	Finalizers      *[]string                `json:"finalizers,omitempty"`
}

// Entries are labels or annotations to set. One that is nil is removed.
type Entries map[string]*string

// Set returns the entries that set some labels or annotations.
func Set(values map[string]string) Entries {
	entries := Entries{}
	for name, value := range values {
		entries[name] = &value
	}
	return entries
}

// PatchMetadata changes an object's metadata.
func (c *Client) PatchMetadata(ctx context.Context, ref object.Ref, change Metadata) (*Snapshot, error) {
	return c.write(ctx, c.patch(ref, types.MergePatchType), ref, map[string]Metadata{"metadata": change}, Store)
}

// PatchMerge applies a JSON merge patch to an object.
func (c *Client) PatchMerge(ctx context.Context, ref object.Ref, patch map[string]any, effect Effect) (*Snapshot, error) {
	return c.write(ctx, c.patch(ref, types.MergePatchType), ref, patch, effect)
}

// PatchStatus merges fields into an object's status, if the object is still at resourceVersion.
func (c *Client) PatchStatus(ctx context.Context, ref object.Ref, resourceVersion string, fields map[string]any) (*Snapshot, error) {
	patch := map[string]any{"metadata": Metadata{ResourceVersion: resourceVersion}, "status": fields}
	return c.write(ctx, c.patch(ref, types.MergePatchType).Suffix("status"), ref, patch, Store)
}

// Operation is one step of a JSON patch.
type Operation struct {
	Op    string `json:"op"`
	Path  string `json:"path"`
	Value any    `json:"value"`
}

// PatchJSON applies a JSON patch to an object.
func (c *Client) PatchJSON(ctx context.Context, ref object.Ref, operations []Operation) (*Snapshot, error) {
	return c.write(ctx, c.patch(ref, types.JSONPatchType), ref, operations, Store)
}

// Delete deletes the object that meets the preconditions, and its dependents: in the background,
// unless propagation says otherwise. An object that is already gone is no error.
func (c *Client) Delete(ctx context.Context, ref object.Ref, preconditions metav1.Preconditions, propagation metav1.DeletionPropagation) error {
	body, err := jsonvalue.Encode(metav1.DeleteOptions{PropagationPolicy: new(cmp.Or(propagation, metav1.DeletePropagationBackground)), Preconditions: &preconditions})
	if err != nil {
		return err
	}
	_, err = c.sendWrite(ctx, c.request(http.MethodDelete, ref).Body(body), inflight.SharesOfWrite(ref)...)
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}

// DryRunDelete asks whether an object may be deleted.
func (c *Client) DryRunDelete(ctx context.Context, ref object.Ref) error {
	_, err := c.sendDryRun(ctx, c.request(http.MethodDelete, ref).Param("dryRun", metav1.DryRunAll), inflight.SharesOfWrite(ref)...)
	return err
}

func (c *Client) patch(ref object.Ref, patchType types.PatchType) *rest.Request {
	return c.request(http.MethodPatch, ref).SetHeader("Content-Type", string(patchType))
}

func (c *Client) write(ctx context.Context, request *rest.Request, ref object.Ref, content any, effect Effect) (*Snapshot, error) {
	body, err := jsonvalue.Encode(content)
	if err != nil {
		return nil, fmt.Errorf("encoding %s: %w", ref, err)
	}
	request, send := request.Param("fieldManager", cmp.Or(c.manager, object.FieldManager)).Body(body), c.sendWrite
	if effect == DryRun {
		// Ignoring spares the server a strict parse. The real write warns of unknown fields.
		request, send = request.Param("dryRun", metav1.DryRunAll).Param("fieldValidation", metav1.FieldValidationIgnore), c.sendDryRun
	}
	response, err := send(ctx, request, inflight.SharesOfWrite(ref)...)
	if err != nil {
		return nil, err
	}
	return parseSnapshot(ref.Resource, response)
}
