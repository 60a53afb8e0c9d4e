package apply

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/skeg-operator/skeg/internal/apply/waiting"
	"github.com/skeg-operator/skeg/internal/fate"
	"github.com/skeg-operator/skeg/internal/health"
	"github.com/skeg-operator/skeg/internal/inventory"
	"github.com/skeg-operator/skeg/internal/kube"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/refusal"
	"github.com/skeg-operator/skeg/internal/release"
)

// HookOptions are what all hooks of an action have in common.
type HookOptions struct {
	// Relation is [inventory.FirstHook] or [inventory.FormerHook].
	Relation inventory.Relation
	Limits   waiting.Limits
	// Report is told what becomes of each existing object that a delete policy covers.
	Report func(Outcome)
}

// runAnnotation marks a hook's Jobs and Pods with the ID of their run, so that a later process knows them again.
const runAnnotation = "skeg.dev/hook-run"

// Hook is the objects of one run of a hook. Package hook says when to create and delete them.
type Hook struct {
	release *Release
	objects []inventory.Object
	runID   string
	options HookOptions
	// present holds each object as this run has created or found it, by its index.
	present map[int]*kube.Snapshot
	// reused holds the indexes of those that were there before.
	reused map[int]bool
}

// NewHook takes ownership of objects that have just been placed, and marks them for a run.
func (r *Release) NewHook(objects []inventory.Object, runID string, options HookOptions) *Hook {
	for i := range objects {
		o := &objects[i]
		if prefix := o.Body.GetGenerateName(); o.Ref.Name == "" && prefix != "" {
			// If the server chose the name, a process that dies before it has stored that could not find the object again.
			o.Ref.Name = generatedName(prefix, runID, i)
			o.Body.SetName(o.Ref.Name)
		}
		if object.Runs(o.Ref.GroupKind()) {
			object.Annotate(o.Body, runAnnotation, runID)
		}
	}
	return &Hook{release: r, objects: objects, runID: runID, options: options, present: map[int]*kube.Snapshot{}, reused: map[int]bool{}}
}

// generatedName cuts the prefix as the server does, so that the name fits into a label.
func generatedName(prefix, runID string, index int) string {
	suffix := runID
	if index > 0 {
		suffix += strconv.Itoa(index)
	}
	return prefix[:min(len(prefix), validation.DNS1123LabelMaxLength-len(suffix))] + suffix
}

// Objects returns the hook's objects, with the names that they were given.
func (h *Hook) Objects() []inventory.Object {
	return h.objects
}

// Awaited returns the hook's Jobs and Pods.
func (h *Hook) Awaited() []object.Ref {
	var refs []object.Ref
	for _, o := range h.objects {
		if object.Runs(o.Ref.GroupKind()) {
			refs = append(refs, o.Ref)
		}
	}
	return refs
}

// Find looks for the Jobs and Pods that an earlier process has created for this run. It reports whether there are any.
func (h *Hook) Find(ctx context.Context) (bool, error) {
	for i, o := range h.objects {
		if !object.Runs(o.Ref.GroupKind()) {
			continue
		}
		live, err := h.release.Fetch(ctx, o.Ref)
		if err != nil {
			return false, fmt.Errorf("%s: %w", o.Ref, err)
		}
		if isOfRun(live, h.runID) {
			h.present[i] = live
		}
	}
	return len(h.present) > 0, nil
}

func isOfRun(live *kube.Snapshot, runID string) bool {
	if live == nil {
		return false
	}
	marks, err := live.Marks()
	return err == nil && marks.GetAnnotations()[runAnnotation] == runID
}

// Create creates the hook's objects, but for those that were found.
func (h *Hook) Create(ctx context.Context) error {
	for i, o := range h.objects {
		if h.present[i] != nil {
			continue
		}
		if err := h.create(ctx, i); err != nil {
			return fmt.Errorf("%s: %w", o.Ref, err)
		}
	}
	return nil
}

// HoldsState reports whether the hook has data or a custom resource. Made again, the first would be empty, and the second might run again.
func (h *Hook) HoldsState() bool {
	return slices.ContainsFunc(h.objects, holdsState)
}

func holdsState(o inventory.Object) bool {
	return object.IsStorage(o.Ref.GroupKind()) || object.IsCustom(o.Ref.GroupKind())
}

// Restore creates the objects that are gone, if that repeats no work. A later hook may need them, as a Job does its service account.
func (h *Hook) Restore(ctx context.Context) error {
	for i, o := range h.objects {
		if object.Runs(o.Ref.GroupKind()) || holdsState(o) {
			continue
		}
		live, err := h.release.Fetch(ctx, o.Ref)
		if err == nil && live == nil {
			err = h.create(ctx, i)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", o.Ref, err)
		}
	}
	return nil
}

func (h *Hook) create(ctx context.Context, i int) (err error) {
	o := h.objects[i]
	if !o.Ref.Served() {
		return &meta.NoKindMatchError{GroupKind: o.Ref.GroupKind(), SearchedVersions: []string{o.Ref.Version}}
	}
	h.present[i], err = h.release.Create(ctx, o, kube.Store)
	if !apierrors.IsAlreadyExists(err) {
		return err
	}
	h.present[i], err = h.reuse(ctx, o)
	h.reused[i] = h.present[i] != nil
	if h.reused[i] || err != nil {
		return err
	}
	// What an earlier run has left never blocks this one, whatever the delete policy.
	if err := h.delete(ctx, i, fate.HookStarting, ""); err != nil {
		return err
	}
	h.present[i], err = h.release.Create(ctx, o, kube.Store)
	return err
}

