package apply

import (
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/skeg-operator/skeg/internal/health"
	"github.com/skeg-operator/skeg/internal/kube"
	"github.com/skeg-operator/skeg/internal/object"
)

// PlaceHook prepares the objects of a hook. One that holds data gets no owner: Helm leaves a
// hook's objects at an uninstall, and the garbage collector would not.
func (r *Release) PlaceHook(rendered []*unstructured.Unstructured, tie object.Tie) ([]Object, error) {
	objects := make([]Object, len(rendered))
	for i, one := range rendered {
		resource, err := r.Cluster.Discovery.Resource(one.GroupVersionKind())
		if err != nil && !meta.IsNoMatchError(err) {
			return nil, fmt.Errorf("%s %s: %w", one.GetKind(), one.GetName(), err)
		}
		if object.HoldsData(resource.GroupKind()) {
			objects[i] = r.place(one, resource, object.Untied)
		} else {
			objects[i] = r.place(one, resource, tie)
		}
		if err := r.confined(objects[i].Ref); err != nil {
			return nil, err
		}
	}
	return objects, nil
}

// Hook is one run of a hook. Its methods are called by Helm, which gives them no context.
type Hook struct {
	ctx     context.Context
	release *Release
	objects []Object
	// abort ends any wait.
	abort <-chan struct{}

	// created and deleted hold each object as this run has created or deleted it, by its index.
	created, deleted map[int]*kube.Snapshot
}

// NewHook returns a run that has done nothing yet. Closing abort ends its waits.
func (r *Release) NewHook(ctx context.Context, objects []Object, abort <-chan struct{}) *Hook {
	return &Hook{ctx: ctx, release: r, objects: objects, abort: abort, created: map[int]*kube.Snapshot{}, deleted: map[int]*kube.Snapshot{}}
}

// Create creates the hook's objects.
func (h *Hook) Create() error {
	for i, o := range h.objects {
		if !o.Ref.Served() {
			return &meta.NoKindMatchError{GroupKind: o.Ref.GroupKind(), SearchedVersions: []string{o.Ref.Version}}
		}
		o.Ref.Name = o.Body.GetName()
		created, err := h.release.Create(h.ctx, o, kube.Store)
		if apierrors.IsAlreadyExists(err) {
			created, err = h.reuse(o, err)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", o.Ref, err)
		}
		// The server has chosen the name, if the hook goes by generateName.
		h.objects[i].Ref.Name, h.created[i] = created.Name, created
	}
	return nil
}

// reuse takes an existing object for the hook's if this run has made it, by a request whose answer
// was lost. One that is to be kept is brought up to date where it stands.
func (h *Hook) reuse(o Object, exists error) (existing *kube.Snapshot, err error) {
	r := h.release
	err = r.withLive(h.ctx, o.Ref, func(live *kube.Snapshot) error {
		held, err := r.Hold(h.ctx, o.Ref, live, FormerHook)
		switch {
		case err != nil:
			return err
		case errors.Is(exists, kube.ErrRepeated) && live.Chart == r.Chart && !live.Terminating:
			existing = live
			return nil
		case !isKept(o, held) || object.Runs(o.Ref.GroupKind()):
			return exists
		}
		change := Change{Release: r, FormerHooks: []Object{o}}
		existing = live
		_, err = change.update(h.ctx, o, live, Rules{}, kube.Store)
		return err
	})
	if existing == nil && err == nil {
		return nil, exists
	}
	return existing, err
}

// Delete deletes the objects that this run has created or, before that, those of the hook's last run.
func (h *Hook) Delete() error {
	for i, o := range h.objects {
		if o.Ref.Name == "" {
			continue
		}
		// A Job that is kept would otherwise never run again.
		deleted, err := h.release.Delete(h.ctx, o, Deletion{relation: FormerHook, evenIfKept: h.created[i] == nil && object.Runs(o.Ref.GroupKind())})
		if err != nil {
			return err
		}
		h.deleted[i] = deleted
	}
	return nil
}

// Await waits until each Job and Pod of the hook has finished.
func (h *Hook) Await(timeout time.Duration) error {
	for i, o := range h.objects {
		if !object.Runs(o.Ref.GroupKind()) {
			continue
		}
		err := h.await(o.Ref, h.created[i], timeout, func(version *kube.Snapshot) (bool, error) {
			if version == nil {
				return true, errors.New("it was deleted before it had finished")
			}
			live, err := version.Unstructured()
			if err != nil {
				return true, err
			}
			return health.Finished(live)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// AwaitGone waits until the objects that were deleted are gone.
func (h *Hook) AwaitGone(timeout time.Duration) error {
	for i, deleted := range h.deleted {
		if deleted == nil {
			continue
		}
		if err := h.await(h.objects[i].Ref, deleted, timeout, func(version *kube.Snapshot) (bool, error) { return version == nil, nil }); err != nil {
			return err
		}
	}
	return nil
}

func (h *Hook) await(ref object.Ref, from *kube.Snapshot, timeout time.Duration, done func(*kube.Snapshot) (bool, error)) error {
	ctx, cancel := Abortable(h.ctx, h.abort)
	defer cancel()
	ctx, stop := context.WithTimeout(ctx, timeout)
	defer stop()
	err := h.release.Client.Await(ctx, ref, from, done)
	switch {
	case err == nil:
		return nil
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return fmt.Errorf("the hook %s %s timed out after %s (--helm-timeout)", ref.Kind, ref.Name, timeout)
	case ctx.Err() != nil:
		return context.Cause(ctx)
	}
	return fmt.Errorf("the hook %s %s: %w", ref.Kind, ref.Name, err)
}

// Abortable returns a context that also ends, with [ErrResourceGoing], when abort is closed.
func Abortable(parent context.Context, abort <-chan struct{}) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(parent)
	go func() {
		select {
		case <-abort:
			cancel(ErrResourceGoing)
		case <-ctx.Done():
		}
	}()
	return ctx, func() { cancel(nil) }
}

// SpareHook unties an object that a hook has left, if the garbage collector must not take it
// with the resource: one that holds data, is to be kept, or is no longer the release's own.
func (r *Release) SpareHook(ctx context.Context, o Object) error {
	if o.Ref.Name == "" || !r.Owner.CanReference(o.Ref.Namespace) {
		return nil
	}
	return r.withLive(ctx, o.Ref, func(live *kube.Snapshot) error {
		held, err := r.Hold(ctx, o.Ref, live, FormerHook)
		if IsNotOwn(err) || err == nil && (isKept(o, held) || object.HoldsData(o.Ref.GroupKind())) {
			_, err = r.Untie(ctx, o.Ref, live)
		}
		return err
	})
}

// Objects returns the hook's objects, with the names that they were given.
func (h *Hook) Objects() []Object {
	return h.objects
}
