// Package mask keeps the values of Secrets out of logs, events and status. It only
// ever returns copies, so a mask cannot reach the cluster.
package mask

import (
	"encoding/base64"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// Placeholder stands where a secret value was.
const Placeholder = "***"

// Set is the secret values of one release. Its zero value is empty, and it is safe
// for concurrent use.
type Set struct {
	mu sync.Mutex
	// origins holds the current and the previous values from each origin. An error
	// may well quote the value that has just been replaced.
	origins map[string][2][]string
	// pieces holds those of each value that any origin has.
	pieces map[string][]string
	// index is nil until it is next needed.
	index *index
	// short are the values that are too short for the index. They are worked out with it.
	short   []string
	names   []string
	version int
}

// Put replaces the values that come from one origin.
func (s *Set) Put(origin string, values []string) {
	current := slices.Compact(slices.Sorted(slices.Values(withPasswords(values))))
	s.mu.Lock()
	defer s.mu.Unlock()
	if slices.Equal(current, s.origins[origin][0]) {
		return
	}
	if s.origins == nil {
		s.origins = map[string][2][]string{}
	}
	s.origins[origin] = [2][]string{current, s.origins[origin][0]}
	pieces, added := map[string][]string{}, false
	for generations := range maps.Values(s.origins) {
		for _, value := range slices.Concat(generations[0], generations[1]) {
			known, ok := s.pieces[value]
			if !ok && pieces[value] == nil {
				known, added = piecesOf(value), true
			}
			if pieces[value] == nil {
				pieces[value] = known
			}
		}
	}
	if added || len(pieces) != len(s.pieces) {
		s.pieces, s.index = pieces, nil
		s.version++
	}
}

// Exempt sets the names of objects and keys that stay readable in [Set.Text], even where a
// secret value is part of one, as a database's user name often is.
func (s *Set) Exempt(names []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.names = names
}

// Version changes whenever the set's values do.
func (s *Set) Version() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.version
}

func (s *Set) current() (_ *index, short, names []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.index == nil {
		s.index = newIndex(slices.Concat(slices.Collect(maps.Values(s.pieces))...))
		s.short = shortAmong(slices.Sorted(maps.Keys(s.pieces)))
	}
	return s.index, s.short, s.names
}

// FoundIn returns the parts of a text that are masked. They are only what the text itself shows: a value of which it has one line may be another tenant's key.
func (s *Set) FoundIn(text string) []string {
	index, short, _ := s.current()
	found := slices.DeleteFunc(slices.Clone(short), func(value string) bool { return !strings.Contains(text, value) })
	for at := 0; at < len(text) && len(index.pieces) > 0; at++ {
		if length := index.longestAt(text[at:]); length > 0 {
			found = append(found, text[at:at+length])
		}
	}
	slices.Sort(found)
	return slices.Compact(found)
}

// Text masks a message.
func (s *Set) Text(text string) string {
	index, _, names := s.current()
	var masked strings.Builder
	// The text before end has been dealt with.
	end := 0
	for at := 0; at < len(text) && len(index.pieces) > 0; at++ {
		length := index.longestAt(text[at:])
		if length == 0 || at+length <= end || insideName(text, at, length, names) {
			continue
		}
		if at > end || end == 0 {
			masked.WriteString(text[end:at] + Placeholder)
		}
		end = at + length
	}
	if end == 0 {
		return text
	}
	return masked.String() + text[end:]
}

// occurrences yields every offset of part in text, overlapping ones too.
func occurrences(text, part string) func(func(int) bool) {
	return func(yield func(int) bool) {
		for from := 0; ; from++ {
			found := strings.Index(text[from:], part)
			from += found
			if found < 0 || !yield(from) {
				return
			}
		}
	}
}

func insideName(text string, at, length int, names []string) bool {
	for _, name := range names {
		for offset := range occurrences(name, text[at:at+length]) {
			if offset <= at && strings.HasPrefix(text[at-offset:], name) {
				return true
			}
		}
	}
	return false
}

// SecretValues returns the values in a Secret, decoded.
func SecretValues(secret map[string]any) []string {
	var values []string
	for _, field := range []string{"data", "stringData"} {
		entries, _ := secret[field].(map[string]any)
		for key, entry := range entries {
			value := fmt.Sprint(entry)
			if decoded, err := base64.StdEncoding.DecodeString(value); err == nil && field == "data" {
				if len(decoded) < minLength {
					// Too short to mask in any message, but not beside its key, as when an error quotes a patch.
					values = append(values, fmt.Sprintf("%q:%q", key, value))
				}
				value = string(decoded)
			}
			values = append(values, value)
		}
	}
	return values
}

// Strings returns all text in a JSON value, such as values read from a Secret.
func Strings(value any) []string {
	var found []string
	switch value := value.(type) {
	case map[string]any:
		for _, field := range value {
			found = append(found, Strings(field)...)
		}
	case []any:
		for _, item := range value {
			found = append(found, Strings(item)...)
		}
	case float64:
		// Templates print a large number from YAML with an exponent.
		found = append(found, fmt.Sprint(value), strconv.FormatFloat(value, 'f', -1, 64))
	case string, int64:
		found = append(found, fmt.Sprint(value))
	}
	return found
}
