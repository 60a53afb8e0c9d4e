package apply

import (
	"errors"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/skeg-operator/skeg/internal/history"
	"github.com/skeg-operator/skeg/internal/kube"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/object/fields"
	"github.com/skeg-operator/skeg/internal/refusal"
)

// Undoing is a write that may take back someone's edit.
type Undoing struct {
	// Edit has all but its paths. Its Restored is what the write is expected to leave.
	history.Edit
	// PathsIn returns the fields that a version of the object takes back. It is nil for a deletion.
	// IsStored is set if that version comes from the server.
	PathsIn func(restored map[string]any, isStored bool) []fields.Path
}

// Undo makes a write, and tells the history before and after. What it tells after is what the server has really stored.
func (r *Release) Undo(u Undoing, write func() (*kube.Snapshot, error)) (*kube.Snapshot, error) {
	if u.takesBack() {
		r.History.Undoing(u.Edit)
	}
	written, err := write()
	switch {
	case err == nil && written != nil:
		// It was JSON enough to become a snapshot.
		stored, _ := written.Decode()
		u.Restored = stored.Object
		u.UID = written.UID
	case errors.As(err, &deletedError{}):
		// The edit has gone with the object.
	case mayHaveTakenEffect(err):
		u.Unconfirmed = true
	default:
		return written, err
	}
	if u.takesBack() {
		r.History.Undone(u.Edit)
	}
	return written, err
}

// takesBack works out the edit's paths, and reports whether there is an edit.
func (u *Undoing) takesBack() bool {
	if u.PathsIn == nil {
		return true
	}
	u.Paths = u.PathsIn(u.Restored, u.UID != "")
	return len(u.Paths) > 0
}

func mayHaveTakenEffect(err error) bool {
	isTurnedAway := refusal.Of(err) == refusal.WebhookDown || apierrors.IsTooManyRequests(err)
	return errors.Is(err, kube.ErrRepeated) || kube.Transient(err) && !isTurnedAway
}

// undoing describes a write that takes a live object to its next version.
func (c *Change) undoing(pair *object.Pair, t object.Transition, next map[string]any, rules Rules) Undoing {
	return Undoing{
		Edit: history.Edit{Cause: c.cause(), Ref: pair.Ref, Pair: pair, Restored: next, MayHold: rules.MaxHold > 0},
		PathsIn: func(restored map[string]any, isStored bool) []fields.Path {
			return pair.EditsUndoneBy(t, restored, isStored)
		},
	}
}

func (c *Change) cause() history.Cause {
	if c.Returning {
		return history.Rollback
	}
	return history.Upgrade
}
