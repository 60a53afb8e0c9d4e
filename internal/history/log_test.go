package history

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/test/property"
)

var start = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

// editAt returns an edit of one field, some seconds after the start.
func editAt(second int, manager string, value any) Entry {
	return Entry{
		Time:     start.Add(time.Duration(second) * time.Second),
		Cause:    Repair,
		Object:   object.Reference{APIVersion: "v1", Kind: "ConfigMap", Name: "settings"},
		Managers: []string{manager},
		Changes:  []Change{{Path: "/data/a", Edited: value, Restored: "chart", Steps: []string{"f:data", "f:a"}}},
	}
}

func logOf(entries ...Entry) *Log {
	log := &Log{}
	for _, entry := range entries {
		log.Add(entry.Time, entry)
	}
	return log
}

func unconfirmed(e Entry) Entry {
	e.Unconfirmed = true
	return e
}

func TestAdd(t *testing.T) {
	pause := Entry{Time: start, Cause: Paused, Message: "paused"}
	later := pause
	later.Time = start.Add(time.Hour)
	for name, c := range map[string]struct {
		entries []Entry
		// want has each entry's number, repeats and whether it is unconfirmed.
		want string
	}{
		"other values":                {[]Entry{editAt(0, "a", "x"), editAt(1, "a", "y")}, "1 0 false, 2 0 false"},
		"other managers":              {[]Entry{editAt(0, "a", "x"), editAt(1, "b", "x")}, "1 0 false, 2 0 false"},
		"the same edit again":         {[]Entry{editAt(0, "a", "x"), editAt(1, "b", "y"), editAt(2, "a", "x")}, "2 0 false, 1 1 false"},
		"one entry twice":             {[]Entry{editAt(0, "a", "x"), editAt(0, "a", "x"), pause, pause}, "1 0 false, 2 0 false"},
		"two pauses":                  {[]Entry{pause, later}, "1 0 false, 2 0 false"},
		"no answer, and then one":     {[]Entry{unconfirmed(editAt(0, "a", "x")), editAt(1, "a", "x")}, "1 0 false"},
		"never an answer":             {[]Entry{unconfirmed(editAt(0, "a", "x")), unconfirmed(editAt(1, "a", "x"))}, "1 0 true"},
		"an entry of thirty days ago": {[]Entry{editAt(0, "a", "x"), editAt(1, "a", "y"), editAt(30*24*3600, "a", "z")}, "2 0 false, 3 0 false"},
	} {
		var got []string
		for _, e := range logOf(c.entries...).Entries {
			got = append(got, fmt.Sprint(e.Number, e.Repeats, e.Unconfirmed))
		}
		if strings.Join(got, ", ") != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestAFightPushesOutOnlyItsOwnEntries(t *testing.T) {
	for name, padding := range map[string]string{"many edits": "", "large edits": strings.Repeat("x", 30<<10)} {
		log := logOf(editAt(0, "person", "first"), editAt(1, "person", "second"))
		const rounds = 2 * MaxEntries
		for i := range rounds {
			log.Add(start, editAt(2+i, "fighter", fmt.Sprint(padding, i)))
		}
		first, second, last := log.Entries[0], log.Entries[1], log.Entries[len(log.Entries)-1]
		if first.Number != 1 || second.Number != 2 || last.Number != 2+rounds {
			t.Errorf("%s: the log has the entries %d, %d and, last, %d", name, first.Number, second.Number, last.Number)
		}
	}
}

func TestWithNoFightTheOldestGoes(t *testing.T) {
	log := &Log{}
	for i := range MaxEntries + 5 {
		log.Add(start, editAt(i, fmt.Sprint("person", i%20), int64(i)))
	}
	if len(log.Entries) != MaxEntries || log.Entries[0].Number != 6 {
		t.Errorf("there are %d entries, from number %d", len(log.Entries), log.Entries[0].Number)
	}
}

func TestALargeEditKeepsItsOwnValueIfItCan(t *testing.T) {
	for size, isKept := range map[int]bool{100 << 10: true, 900 << 10: false} {
		entry := editAt(0, "a", strings.Repeat("e", size))
		entry.Changes[0].Restored = strings.Repeat("r", size)
		change := logOf(entry).Entries[0].Changes[0]
		if (change.Edited == entry.Changes[0].Edited) != isKept || (change.Steps != nil) != isKept {
			t.Errorf("%d bytes: got %s with the steps %v", size, change.Describe(20), change.Steps)
		}
	}
}

func TestALogStaysWithinItsBoundsAndKeepsTheNewest(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		log := &Log{}
		for i, size := range rapid.SliceOfN(rapid.SampledFrom([]int{1, 1 << 10, 40 << 10, 200 << 10}), 1, 12).Draw(t, "sizes") {
			entry := editAt(i, rapid.SampledFrom([]string{"a", "b", "c"}).Draw(t, "manager"), strings.Repeat("x", size))
			log.Add(entry.Time, entry)
			if total := len(encode(log.Entries)); total > MaxBytes+MaxEntries || !log.Entries[len(log.Entries)-1].Time.Equal(entry.Time) {
				t.Fatalf("after entry %d the log has %d bytes, and %d entries", i, total, len(log.Entries))
			}
		}
	})
}
