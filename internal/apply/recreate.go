package apply

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/skeg-operator/skeg/internal/apply/waiting"
	"github.com/skeg-operator/skeg/internal/backoff"
	"github.com/skeg-operator/skeg/internal/fate"
	"github.com/skeg-operator/skeg/internal/inventory"
	"github.com/skeg-operator/skeg/internal/kube"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/refusal"
	"github.com/skeg-operator/skeg/internal/release"
)

// refusedUpdate is a version of a held object that the server will not have, and why.
type refusedUpdate struct {
	object  inventory.Object
	held    *Held
	pair    *object.Pair
	version map[string]any
	cause   error
}

// replace deals with an object that cannot be updated. It is recreated if that is allowed and would help.
func (c *Change) replace(ctx context.Context, u refusedUpdate, next Undoing, allowed bool, effect kube.Effect) error {
	replacement := next.Restored
	immutable, err := c.Release.IsImmutable(ctx, u.pair, u.cause, replacement)
	if err != nil || !immutable {
		return cmp.Or(err, u.cause)
	}
	facts, err := u.held.facts(u.object)
	if err != nil {
		return err
	}
	resizing := c.resizingOf(u.pair, u.version)
	if resizing != nil {
		isOnlyResized, err := resizing.IsOnlyObstacle(ctx, u.object.Ref, u.version)
		if err != nil {
			return err
		}
		if isOnlyResized {
			// That needs no setting. The set's claims are released before it is deleted.
			allowed = true
			facts.DeletesClaims = false
		}
	}
	if err := whyNotRecreated(u.cause, allowed, fate.Decide(fate.Recreated, facts, fate.Release{}).Reason); err != nil {
		return &refusal.BlockedError{Blockers: []release.Blocker{{Ref: u.object.Ref, UID: u.held.live.UID}}, Err: err}
	}
	growths, err := c.planGrowths(ctx, u.object, resizing)
	if err != nil {
		return err
	}
	if effect == kube.DryRun {
		c.noteReplacement(u.object, keepsPods(u.held, replacement), growths)
		return nil
	}

	held := u.held
	if resizing != nil {
		if err := resizing.Grow(ctx, growths); err != nil {
			return err
		}
		if held, err = c.Release.releaseClaims(ctx, held); err != nil {
			return err
		}
	}
	if err := c.prepareLeftClaims(ctx, u.object); err != nil {
		return err
	}
	_, err = c.Release.Undo(next, func() (*kube.Snapshot, error) { return c.Release.Recreate(ctx, held, replacement) })
	return err
}

// whyNotRecreated returns the error for a change to an immutable field, or nil if the object is to be recreated.
func whyNotRecreated(cause error, allowed bool, irreplaceable string) error {
	switch {
	case allowed && irreplaceable != "":
		return fmt.Errorf("%w; it is not recreated, because %s", cause, irreplaceable)
	case irreplaceable != "":
		return cause
	case !allowed:
		return fmt.Errorf("%w; delete the object, or set onImmutable: recreate", cause)
	}
	return nil
}

// IsImmutable tells whether an update was refused only because it changes the object. Validation's
// codes do not say so, but then the replacement would do as a new object. Of admission's denials,
// only one that says "immutable" counts: a change freeze, say, must not be got round by a deletion.
func (r *Release) IsImmutable(ctx context.Context, pair *object.Pair, cause error, replacement map[string]any) (bool, error) {
	if kind := refusal.Of(cause); kind != refusal.Invalid && kind != refusal.DeniedAsImmutable {
		return false, nil
	}
	_, err := r.Client.Create(ctx, pair.Ref, refusal.WithoutAllocations(replacement, pair.View.Live), kube.DryRun)
	switch kind := refusal.Of(err); {
	case err == nil, apierrors.IsAlreadyExists(err):
		return true, nil
	case kind == refusal.NoRoom:
		// A quota is checked last of all, and deleting the object frees its share.
		return apierrors.IsForbidden(err), nil
	case kind.IsAboutContent():
		return false, nil
	}
	return false, err
}

// Irreplaceable says why a held object is never recreated, or returns "".
func Irreplaceable(o inventory.Object, held *Held) string {
	facts, err := held.facts(o)
	if err != nil {
		return "it cannot be read: " + err.Error()
	}
	return fate.Decide(fate.Recreated, facts, fate.Release{}).Reason
}

// Recreate deletes a held object that is not [Irreplaceable], and creates its replacement. A StatefulSet keeps its pods, if it can.
func (r *Release) Recreate(ctx context.Context, held *Held, replacement map[string]any) (*kube.Snapshot, error) {
	propagation := metav1.DeletePropagationBackground
	if keepsPods(held, replacement) {
		propagation = metav1.DeletePropagationOrphan
	}
	if err := r.deleteVersion(ctx, held.ref, held.live, propagation); err != nil {
		return nil, fmt.Errorf("deleting it to recreate it: %w", err)
	}
	// Once the object is deleted, creating it again must not be cut short.
	created, err := r.createAnew(context.WithoutCancel(ctx), held, replacement, propagation)
	if err != nil {
		return nil, deletedError{err}
	}
	return created, nil
}

// deletedError is the failure to create an object that has been deleted to recreate it.
type deletedError struct{ error }

func (e deletedError) Unwrap() error { return e.error }

func (r *Release) createAnew(ctx context.Context, held *Held, replacement map[string]any, propagation metav1.DeletionPropagation) (*kube.Snapshot, error) {
	var created *kube.Snapshot
	err := r.Persist(ctx, func() (again bool, err error) {
		created, err = r.Client.Interruptible(nil).Create(ctx, held.ref, replacement, kube.Store)
		return apierrors.IsAlreadyExists(err) && !errors.Is(err, kube.ErrRepeated) || refusal.Of(err) == refusal.NoRoom, err
	})
	if apierrors.IsAlreadyExists(err) && !errors.Is(err, kube.ErrRepeated) {
		if propagation == metav1.DeletePropagationOrphan {
			return nil, waiting.ErrOrphaning
		}
		return nil, errors.New("it was deleted to recreate it, and finalizers still hold it")
	}
	return r.remember(held.ref, created, err)
}

// settling is how long the cluster is given to catch up with a write: for finalizers to let an
// object go, a quota to be counted again, or a new CRD or admission rule to take effect.
const settling = 10 * time.Second

var settlingBackoff = backoff.Policy{First: 50 * time.Millisecond, Max: time.Second}

// Persist repeats a write while it asks for that, for as long as the cluster may be settling.
func (r *Release) Persist(ctx context.Context, write func() (again bool, err error)) error {
	deadline := time.Now().Add(settling)
	for failures := 1; ; failures++ {
		again, err := write()
		if !again || time.Now().After(deadline) {
			return err
		}
		r.Client.Yielder().Yield()
		if !backoff.Sleep(ctx, settlingBackoff.After(failures)) {
			return errors.Join(err, ctx.Err())
		}
	}
}
