package cluster

import (
	"context"
	"fmt"
	"net/http"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"

	"github.com/skeg-operator/skeg/internal/jsonvalue"
)

// RequestTimeout bounds every request but a watch.
const RequestTimeout = time.Minute

// Effect says whether a write is stored.
type Effect bool

// The effects of a write.
const (
	Store  Effect = false
	DryRun Effect = true
)

// Read returns the JSON of an object or collection, or nil if there is none.
func (c *Cluster) Read(ctx context.Context, ref Ref) ([]byte, error) {
	body, err := send(ctx, c.request(http.MethodGet, ref))
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	return body, err
}

// Get reads an object from the API server. It returns nil if there is none.
func (c *Cluster) Get(ctx context.Context, ref Ref) (*Snapshot, error) {
	body, err := c.Read(ctx, ref)
	if body == nil {
		return nil, err
	}
	return parseSnapshot(ref.Resource, body)
}

// Create creates an object, which is anything that encodes as its JSON.
func (c *Cluster) Create(ctx context.Context, ref Ref, object any, effect Effect) (*Snapshot, error) {
	ref.Name = ""
	return write(ctx, c.request(http.MethodPost, ref), ref, object, effect)
}

// Update replaces an object, if it still has the resourceVersion in object.
func (c *Cluster) Update(ctx context.Context, ref Ref, object map[string]any, effect Effect) (*Snapshot, error) {
	return write(ctx, c.request(http.MethodPut, ref), ref, object, effect)
}

// PatchMetadata merges fields into an object's metadata, if the object is still at
// resourceVersion or that is empty.
func (c *Cluster) PatchMetadata(ctx context.Context, ref Ref, resourceVersion string, fields map[string]any) (*Snapshot, error) {
	if resourceVersion != "" {
		fields["resourceVersion"] = resourceVersion
	}
	return write(ctx, c.patch(ref), ref, map[string]any{"metadata": fields}, Store)
}

// PatchStatus merges fields into an object's status, if the object is still at
// resourceVersion.
func (c *Cluster) PatchStatus(ctx context.Context, ref Ref, resourceVersion string, fields map[string]any) (*Snapshot, error) {
	patch := map[string]any{"metadata": map[string]any{"resourceVersion": resourceVersion}, "status": fields}
	return write(ctx, c.patch(ref).Suffix("status"), ref, patch, Store)
}

// Operation is one step of a JSON patch.
type Operation struct {
	Op, Path string
	Value    any
}

// PatchJSON applies a JSON patch to an object.
func (c *Cluster) PatchJSON(ctx context.Context, ref Ref, operations []Operation) (*Snapshot, error) {
	patch := make([]any, len(operations))
	for i, operation := range operations {
		patch[i] = map[string]any{"op": operation.Op, "path": operation.Path, "value": operation.Value}
	}
	return write(ctx, c.patch(ref).SetHeader("Content-Type", string(types.JSONPatchType)), ref, patch, Store)
}

// Delete deletes the object with the given UID and, in the background, its
// dependents. An object that is already gone is no error.
func (c *Cluster) Delete(ctx context.Context, ref Ref, uid types.UID) error {
	body, err := jsonvalue.Encode(map[string]any{
		"propagationPolicy": metav1.DeletePropagationBackground,
		"preconditions":     map[string]any{"uid": uid},
	})
	if err != nil {
		return err
	}
	_, err = send(ctx, c.request(http.MethodDelete, ref).Body(body))
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}

func (c *Cluster) patch(ref Ref) *rest.Request {
	return c.request(http.MethodPatch, ref).SetHeader("Content-Type", string(types.MergePatchType))
}

func (c *Cluster) request(verb string, ref Ref) *rest.Request {
	request := c.rest.Verb(verb).AbsPath(groupVersionPath(ref.GroupVersion())).
		SetHeader("Content-Type", "application/json").
		NamespaceIfScoped(ref.Namespace, ref.Namespace != "").Resource(ref.Plural)
	if ref.Name != "" {
		request = request.Name(ref.Name)
	}
	return request
}

func write(ctx context.Context, request *rest.Request, ref Ref, object any, effect Effect) (*Snapshot, error) {
	body, err := jsonvalue.Encode(object)
	if err != nil {
		return nil, fmt.Errorf("encoding %s: %w", ref, err)
	}
	request = request.Param("fieldManager", FieldManager)
	if effect == DryRun {
		// Ignoring spares the server a strict parse. The real write warns of unknown fields.
		request = request.Param("dryRun", metav1.DryRunAll).Param("fieldValidation", metav1.FieldValidationIgnore)
	}
	if body, err = send(ctx, request.Body(body)); err != nil {
		return nil, err
	}
	return parseSnapshot(ref.Resource, body)
}

func send(ctx context.Context, request *rest.Request) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, RequestTimeout)
	defer cancel()
	result := request.Do(ctx)
	if err := result.Error(); err != nil {
		return nil, err
	}
	return result.Raw()
}
