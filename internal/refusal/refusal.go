// Package refusal says why the API server has refused a write, and what may end that: another write, a hook or
// a deletion. It is pure: package apply makes the requests.
package refusal

import (
	"errors"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/release"
)

// InvalidError is a change that can never go through as it is.
type InvalidError struct{ Err error }

func (e *InvalidError) Error() string { return e.Err.Error() }
func (e *InvalidError) Unwrap() error { return e.Err }

// BlockedError is a change that cannot go through while some live objects are as they are.
type BlockedError struct {
	Blockers []release.Blocker
	Err      error
}

func (e *BlockedError) Error() string { return e.Err.Error() }
func (e *BlockedError) Unwrap() error { return e.Err }

// NewInvalid returns an [Invalid] refusal that Skeg makes in the server's place.
func NewInvalid(reason string) error {
	return apierrors.NewBadRequest(reason)
}

// Reason is why the API server has refused a write. The status code alone does not
// tell: an admission policy may answer with any, so the message counts too.
type Reason int

// The reasons.
const (
	// NotRefused is a success, a conflict, or a request that got no proper answer.
	NotRefused Reason = iota
	// Invalid is validation's verdict. For an update, that includes a change to an immutable field.
	Invalid
	// DeniedAsImmutable is a denial by a webhook or an admission policy that says "immutable".
	DeniedAsImmutable
	// Denied is any other denial by a webhook or an admission policy.
	Denied
	// NoRoom is a full quota, or a node port or an address that is taken.
	NoRoom
	// Forbidden is a missing permission, or one of the server's built-in admission rules.
	Forbidden
	// Unserved is a kind that is not served.
	Unserved
	// Absent is a namespace or a role that does not exist.
	Absent
	// WebhookDown is an admission webhook that gave no answer.
	WebhookDown
)

// Of classifies the outcome of a write.
func Of(err error) Reason {
	if meta.IsNoMatchError(err) {
		return Unserved
	}
	status, answered := errors.AsType[*apierrors.StatusError](err)
	if !answered {
		return NotRefused
	}
	message := status.ErrStatus.Message
	denial, isDenied := denialIn(message)
	switch {
	case isDenied && (apierrors.IsConflict(err) || apierrors.IsTooManyRequests(err)):
		// That is how admission asks for another try.
		return NotRefused
	case isDenied && strings.Contains(strings.ToLower(denial), "immutable"):
		return DeniedAsImmutable
	case isDenied:
		return Denied
	case apierrors.IsForbidden(err) && strings.Contains(message, " quota"), apierrors.IsInvalid(err) && strings.Contains(message, "is already allocated"):
		return NoRoom
	case apierrors.IsInvalid(err), apierrors.IsBadRequest(err), apierrors.IsRequestEntityTooLargeError(err):
		return Invalid
	case apierrors.IsForbidden(err):
		return Forbidden
	case apierrors.IsNotFound(err):
		return Absent
	case strings.Contains(message, "failed calling webhook"):
		return WebhookDown
	}
	return NotRefused
}

// IsAboutContent reports whether the same write with other content might be accepted.
func (r Reason) IsAboutContent() bool {
	return r == Invalid || r == DeniedAsImmutable || r == Denied || r == Forbidden || r == NoRoom
}

// denialIn returns the reason that admission has given. What comes before it is the policy's name, which says nothing about this denial.
func denialIn(message string) (reason string, isDenied bool) {
	if _, reason, isDenied = strings.Cut(message, "denied the request"); isDenied {
		return reason, true
	}
	_, reason, isDenied = strings.Cut(message, "denied request")
	return reason, isDenied
}

// IsOfDryRun reports whether only the dry run was refused: by a webhook that has side effects, or to a user who may only read. That says nothing about the write.
func IsOfDryRun(err error) bool {
	return errors.Is(err, object.ErrNoDryRun) || apierrors.IsBadRequest(err) && strings.Contains(err.Error(), "does not support dry run")
}

// IsAnswer reports whether an error is the server's answer to a request.
func IsAnswer(err error) bool {
	_, answered := errors.AsType[*apierrors.StatusError](err)
	return answered
}