// reuse takes an existing object for the hook's if that cannot be made again without loss, and brings it up to date.
// It returns nil for one that has to make way.
func (h *Hook) reuse(ctx context.Context, o inventory.Object) (existing *kube.Snapshot, err error) {
	r := h.release
	err = r.WithLive(ctx, o.Ref, func(live *kube.Snapshot) error {
		held, err := r.Own(ctx, o.Ref, live, h.options.Relation)
		if err != nil || live.Terminating {
			return err
		}
		if isOfRun(live, h.runID) {
			// The answer to its creation was lost.
			existing = live
			return nil
		}
		facts, err := held.facts(o)
		isReplaceable := fate.Decide(fate.HookStarting, facts, fate.Release{}).Verdict == fate.Delete
		if err != nil || isReplaceable && !facts.Credentials && !object.IsRetained(held.marks) {
			return err
		}
		existing = live
		return h.update(ctx, o, held, facts)
	})
	return existing, err
}

// update brings an object up to date where it stands. What is kept keeps its values, and data serves as it is if it cannot be changed.
func (h *Hook) update(ctx context.Context, o inventory.Object, held *Held, facts fate.Object) error {
	r := h.release
	if facts.Kept {
		live, err := held.live.Decode()
		if err != nil {
			return err
		}
		o.Body = object.WithValuesOf(o.Body, live.Object)
	}
	change := Change{Release: r, FormerHooks: []inventory.Object{o}}
	_, err := change.update(ctx, o, held.live, Rules{Recreate: true}, kube.Store)
	if object.IsData(facts.Kind) && refusal.Of(err).IsAboutContent() {
		_, err = r.Protect(ctx, o.Ref, held.live, false)
	}
	return err
}

// Delete deletes the hook's objects, as far as their fates allow, and waits until they are gone.
// The cause is [fate.HookStarting] for those of an earlier run, and [fate.HookEnded] for those of this one.
func (h *Hook) Delete(ctx context.Context, cause fate.Cause) error {
	for i := range h.objects {
		if err := h.delete(ctx, i, cause, ""); err != nil {
			return err
		}
	}
	return nil
}

// Stop deletes the Jobs and Pods that an earlier process has created for this run, and waits until their pods are gone too.
func (h *Hook) Stop(ctx context.Context) error {
	if _, err := h.Find(ctx); err != nil {
		return err
	}
	for i := range h.present {
		if err := h.delete(ctx, i, fate.HookStarting, metav1.DeletePropagationForeground); err != nil {
			return err
		}
	}
	return nil
}

func (h *Hook) delete(ctx context.Context, i int, cause fate.Cause, propagation metav1.DeletionPropagation) error {
	o := h.objects[i]
	if o.Ref.Name == "" {
		return nil
	}
	unwanted := Unwanted{Object: o, Origin: fate.EarlierHook, relation: h.options.Relation}
	if h.present[i] != nil && !h.reused[i] {
		unwanted.Origin = fate.ThisHook
	}
	pruner := &Pruner{Release: h.release, Cause: cause, Propagation: propagation, Report: h.options.Report}
	outcome, err := pruner.prune(ctx, unwanted)
	if err != nil || outcome.Fate.Verdict != fate.Delete {
		return err
	}
	if err := h.options.Limits.Await(ctx, h.release.Client, o.Ref, outcome.live, time.Now(), waiting.IsGone); err != nil {
		return fmt.Errorf("deleting %s: %w", o.Ref, err)
	}
	return nil
}

// Await waits until each Job and Pod of a run that began at some time has finished. It returns the first one's failure.
func (h *Hook) Await(ctx context.Context, started time.Time) error {
	for i, o := range h.objects {
		if !object.Runs(o.Ref.GroupKind()) {
			continue
		}
		if err := h.options.Limits.Await(ctx, h.release.Client, o.Ref, h.present[i], started, hasFinished); err != nil {
			return fmt.Errorf("the hook %s %s: %w", o.Ref.Kind, o.Ref.Name, err)
		}
	}
	return nil
}

func hasFinished(version *kube.Snapshot) (bool, error) {
	if version == nil {
		return true, errors.New("it was deleted before it had finished")
	}
	live, err := version.Unstructured()
	if err != nil {
		return true, err
	}
	return health.Finished(live)
}

// AwaitRun waits until the Jobs and Pods of a run have ended, or its time is up. It does not matter how they end.
func (r *Release) AwaitRun(ctx context.Context, run release.HookRun, limits waiting.Limits) error {
	for _, path := range run.Awaited {
		ref, _ := object.ParsePath(path)
		live, err := r.Client.Get(ctx, ref)
		if isOfRun(live, run.ID) {
			err = limits.Await(ctx, r.Client, ref, live, run.Started, hasFinished)
		}
		mayStillRun := refusal.IsAnswer(err) && time.Since(run.Started) < limits.Timeout
		if mayStillRun || waiting.Helps(err) || errors.Is(err, waiting.ErrResourceGoing) {
			return fmt.Errorf("waiting for the %s hook %s of an earlier attempt: %w", run.Event, ref.Name, err)
		}
	}
	return nil
}
