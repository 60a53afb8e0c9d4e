package apply

import (
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/skeg-operator/skeg/internal/apply/waiting"
	"github.com/skeg-operator/skeg/internal/fate"
	"github.com/skeg-operator/skeg/internal/inventory"
	"github.com/skeg-operator/skeg/internal/kube"
	"github.com/skeg-operator/skeg/internal/object"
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

// Own checks that a live object is the release's to write. If it is not, the error is a [*NotOwnError].
func (r *Release) Own(ctx context.Context, ref object.Ref, live *kube.Snapshot, relation inventory.Relation) (*Held, error) {
	marks, err := live.Marks()
	if err != nil {
		return nil, err
	}
	claim := r.Owner.Judge(marks)
	question := inventory.Holding{
		Kind:     ref.GroupKind(),
		Marks:    marks,
		Standing: claim.Standing,
		Relation: relation,
		Adopt:    r.Adopt,
		Chart:    r.Chart,
	}
	if claim.Standing == object.Copied {
		listed, err := r.Lists(ctx, live.Release, ref.Key())
		if err != nil && !apierrors.IsForbidden(err) {
			return nil, err
		}
		// If the other release cannot be read, the object may well be its.
		question.ListedElsewhere = listed || err != nil
	}
	if !question.IsOwn() {
		return nil, &NotOwnError{ref, claim.Holder}
	}
	return &Held{ref, live, marks}, nil
}

// facts adds to what the chart tells of an object's fate what the live object does.
func (h *Held) facts(o inventory.Object) (fate.Object, error) {
	facts := o.Facts()
	facts.Kept = facts.Kept || object.IsKeptLive(h.marks)
	if facts.Kind != object.StatefulSets.GroupKind() {
		return facts, nil
	}
	set, err := h.live.Unstructured()
	facts.DeletesClaims = object.ClaimsOf(set).DeletedWithSet
	return facts, err
}

// IsNotOwn reports whether an error is a [*NotOwnError].
func IsNotOwn(err error) bool {
	_, is := errors.AsType[*NotOwnError](err)
	return is
}

// ConfirmResource asks the server whether the resource is still there to own things. An
// orphaning deletion takes owner references off, and one that is put back would be fatal.
func (r *Release) ConfirmResource(ctx context.Context) error {
	resource, err := r.Cluster.Operator.Get(ctx, r.Resource)
	if err == nil && (resource == nil || resource.Terminating || resource.UID != r.Owner.UID) {
		return waiting.ErrResourceGoing
	}
	return err
}

// PatchMetadata changes the metadata of just that version of an object. The caller must have checked whose it is.
func (r *Release) PatchMetadata(ctx context.Context, ref object.Ref, live *kube.Snapshot, change kube.Metadata) (*kube.Snapshot, error) {
	change.ResourceVersion = live.ResourceVersion
	written, err := r.Client.PatchMetadata(ctx, ref, change)
	return r.remember(ref, written, err)
}

// maxConflicts is how often a write starts over because the object has changed under it. It is
// generous, since giving up may mean a rollback.
const maxConflicts = 20

// WithLive reads an object from the server and, if there is one, works on it. It starts over if the object changes meanwhile.
func (r *Release) WithLive(ctx context.Context, ref object.Ref, work func(*kube.Snapshot) error) error {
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

// IsNamespaceGoing reports whether the release's namespace is being deleted, or is gone. It asks by a dry run
// of a Secret, since the operator need not be allowed to read namespaces.
func (r *Release) IsNamespaceGoing(ctx context.Context) bool {
	probe := corev1.Secret{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: object.Secrets.Kind},
		ObjectMeta: metav1.ObjectMeta{GenerateName: "skeg-"},
	}
	_, err := r.Cluster.Operator.Create(ctx, object.Ref{Resource: object.Secrets, Namespace: r.Owner.Release.Namespace}, probe, kube.DryRun)
	return apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause) || apierrors.IsNotFound(err)
}
