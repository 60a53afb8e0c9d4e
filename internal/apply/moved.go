package apply

import (
	"github.com/skeg-operator/skeg/internal/inventory"
	"github.com/skeg-operator/skeg/internal/refusal"
)

// Object has moved to package inventory.
type Object = inventory.Object

// Former has moved to package inventory.
type Former = inventory.Former

// Relation has moved to package inventory.
type Relation = inventory.Relation

// These have moved to package inventory.
const (
	FirstHook  = inventory.FirstHook
	FormerHook = inventory.FormerHook
)

// InvalidError has moved to package refusal.
type InvalidError = refusal.InvalidError

// BlockedError has moved to package refusal.
type BlockedError = refusal.BlockedError

// These have moved to package refusal.
const (
	NotRefused  = refusal.NotRefused
	Invalid     = refusal.Invalid
	WebhookDown = refusal.WebhookDown
)

// RefusalOf has moved to [refusal.Of].
func RefusalOf(err error) refusal.Reason { return refusal.Of(err) }
