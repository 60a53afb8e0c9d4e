package apply

import (
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/skeg-operator/skeg/internal/backoff"
	"github.com/skeg-operator/skeg/internal/fate"
	"github.com/skeg-operator/skeg/internal/inventory"
	"github.com/skeg-operator/skeg/internal/kube"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/refusal"
)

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

// Recreate deletes a held object that is not [Irreplaceable], and creates its replacement.
func (r *Release) Recreate(ctx context.Context, held *Held, replacement map[string]any) (*kube.Snapshot, error) {
	if err := r.deleteVersion(ctx, held.ref, held.live, ""); err != nil {
		return nil, fmt.Errorf("deleting it to recreate it: %w", err)
	}
	// Once the object is deleted, creating it again must not be cut short.
	ctx = context.WithoutCancel(ctx)
	var created *kube.Snapshot
	err := r.Persist(ctx, func() (again bool, err error) {
		created, err = r.Client.Interruptible(nil).Create(ctx, held.ref, replacement, kube.Store)
		return apierrors.IsAlreadyExists(err) && !errors.Is(err, kube.ErrRepeated) || refusal.Of(err) == refusal.NoRoom, err
	})
	if apierrors.IsAlreadyExists(err) && !errors.Is(err, kube.ErrRepeated) {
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
