package apply

import (
	"github.com/skeg-operator/skeg/internal/inventory"
	"github.com/skeg-operator/skeg/internal/refusal"
)

// Object and Former have moved to package inventory.
type (
	Object = inventory.Object
	Former = inventory.Former
)

// InvalidError and BlockedError have moved to package refusal.
type (
	InvalidError = refusal.InvalidError
	BlockedError = refusal.BlockedError
)

// These have moved to package refusal.
const (
	NotRefused  = refusal.NotRefused
	Invalid     = refusal.Invalid
	WebhookDown = refusal.WebhookDown
)

// RefusalOf has moved to [refusal.Of].
func RefusalOf(err error) refusal.Reason { return refusal.Of(err) }
