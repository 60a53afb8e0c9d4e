package apply

import (
	"context"
	"fmt"
	"maps"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/skeg-operator/skeg/internal/fate"
	"github.com/skeg-operator/skeg/internal/inventory"
	"github.com/skeg-operator/skeg/internal/kube"
	"github.com/skeg-operator/skeg/internal/object"
)

// references returns the owner references that a held object should have, and whether they differ from those that it has.
func (r *Release) references(o inventory.Object, held *Held) ([]metav1.OwnerReference, bool) {
	return r.Owner.References(held.marks, r.Owner.IsReferencedBy(o.Body) && held.isCollectable())
}

// isCollectable reports whether the live object itself lets the garbage collector take it with the resource.
func (h *Held) isCollectable() bool {
	facts, err := h.facts(inventory.Object{Ref: h.ref, Body: h.ref.Stub()})
	return err == nil && fate.Decide(fate.Collected, facts, fate.Release{}).Verdict == fate.Delete
}

// Protect keeps one of the release's present objects from being deleted by mistake, and returns it as it is then.
// It takes off an owner reference that the object must not have, and the label of a retained object.
// Referenced is set if the object has an owner reference as it is placed.
//
// Such a write loses nothing and rolls nothing, so no drift mode and no pause forbids it.
func (r *Release) Protect(ctx context.Context, ref object.Ref, live *kube.Snapshot, referenced bool) (*kube.Snapshot, error) {
	marks, err := live.Marks()
	if err != nil {
		return nil, err
	}
	if r.Owner.Judge(marks).Standing == object.Elsewhere {
		return r.RemoveOwnerReference(ctx, ref, live)
	}
	change := kube.Metadata{Annotations: kube.Entries{}}
	if live.RetainedFrom == r.Owner.Key().String() {
		change = NotRetained()
	}
	if held := (&Held{ref, live, marks}); !referenced || !held.isCollectable() {
		r.replaceReference(&change, marks)
	}
	if len(change.Annotations) == 0 {
		return live, nil
	}
	return r.PatchMetadata(ctx, ref, live, change)
}

// replaceReference adds to a change what it takes for annotations to name the resource in place of an owner reference.
func (r *Release) replaceReference(change *kube.Metadata, marks metav1.Object) {
	if owners, isReferenced := r.Owner.References(marks, false); isReferenced {
		change.OwnerReferences = &owners
		maps.Copy(change.Annotations, kube.Set(r.Owner.Annotations()))
	}
}

// ProtectByName reads an object, and calls [Release.Protect] if it has an owner reference to the resource.
func (r *Release) ProtectByName(ctx context.Context, o inventory.Object) error {
	err := r.WithLive(ctx, o.Ref, func(live *kube.Snapshot) error {
		marks, err := live.Marks()
		if err == nil && r.Owner.IsReferencedBy(marks) {
			_, err = r.Protect(ctx, o.Ref, live, r.Owner.IsReferencedBy(o.Body))
		}
		return err
	})
	if err != nil {
		return fmt.Errorf("taking the owner off %s: %w", o.Ref, err)
	}
	return nil
}

// SyncOwnerReference puts the resource's owner reference on a held object that should have it, and takes it off
// one that should not. It returns nil if there was nothing to do, and else whether it put one on.
func (r *Release) SyncOwnerReference(ctx context.Context, o inventory.Object, held *Held) (written *kube.Snapshot, added bool, err error) {
	owners, changed := r.references(o, held)
	if !changed {
		return nil, false, nil
	}
	added = r.Owner.IsReferencedBy(&metav1.ObjectMeta{Namespace: held.ref.Namespace, OwnerReferences: owners})
	if added {
		if err := r.ConfirmResource(ctx); err != nil {
			return nil, false, err
		}
	}
	written, err = r.PatchMetadata(ctx, held.ref, held.live, kube.Metadata{OwnerReferences: &owners})
	return written, added, err
}

// NoteAdoption marks data that has no marks as adopted, so that it is never deleted. It returns nil for anything else.
func (r *Release) NoteAdoption(ctx context.Context, held *Held) (*kube.Snapshot, error) {
	if !object.IsData(held.ref.GroupKind()) || object.IsAdopted(held.marks) || r.Owner.Judge(held.marks).Standing != object.Unmarked {
		return nil, nil
	}
	return r.PatchMetadata(ctx, held.ref, held.live, kube.Metadata{Annotations: kube.Entries{object.AdoptedAnnotation: new("true")}})
}

// isMarked reports whether a held object has all the marks that an install would give it.
func (r *Release) isMarked(o inventory.Object, held *Held) bool {
	labels, annotations := object.MissingMarks(o.Body, held.marks)
	_, changed := r.references(o, held)
	return !changed && len(labels)+len(annotations) == 0 && !object.IsRetained(held.marks)
}

// Mark gives one of a taken-over release's objects the marks that an install would, and changes
// nothing else. It reports whether the object exists, and whether it is new to the resource.
func (r *Release) Mark(ctx context.Context, o inventory.Object) (found, adopted bool, err error) {
	err = r.WithLive(ctx, o.Ref, func(live *kube.Snapshot) error {
		found = true
		held, err := r.Own(ctx, o.Ref, live, inventory.Unrelated)
		if err != nil || r.isMarked(o, held) {
			return err
		}
		owners, _ := r.references(o, held)
		labels, annotations := object.MissingMarks(o.Body, held.marks)
		_, err = r.PatchMetadata(ctx, o.Ref, live, kube.Metadata{Labels: kube.Set(labels), Annotations: kube.Set(annotations), OwnerReferences: &owners})
		adopted = !r.Owner.IsNamedBy(held.marks)
		return err
	})
	return found, adopted, err
}

// RemoveOwnerReference takes the resource's owner reference off a live object, whoever's it is, so that the garbage
// collector leaves it. That is the one change that is ever made to an object of someone else's.
func (r *Release) RemoveOwnerReference(ctx context.Context, ref object.Ref, live *kube.Snapshot) (*kube.Snapshot, error) {
	marks, err := live.Marks()
	if err != nil {
		return nil, err
	}
	owners, changed := r.Owner.References(marks, false)
	if !changed {
		return live, nil
	}
	return r.PatchMetadata(ctx, ref, live, kube.Metadata{OwnerReferences: &owners})
}

// RemoveOwnerByName reads an object and takes the resource's owner reference off it.
func (r *Release) RemoveOwnerByName(ctx context.Context, ref object.Ref) error {
	err := r.WithLive(ctx, ref, func(live *kube.Snapshot) error {
		_, err := r.RemoveOwnerReference(ctx, ref, live)
		return err
	})
	if err != nil {
		return fmt.Errorf("taking the owner off %s: %w", ref, err)
	}
	return nil
}
