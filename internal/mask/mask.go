// Package mask keeps the values of Secrets out of logs, events and status. It only
// ever returns copies, so a mask cannot reach the cluster.
package mask

import (
	"cmp"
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

const (
	// minLength is the length from which a value is masked wherever it turns up.
	// A shorter one is too likely to be an ordinary word.
	minLength = 6
	// minLineLength is the same for one line of a longer value, which shows up
	// indented or wrapped.
	minLineLength = 20
)

// Set is the secret values of one release. Its zero value is empty, and it is safe
// for concurrent use.
type Set struct {
	mu sync.Mutex
	// origins holds the current and the previous forms from each origin. An error
	// may well quote the value that has just been replaced.
	origins map[string][2][]string
	names   []string
	sorted  []string
	version int
}

// Put replaces the values that come from one origin.
func (s *Set) Put(origin string, values []string) {
	var current []string
	for _, value := range values {
		current = appendForms(current, value)
	}
	slices.Sort(current)
	current = slices.Compact(current)
	s.mu.Lock()
	defer s.mu.Unlock()
	if slices.Equal(current, s.origins[origin][0]) {
		return
	}
	if s.origins == nil {
		s.origins = map[string][2][]string{}
	}
	s.origins[origin] = [2][]string{current, s.origins[origin][0]}
	var all []string
	for forms := range maps.Values(s.origins) {
		all = append(append(all, forms[0]...), forms[1]...)
	}
	slices.SortFunc(all, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	if all = slices.Compact(all); !slices.Equal(all, s.sorted) {
		s.sorted = all
		s.version++
	}
}

func appendForms(forms []string, value string) []string {
	if len(value) < minLength {
		return forms
	}
	quoted := strconv.Quote(value)
	forms = append(forms, value, base64.StdEncoding.EncodeToString([]byte(value)), quoted[1:len(quoted)-1])
	if trimmed := strings.TrimSpace(value); len(trimmed) >= minLength {
		forms = append(forms, trimmed)
	}
	for line := range strings.Lines(value) {
		if line = strings.TrimSpace(line); len(line) >= minLineLength {
			forms = append(forms, line)
		}
	}
	return forms
}

// Spare sets the object names that stay readable in [Set.Text], even where a
// secret value is part of one, as a database's user name often is.
func (s *Set) Spare(names []string) {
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

// Text masks a message.
func (s *Set) Text(text string) string {
	s.mu.Lock()
	values, names := s.sorted, s.names
	s.mu.Unlock()
	var hidden []bool
	for _, value := range values {
		for at := range occurrences(text, value) {
			if insideName(text, at, len(value), names) {
				continue
			}
			if hidden == nil {
				hidden = make([]bool, len(text))
			}
			for i := range len(value) {
				hidden[at+i] = true
			}
		}
	}
	if hidden == nil {
		return text
	}
	var masked strings.Builder
	for i := range len(text) {
		if !hidden[i] {
			masked.WriteByte(text[i])
		} else if i == 0 || !hidden[i-1] {
			masked.WriteString(Placeholder)
		}
	}
	return masked.String()
}

// occurrences yields every offset of part in text, overlapping ones too.
func occurrences(text, part string) func(func(int) bool) {
	return func(yield func(int) bool) {
		for from := 0; ; from++ {
			found := strings.Index(text[from:], part)
			if from += found; found < 0 || !yield(from) {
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
					// Too short to mask on its own, but not beside its key, as when an error quotes a patch.
					values = append(values, fmt.Sprintf("%q:%q", key, value))
					continue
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
