package apply

import (
	"context"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/skeg-operator/skeg/internal/kube"
	"github.com/skeg-operator/skeg/internal/object"
)

// Relation is why a release is interested in an object. It decides about one that has no marks.
type Relation int

const (
	// Unrelated objects are held only if they are marked as the release's own.
	Unrelated Relation = iota
	// Wanted objects are new to the release. An unmarked one is held if the watch adopts objects.
	Wanted
	// Deployed objects are in its manifest. One that has lost its marks is held, unless it holds data.
	Deployed
	// FormerHook objects may have been left by one of its hooks, which do not all carry marks.
	FormerHook
)

// Held is one version of a live object that the release may write.
type Held struct {
	ref   object.Ref
	live  *kube.Snapshot
	marks metav1.Object
}

// Live returns the version of the object that is held.
func (h *Held) Live() *kube.Snapshot { return h.live }

// NotOwnError is an object that the release may not write.
type NotOwnError struct {
	Ref object.Ref
	// Holder is the release or controller that it belongs to. It is empty for an object with no marks.
	Holder string
}

func (e *NotOwnError) Error() string {
	if e.Holder == "" {
		return e.Ref.String() + " has no owner"
	}
	return e.Ref.String() + " belongs to " + e.Holder
}

// Hold checks that a live object is the release's to write. If it is not, the error is a [*NotOwnError].
func (r *Release) Hold(ctx context.Context, ref object.Ref, live *kube.Snapshot, relation Relation) (*Held, error) {
	marks, err := live.Marks()
	if err != nil {
		return nil, err
	}
	claim, own := r.Owner.Judge(marks), false
	switch claim.Standing {
	case object.Own:
		own = true
	case object.Unmarked:
		own = relation == FormerHook || relation != Unrelated && r.Adopt || relation == Deployed && !object.HoldsData(ref.GroupKind())
	case object.Copied:
		listed, err := r.Lists(ctx, live.Release, ref.Key())
		if err != nil && !apierrors.IsForbidden(err) {
			return nil, err
		}
		// If the other release cannot be read, the object may well be its.
		own = err == nil && !listed
	case object.Elsewhere:
	}
	if !own {
		return nil, &NotOwnError{ref, claim.Holder}
	}
	return &Held{ref, live, marks}, nil
}

// IsNotOwn reports whether an error is a [*NotOwnError].
func IsNotOwn(err error) bool {
	_, is := errors.AsType[*NotOwnError](err)
	return is
}

// ErrResourceGoing means that an owner reference was not put on, because the resource is being deleted.
var ErrResourceGoing = errors.New("the resource is being deleted")

// ConfirmResource asks the server whether the resource is still there to own things. An
// orphaning deletion takes owner references off, and one that is put back would be fatal.
func (r *Release) ConfirmResource(ctx context.Context) error {
	resource, err := r.Cluster.Operator.Get(ctx, r.Resource)
	if err == nil && (resource == nil || resource.Terminating || resource.UID != r.Owner.UID) {
		return ErrResourceGoing
	}
	return err
}

// references returns the owner references that a held object should have, and whether they
// differ from those that it has. The garbage collector must not get one that is to be kept.
func (r *Release) references(o Object, held *Held) ([]metav1.OwnerReference, bool) {
	return r.Owner.References(held.marks, r.Owner.IsReferencedBy(o.Body) && !object.IsKeptLive(held.marks))
}

// Tie puts the resource's owner reference on a held object that should have it, and takes it off
// one that should not. It returns nil if there was nothing to do, and else whether it put one on.
func (r *Release) Tie(ctx context.Context, o Object, held *Held) (written *kube.Snapshot, added bool, err error) {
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
	written, err = r.patchMetadata(ctx, held.ref, held.live, kube.Metadata{OwnerReferences: &owners})
	return written, added, err
}

// isMarked reports whether a held object has all the marks that an install would give it.
func (r *Release) isMarked(o Object, held *Held) bool {
	labels, annotations := object.MissingMarks(o.Body, held.marks)
	_, changed := r.references(o, held)
	return !changed && len(labels)+len(annotations) == 0
}

// Mark gives one of a taken-over release's objects the marks that an install would, and changes
// nothing else. It reports whether the object exists, and whether it is new to the resource.
func (r *Release) Mark(ctx context.Context, o Object) (found, adopted bool, err error) {
	err = r.withLive(ctx, o.Ref, func(live *kube.Snapshot) error {
		found = true
		held, err := r.Hold(ctx, o.Ref, live, Unrelated)
		if err != nil || r.isMarked(o, held) {
			return err
		}
		owners, _ := r.references(o, held)
		labels, annotations := object.MissingMarks(o.Body, held.marks)
		_, err = r.patchMetadata(ctx, o.Ref, live, kube.Metadata{Labels: labels, Annotations: annotations, OwnerReferences: &owners})
		adopted = !r.Owner.IsNamedBy(held.marks)
		return err
	})
	return found, adopted, err
}

// Untie takes the resource's owner reference off a live object, whoever's it is, so that the garbage
// collector leaves it. That is the one change that is ever made to an object of someone else's.
func (r *Release) Untie(ctx context.Context, ref object.Ref, live *kube.Snapshot) (*kube.Snapshot, error) {
	marks, err := live.Marks()
	if err != nil {
		return nil, err
	}
	owners, changed := r.Owner.References(marks, false)
	if !changed {
		return live, nil
	}
	return r.patchMetadata(ctx, ref, live, kube.Metadata{OwnerReferences: &owners})
}

// Spare reads an object and unties it.
func (r *Release) Spare(ctx context.Context, ref object.Ref) error {
	err := r.withLive(ctx, ref, func(live *kube.Snapshot) error {
		_, err := r.Untie(ctx, ref, live)
		return err
	})
	if err != nil {
		return fmt.Errorf("taking the owner off %s: %w", ref, err)
	}
	return nil
}

func (r *Release) patchMetadata(ctx context.Context, ref object.Ref, live *kube.Snapshot, change kube.Metadata) (*kube.Snapshot, error) {
	change.ResourceVersion = live.ResourceVersion
	written, err := r.Client.PatchMetadata(ctx, ref, change)
	return r.remember(ref, written, err)
}

// maxConflicts is how often a write starts over because the object has changed under it. It is
// generous, since giving up may mean a rollback.
const maxConflicts = 20

// withLive reads an object from the server and, if there is one, works on it. It starts over if the object changes meanwhile.
func (r *Release) withLive(ctx context.Context, ref object.Ref, work func(*kube.Snapshot) error) error {
	for conflicts := 0; ; conflicts++ {
		live, err := r.Fetch(ctx, ref)
		if live == nil {
			return err
		}
		err = work(live)
		if !apierrors.IsConflict(err) && !apierrors.IsNotFound(err) || conflicts == maxConflicts {
			return err
		}
	}
}
