package refusal

import (
	"errors"
	"slices"
	"strings"
	"unicode"

	"k8s.io/apimachinery/pkg/util/sets"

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
	case reason == Denied && names(err, other, refused):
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
// That is how a renamed object gets its own node port, its host, or its share of a quota.
func MayEndByDeletion(dropped, refused inventory.Object, err error) bool {
	switch kind := dropped.Ref.GroupKind(); Of(err) {
	case NoRoom:
		return !dropped.MayBeRetained() && (kind == refused.Ref.GroupKind() || kind.String() == "ResourceQuota")
	case Denied, DeniedAsImmutable, WebhookDown:
		return object.IsAdmissionRule(kind) || !dropped.MayBeRetained() && names(err, dropped, refused)
	default:
		return false
	}
}

// names reports whether a denial of one object has the name of another as a word.
func names(err error, other, refused inventory.Object) bool {
	denial, _ := denialIn(err.Error())
	words := strings.FieldsFunc(denial, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '-' && r != '.' })
	isName := func(word string) bool { return strings.TrimRight(word, ".") == other.Ref.Name }
	return other.Ref.Name != refused.Ref.Name && slices.ContainsFunc(words, isName)
}

// Edit is the content of an object before and after a change. Before is nil for a new object.
type Edit struct{ Before, After map[string]any }

// IsMove reports whether one object gives up some text that another gains. Admission may allow only one
// object of a kind to have a host, say, and need not name the one that has it.
func IsMove(from, to Edit) bool {
	givenUp := textsOf(from.Before).Difference(textsOf(from.After))
	gained := textsOf(to.After).Difference(textsOf(to.Before))
	return givenUp.Intersection(gained).Len() > 0
}

// textsOf returns the strings in an object's spec.
func textsOf(content map[string]any) sets.Set[string] {
	texts := sets.New[string]()
	var collect func(value any)
	collect = func(value any) {
		switch value := value.(type) {
		case string:
			texts.Insert(value)
		case []any:
			for _, item := range value {
				collect(item)
			}
		case map[string]any:
			for _, member := range value {
				collect(member)
			}
		}
	}
	collect(content["spec"])
	return texts
}
