package apply

import (
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/skeg-operator/skeg/internal/fate"
	"github.com/skeg-operator/skeg/internal/health"
	"github.com/skeg-operator/skeg/internal/inventory"
	"github.com/skeg-operator/skeg/internal/kube"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/refusal"
	"github.com/skeg-operator/skeg/internal/release"
)

// PlaceHook prepares the objects of a hook.
func (r *Release) PlaceHook(rendered []*unstructured.Unstructured, data release.Data, link object.OwnerLink) ([]inventory.Object, error) {
	objects := make([]inventory.Object, len(rendered))
	for i, one := range rendered {
		resource, err := r.Cluster.Discovery.Resource(one.GroupVersionKind())
		if err != nil && !meta.IsNoMatchError(err) {
			return nil, fmt.Errorf("%s %s: %w", one.GetKind(), one.GetName(), err)
		}
		objects[i] = r.place(one, resource, data, link)
		if err := r.confined(objects[i].Ref); err != nil {
			return nil, err
		}
	}
	return objects, nil
}

// HookOptions are what all hooks of an action have in common.
type HookOptions struct {
	// Relation is [inventory.FirstHook] or [inventory.FormerHook].
	Relation inventory.Relation
	// Abort ends any wait when it is closed.
	Abort <-chan struct{}
	// Report is told what becomes of each existing object that a delete policy covers.
	Report func(Outcome)
}

// Hook is one run of a hook, at one event. Its methods are called by Helm, which gives them no context.
type Hook struct {
	ctx     context.Context
	release *Release
	objects []inventory.Object
	options HookOptions

	// started is set once the run has begun to create its objects.
	started bool
	// created and deleted hold each object as this run has created or deleted it, by its index.
	created, deleted map[int]*kube.Snapshot
	// reused holds the indexes of those in created that were there before.
	reused map[int]bool
}

// NewHook returns a run that has done nothing yet.
func (r *Release) NewHook(ctx context.Context, objects []inventory.Object, options HookOptions) *Hook {
	return &Hook{
		ctx: ctx, release: r, objects: objects, options: options,
		created: map[int]*kube.Snapshot{}, deleted: map[int]*kube.Snapshot{}, reused: map[int]bool{},
	}
}

// Create creates the hook's objects.
func (h *Hook) Create() error {
	h.started = true
	for i, o := range h.objects {
		if !o.Ref.Served() {
			return &meta.NoKindMatchError{GroupKind: o.Ref.GroupKind(), SearchedVersions: []string{o.Ref.Version}}
		}
		o.Ref.Name = o.Body.GetName()
		created, err := h.release.Create(h.ctx, o, kube.Store)
		if apierrors.IsAlreadyExists(err) {
			h.reused[i] = true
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

// reuse takes an existing object for the hook's if it cannot be replaced, or if it has been retained for this.
// It also takes one that this run has made, by a request whose answer was lost.
func (h *Hook) reuse(o inventory.Object, exists error) (existing *kube.Snapshot, err error) {
	r := h.release
	err = r.withLive(h.ctx, o.Ref, func(live *kube.Snapshot) error {
		held, err := r.Hold(h.ctx, o.Ref, live, h.options.Relation)
		if err != nil {
			return err
		}
		facts, err := held.facts(o)
		isReplaceable := fate.Decide(fate.HookStarting, facts, fate.Release{}).Verdict == fate.Delete
		switch {
		case err != nil:
			return err
		case live.Terminating:
			return exists
		case !isReplaceable, object.IsRetained(held.marks):
			existing = live
			return h.update(o, held, facts)
		case errors.Is(exists, kube.ErrRepeated) && live.Chart == r.Chart:
			existing = live
			return nil
		}
		return exists
	})
	if existing == nil && err == nil {
		return nil, exists
	}
	return existing, err
}

// update brings an object up to date where it stands. What is kept keeps its values, and data serves as it is if it cannot be changed.
func (h *Hook) update(o inventory.Object, held *Held, facts fate.Object) error {
	r := h.release
	if facts.Kept {
		live, err := held.live.Decode()
		if err != nil {
			return err
		}
		o.Body = object.WithValuesOf(o.Body, live.Object)
	}
	change := Change{Release: r, FormerHooks: []inventory.Object{o}}
	_, err := change.update(h.ctx, o, held.live, Rules{}, kube.Store)
	if object.IsData(facts.Kind) && refusal.Of(err).IsAboutContent() {
		_, err = r.Protect(h.ctx, o.Ref, held.live, false)
	}
	return err
}

// Delete deletes the objects of the hook's last run or, once this one has started, those of this one.
func (h *Hook) Delete() error {
	pruner := &Pruner{Release: h.release, Cause: fate.HookStarting, Report: h.options.Report}
	if h.started {
		pruner.Cause = fate.HookEnded
	}
	for i, o := range h.objects {
		if o.Ref.Name == "" {
			continue
		}
		unwanted := Unwanted{Object: o, Origin: fate.EarlierHook, relation: h.options.Relation}
		if h.created[i] != nil && !h.reused[i] {
			unwanted.Origin = fate.ThisHook
		}
		outcome, err := pruner.prune(h.ctx, unwanted)
		if err != nil {
			return err
		}
		if outcome.Fate.Verdict == fate.Delete {
			h.deleted[i] = outcome.live
		}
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
		if err := h.await(h.objects[i].Ref, deleted, timeout, func(version *kube.Snapshot) (bool, error) { return version == nil, nil }); err != nil {
			return err
		}
	}
	return nil
}

func (h *Hook) await(ref object.Ref, from *kube.Snapshot, timeout time.Duration, done func(*kube.Snapshot) (bool, error)) error {
	ctx, cancel := Abortable(h.ctx, h.options.Abort)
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

// Objects returns the hook's objects, with the names that they were given.
func (h *Hook) Objects() []inventory.Object {
	return h.objects
}
