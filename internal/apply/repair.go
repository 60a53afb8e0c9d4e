package apply

import (
	"context"
	"errors"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/skeg-operator/skeg/internal/apply/patch"
	"github.com/skeg-operator/skeg/internal/inventory"
	"github.com/skeg-operator/skeg/internal/jsonvalue"
	"github.com/skeg-operator/skeg/internal/kube"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/object/fields"
	"github.com/skeg-operator/skeg/internal/refusal"
)

// Pair decodes a live object, and hides what is left to others. Whether it is autoscaled is found out here.
func (r *Release) Pair(ctx context.Context, ref object.Ref, desired map[string]any, snapshot *kube.Snapshot, sharing object.Sharing) (*object.Pair, error) {
	schema, err := r.Cluster.Discovery.Schema(ctx, ref.GroupVersionKind)
	if err != nil {
		return nil, err
	}
	live, err := snapshot.Decode()
	if err != nil {
		return nil, err
	}
	if sharing.Count, err = r.Cluster.Discovery.ScaleField(ctx, ref.Resource); err != nil {
		return nil, err
	}
	if sharing.Count == nil {
		sharing.Count = live.ScaledField()
	}
	if ref.Namespaced && (sharing.Count != nil || hasReplicas(desired)) {
		objects := r.Cluster.Objects
		scaling := objects.Scaling(ctx, ref)
		// An autoscaler's first write can arrive ahead of the event that announces it.
		if !scaling.IsAutomatic() && live.ScaledByController() || !objects.Subscribed(objects.Autoscalers(ref.Namespace)) {
			scaling = r.Cluster.Operator.Scaling(ctx, ref)
		}
		sharing.Autoscaled = scaling.IsAutomatic() || scaling == kube.ScalingUnknown && live.ScaledByController()
	}
	return object.NewPair(ref, desired, live, schema.Fields, sharing)
}

// MayHaveCount reports whether the chart may give an object a count that an autoscaler could take over. A custom kind can have it in any field.
func MayHaveCount(ref object.Ref, desired map[string]any) bool {
	return ref.Namespaced && (hasReplicas(desired) || object.IsCustom(ref.GroupKind()))
}

func hasReplicas(desired map[string]any) bool {
	_, given := jsonvalue.Map(desired, "spec")["replicas"]
	return given
}

// Create creates one of the release's objects.
func (r *Release) Create(ctx context.Context, o inventory.Object, effect kube.Effect) (*kube.Snapshot, error) {
	if effect == kube.DryRun {
		return r.Client.Create(ctx, o.Ref, o.Body.Object, effect)
	}
	content, err := r.overRunningPods(ctx, o)
	if err != nil {
		return nil, err
	}
	created, err := r.Client.Create(ctx, o.Ref, content, effect)
	return r.remember(o.Ref, created, err)
}

// versioning says whether a resource's dry runs carry a resource version.
type versioning int

const (
	// unversioned is for a resource whose dry runs have conflicted. Their verdict is about
	// the snapshot anyway, and a new object would conflict with each update of its status.
	unversioned versioning = iota + 1
	// versionRequired is for one that has refused a dry run without.
	versionRequired
)

// DryRun returns the visible part of what the server would store, were a visible part written.
func (r *Release) DryRun(ctx context.Context, pair *object.Pair, visible map[string]any) (map[string]any, error) {
	whole := pair.View.Whole(visible)
	versionings := &r.Cluster.versionings
	known, _ := versionings.Load(pair.Ref.Resource)
	if known == unversioned {
		delete(jsonvalue.Map(whole, "metadata"), "resourceVersion")
	}
	response, err := r.Client.Update(ctx, pair.Ref, whole, kube.DryRun)
	switch {
	case errors.Is(err, object.ErrNoDryRun):
		return pair.EstimateUpdate(visible), nil
	case known == nil && apierrors.IsConflict(err):
		versionings.LoadOrStore(pair.Ref.Resource, unversioned)
	case known == unversioned && err != nil:
		if strings.Contains(err.Error(), "resourceVersion") {
			versionings.Store(pair.Ref.Resource, versionRequired)
		}
		// Any other refusal may be about a newer object: a claim that has been bound since, say.
		response, err = r.Client.Update(ctx, pair.Ref, pair.View.Whole(visible), kube.DryRun)
	}
	if err != nil {
		return nil, err
	}
	stored, err := response.Decode()
	if err != nil {
		return nil, err
	}
	return pair.View.Of(stored.Object), nil
}

