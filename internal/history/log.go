package history

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/skeg-operator/skeg/internal/jsonvalue"
	"github.com/skeg-operator/skeg/internal/object"
)

// The bounds of a log.
const (
	MaxEntries = 200
	MaxBytes   = 256 << 10
	MaxAge     = 30 * 24 * time.Hour
	// maxEntryBytes keeps one large edit from pushing out all others.
	maxEntryBytes = MaxBytes / 2
	// A writer whose edits take more than this share of a full log loses its own entries first.
	fairShare = 0.1
)

// Log is the history of one resource, which outlasts the resource.
type Log struct {
	Resource object.Reference `json:"resource"`
	// Entries are in the order of their times.
	Entries []Entry `json:"entries"`
	// Last is the highest number that has been given.
	Last int `json:"last"`
}

// Add numbers some entries and appends them, within the log's bounds. An edit that is in the log already is counted there.
// Adding an entry twice changes nothing, so a write whose answer was lost can be repeated.
func (l *Log) Add(now time.Time, entries ...Entry) {
	for _, entry := range entries {
		l.add(entry.shortened())
	}
	l.Expire(now)
	l.evict()
}

func (l *Log) add(entry Entry) {
	at := slices.IndexFunc(l.Entries, entry.isSameAs)
	if at < 0 {
		l.Last++
		entry.Number = l.Last
		l.Entries = append(l.Entries, entry)
		return
	}
	known := l.Entries[at]
	if !entry.Time.After(known.Time) {
		return
	}
	entry.Number = known.Number
	entry.Repeats += known.Repeats
	if !known.Unconfirmed && !entry.Unconfirmed {
		entry.Repeats++
	}
	entry.Unconfirmed = known.Unconfirmed && entry.Unconfirmed
	entry.Since = cmp.Or(known.Since, known.Time)
	l.Entries = append(slices.Delete(l.Entries, at, at+1), entry)
}

func (e Entry) isSameAs(other Entry) bool {
	if e.Cause != other.Cause || e.Object != other.Object || e.Message != other.Message {
		return false
	}
	if !e.IsEdit() {
		return e.Time.Equal(other.Time)
	}
	return slices.Equal(e.Managers, other.Managers) && slices.EqualFunc(e.Changes, other.Changes, func(a, b Change) bool {
		return a.Path == b.Path && jsonvalue.Equal(a.Edited, b.Edited) && jsonvalue.Equal(a.Restored, b.Restored)
	})
}

// Expire drops the entries that are older than [MaxAge].
func (l *Log) Expire(now time.Time) {
	l.Entries = slices.DeleteFunc(l.Entries, func(e Entry) bool { return now.Sub(e.Time) >= MaxAge })
}

// evict drops entries until the log is within its bounds.
func (l *Log) evict() {
	sizes := make([]int, len(l.Entries))
	total := 0
	for i, entry := range l.Entries {
		sizes[i] = len(encode(entry))
		total += sizes[i]
	}
	for len(l.Entries) > MaxEntries || total > MaxBytes {
		share := func(int) float64 { return 1.0 / MaxEntries }
		if total > MaxBytes {
			share = func(i int) float64 { return float64(sizes[i]) / MaxBytes }
		}
		at := l.victim(share)
		total -= sizes[at]
		l.Entries = slices.Delete(l.Entries, at, at+1)
		sizes = slices.Delete(sizes, at, at+1)
	}
}

// victim returns the index of the oldest entry of the writer who takes most of the log, if that is more than is fair, and else of the oldest of all.
// So a fight pushes out its own entries. A writer's newest entry does not count.
func (l *Log) victim(share func(index int) float64) int {
	shares := map[string]float64{}
	oldest, most := 0, fairShare
	for i, entry := range slices.Backward(l.Entries) {
		writer := fmt.Sprint(entry.IsEdit(), entry.Managers)
		if _, hasNewer := shares[writer]; !hasNewer {
			shares[writer] = 0
			continue
		}
		shares[writer] += share(i)
		if shares[writer] > most {
			oldest, most = i, shares[writer]
		}
	}
	return oldest
}

// clippedWidth is what is kept of a value that is too large.
const clippedWidth = 200

// shortened returns an entry within [maxEntryBytes]. It gives up the restored values first, since the chart has those too.
func (e Entry) shortened() Entry {
	fits := func() bool { return len(encode(e)) <= maxEntryBytes }
	if fits() {
		return e
	}
	e.Changes = slices.Clone(e.Changes)
	for i, change := range e.Changes {
		e.Changes[i].Restored, _ = clip(change.Restored)
	}
	if fits() {
		return e
	}
	for i, change := range e.Changes {
		if clipped, isClipped := clip(change.Edited); isClipped {
			e.Changes[i].Edited = clipped
			e.Changes[i].Steps = nil
		}
	}
	for !fits() && len(e.Changes) > 0 {
		half := len(e.Changes) / 2
		e.Omitted += len(e.Changes) - half
		e.Changes = e.Changes[:half]
	}
	return e
}

func clip(value any) (_ any, isClipped bool) {
	if len(encode(value)) <= 2*clippedWidth {
		return value, false
	}
	text, isText := value.(string)
	if !isText {
		text = string(encode(value))
	}
	return fmt.Sprintf("%.*s...", clippedWidth, text), true
}
