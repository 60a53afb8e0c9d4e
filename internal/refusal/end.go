package refusal

import (
	"errors"
	"slices"
	"strings"

	"github.com/skeg-operator/skeg/internal/inventory"
	"github.com/skeg-operator/skeg/internal/jsonvalue"
	"github.com/skeg-operator/skeg/internal/object"
)

// Extent is how much of an object a write changes.
type Extent int

const (
	// Nothing is written.
	Nothing Extent = iota
	// Relabel changes only the metadata.
	Relabel
	// Update changes the content.
	Update
	// Create makes the object, or makes it anew.
	Create
)

// ExtentOf returns the extent of an update from a live object to a version that differs from it.
func ExtentOf(version, live map[string]any) Extent {
	for _, key := range jsonvalue.Keys(version, live) {
		if key != "metadata" && !jsonvalue.Equal(version[key], live[key]) {
			return Update
		}
	}
	return Relabel
}

// MayEndByWrite reports whether a write of another object may end the refusal of an object.
func MayEndByWrite(other inventory.Object, extent Extent, refused inventory.Object, err error) bool {
	reason := Of(err)
	otherKind := other.Ref.GroupKind()
	defined, isCRD := object.Defines(other.Body)
	switch {
	case reason == WebhookDown:
		// The webhook may be the release's own, and this the change that mends it.
		return object.IsWebhook(otherKind)
	case extent == Nothing, reason == NotRefused:
		return false
	case otherKind == object.Namespaces.GroupKind():
		return other.Ref.Name == refused.Ref.Namespace && reason != Invalid
	case extent == Relabel:
		return false
	case isCRD:
		return defined == refused.Ref.GroupKind()
	case reason == NoRoom:
		return otherKind.String() == "ResourceQuota" || otherKind == refused.Ref.GroupKind() && extent == Update
	case reason == Invalid, reason == Unserved:
		return false
	case reason == Forbidden && object.GrantsOrLimits(otherKind), reason != Forbidden && reason != Absent && object.IsAdmissionRule(otherKind):
		return true
	}
	// A Pod needs its service account, say, and a binding its role.
	message := strings.ToLower(err.Error())
	return extent == Create && otherKind != refused.Ref.GroupKind() &&
		strings.Contains(message, strings.ToLower(otherKind.Kind)) && strings.Contains(message, other.Ref.Name)
}

// MayEndByHooks reports whether a refusal may end once some hooks have run.
func MayEndByHooks(refused inventory.Object, err error, hooks []inventory.Object) bool {
	_, immutable := errors.AsType[*BlockedError](err)
	if reason := Of(err); immutable || reason == Unserved || reason == Absent || reason == NoRoom {
		// A hook can delete an object or make one, and nothing in its manifest need say so.
		return len(hooks) > 0
	}
	return slices.ContainsFunc(hooks, func(hook inventory.Object) bool { return MayEndByWrite(hook, Create, refused, err) })
}

// MayEndByDeletion reports whether deleting a dropped object early may end the refusal of an object.
// That is how a renamed object gets its own node port, or its share of a quota.
func MayEndByDeletion(dropped, refused inventory.Object, err error) bool {
	switch kind := dropped.Ref.GroupKind(); Of(err) {
	case NoRoom:
		return !dropped.MayBeRetained() && (kind == refused.Ref.GroupKind() || kind.String() == "ResourceQuota")
	case Denied, DeniedAsImmutable, WebhookDown:
		return object.IsAdmissionRule(kind)
	default:
		return false
	}
}