// Repair writes the visible part of a held object, if its content is still what was checked.
//
// An edit sets off the object's controller, whose status updates would conflict with an update
// again and again. So an object that can have a controller gets a patch, which tests just what
// it replaces. If that fails for any cause, a plain update says why.
func (r *Release) Repair(ctx context.Context, held *Held, pair *object.Pair, visible map[string]any) (*kube.Snapshot, error) {
	whole := pair.View.Whole(visible)
	mayBePatched := false
	if jsonvalue.Map(pair.View.Live, "metadata")["generation"] != nil {
		written, err := r.patchHeld(ctx, held, patch.Replacing(pair.View.Live, visible, whole)...)
		if err == nil {
			return r.remember(held.ref, written, nil)
		}
		mayBePatched = mayHaveTakenEffect(err)
	}
	written, err := r.Client.Update(ctx, held.ref, whole, kube.Store)
	if err != nil && mayBePatched {
		err = fmt.Errorf("%w; %w", err, kube.ErrRepeated)
	}
	return r.remember(held.ref, written, err)
}

// Annotate sets one annotation of a held object, whatever else has changed since.
func (r *Release) Annotate(ctx context.Context, held *Held, name, value string) (*kube.Snapshot, error) {
	if written, err := r.patchHeld(ctx, held, patch.Annotating(name, value)); err == nil {
		return r.remember(held.ref, written, nil)
	}
	return r.PatchMetadata(ctx, held.ref, held.live, kube.Metadata{Annotations: kube.Entries{name: &value}})
}

// patchHeld applies a patch, unless the object has been replaced or handed to another release.
func (r *Release) patchHeld(ctx context.Context, held *Held, operations ...kube.Operation) (*kube.Snapshot, error) {
	return r.Client.PatchJSON(ctx, held.ref, append(patch.StillHeld(held.live.UID, held.marks.GetAnnotations()), operations...))
}

// IsRunning reports whether a stored object is in the cluster, marked as the release's own, and just
// as a release last wrote it. Whoever forges a record gains nothing by such an object.
func (r *Release) IsRunning(ctx context.Context, o inventory.Object, sharing object.Sharing) (bool, error) {
	running := false
	err := r.WithLive(ctx, o.Ref, func(live *kube.Snapshot) error {
		if _, err := r.Own(ctx, o.Ref, live, inventory.Unrelated); err != nil || o.IsVersionGone() {
			return err
		}
		pair, err := r.Pair(ctx, o.Ref, o.Body.Object, live, sharing)
		if err != nil {
			return err
		}
		visible := pair.View.Of(pair.View.Live)
		written := pair.AsLastWritten()
		// The marks may be missing, or name the namespace that the release was copied from.
		fields.Remove(written, object.MarkPaths, nil, nil)
		fields.Copy(written, object.MarkPaths, visible, nil)
		stored, err := r.DryRun(ctx, pair, written)
		// A forged annotation could hide the very fields that are forged.
		running = err == nil && len(fields.Diff(stored, visible, pair.View.Schema)) == 0 && samePolicy(o.Body.Object, pair.View.Live)
		return err
	})
	if kube.Transient(err) && refusal.Of(err) != refusal.WebhookDown {
		return false, err
	}
	return running, nil
}

func samePolicy(stored, live map[string]any) bool {
	for name, value := range jsonvalue.Map(stored, "metadata", "annotations") {
		if strings.HasPrefix(name, "skeg.dev/") && value != jsonvalue.Map(live, "metadata", "annotations")[name] {
			return false
		}
	}
	return true
}
