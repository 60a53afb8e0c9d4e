// Package history keeps what Skeg has undone, so that it can be looked up and made again.
//
// An [Edit] is what a write is about to take back. It becomes a masked [Entry] in the resource's [Log], which is bounded.
// A [Store] writes the logs to ConfigMaps in the operator's namespace, and [Entry.Patch] makes an edit again.
package history

import (
	"fmt"
	"time"
	"unicode/utf8"

	"github.com/skeg-operator/skeg/internal/jsonvalue"
	"github.com/skeg-operator/skeg/internal/object"
)

// Cause is why there is an entry. It is stored.
type Cause string

// The causes of an edit's being undone.
const (
	Repair   Cause = "Repair"
	Upgrade  Cause = "Upgrade"
	Rollback Cause = "Rollback"
)

// The other causes. They are also the reasons of events.
const (
	Paused      Cause = "Paused"
	Resumed     Cause = "Resumed"
	ModeChanged Cause = "ModeChanged"
	Held        Cause = "Held"
	HoldEnded   Cause = "HoldEnded"
)

// Entry is an undone edit, or a change in what Skeg may undo. It is masked.
type Entry struct {
	// Number counts up within a log, and never changes.
	Number int       `json:"number"`
	Time   time.Time `json:"time"`
	Cause  Cause     `json:"cause"`
	// Object is the zero value if the entry is about the whole resource.
	Object object.Reference `json:"object,omitzero"`
	// Message is set if the entry is no edit.
	Message string `json:"message,omitzero"`
	// Managers are the field managers of the edit. Nobody manages a field that was removed.
	Managers []string `json:"managers,omitempty"`
	// Deleted is set if the edit was the object's deletion. It then has no Changes.
	Deleted bool     `json:"deleted,omitzero"`
	Changes []Change `json:"changes,omitempty"`
	// Omitted counts the changes that did not fit.
	Omitted int `json:"omitted,omitzero"`
	// Repeats is how often the very same edit was undone before Time, and Since is the first time.
	Repeats int       `json:"repeats,omitzero"`
	Since   time.Time `json:"since,omitzero"`
	// Unconfirmed is set if the write got no answer, so that it may not have taken effect.
	Unconfirmed bool `json:"unconfirmed,omitzero"`
}

// Change is one field of an edit.
type Change struct {
	// Path is for people, and can be pasted into an `ignore`.
	Path string `json:"path"`
	// Edited is the value that was undone, and Restored the one that Skeg wrote. Nil stands for an absent field.
	Edited   any `json:"edited,omitzero"`
	Restored any `json:"restored,omitzero"`
	// Steps are the exact path. They are left out if the edit cannot be made again, since its value is masked or too large.
	Steps []string `json:"steps,omitempty"`
	// Index is the position that a list item had.
	Index int `json:"index,omitzero"`
}

// IsEdit reports whether the entry is about something that was undone.
func (e Entry) IsEdit() bool {
	return e.Message == ""
}

// Describe puts a change into words. Each value takes about that many characters at most.
func (c Change) Describe(width int) string {
	return fmt.Sprintf("%s was %s, and was set to %s", c.Path, Quote(c.Edited, width), Quote(c.Restored, width))
}

// Quote returns the JSON of a value, cut to a width.
func Quote(value any, width int) string {
	if value == nil {
		return "absent"
	}
	text := string(encode(value))
	if utf8.RuneCountInString(text) <= width {
		return text
	}
	return fmt.Sprintf("%.*s...", width, text)
}

// encode is for this package's types, and for values that have been JSON before.
func encode(value any) []byte {
	text, _ := jsonvalue.Encode(value)
	return text
}
