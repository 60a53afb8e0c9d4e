package status

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/skeg-operator/skeg/internal/config"
	"github.com/skeg-operator/skeg/internal/history"
)

// Transitions returns the history's entries for the pauses, holds and changes of mode between two statuses.
// Since they come from what is stored, a restart neither repeats nor misses one.
func Transitions(before, after Status) []history.Entry {
	var entries []history.Entry
	switch was, is := before.condition(paused), after.condition(paused); {
	case was.Message == is.Message:
	case is.Message != "":
		entries = append(entries, history.Entry{Cause: history.Paused, Message: is.Message})
	default:
		entries = append(entries, history.Entry{Cause: history.Resumed, Message: "Upgrades and repairs are no longer paused."})
	}
	// A first status says nothing of the mode or the holds. Neither does one that the CRD's schema prunes.
	if before.Operator == nil {
		return entries
	}
	if before.DriftMode != after.DriftMode {
		correct := config.Correct.String()
		message := fmt.Sprintf("The drift mode has changed from %s to %s.", cmp.Or(before.DriftMode, correct), cmp.Or(after.DriftMode, correct))
		entries = append(entries, history.Entry{Cause: history.ModeChanged, Message: message})
	}
	return append(entries, holdTransitions(before.Held, after.Held)...)
}

func holdTransitions(before, after []Held) []history.Entry {
	var entries []history.Entry
	for _, held := range after {
		isSame := func(other Held) bool { return other.Key() == held.Key() && other.Until.Equal(held.Until) }
		if slices.ContainsFunc(before, isSame) {
			continue
		}
		message := fmt.Sprintf("%s is held until %s", held.Reference, timestamp(held.Until))
		if held.Reason != "" {
			message += ": " + held.Reason
		}
		entries = append(entries, history.Entry{Cause: history.Held, Object: held.Reference, Message: message})
	}
	for _, held := range before {
		if !slices.ContainsFunc(after, func(other Held) bool { return other.Key() == held.Key() }) {
			entries = append(entries, history.Entry{Cause: history.HoldEnded, Object: held.Reference, Message: fmt.Sprintf("The hold on %s has ended.", held.Reference)})
		}
	}
	return entries
}
