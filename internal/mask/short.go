package mask

import (
	"encoding/base64"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A short value is too likely to be an ordinary word to be masked in every message. Notes are where charts print passwords, so there it is.

// shortAmong returns the short ones of some values, without the space around them, longest first.
func shortAmong(values []string) []string {
	var short []string
	for _, value := range values {
		if value = strings.TrimSpace(value); value != "" && len(value) < minLength {
			short = append(short, value)
		}
	}
	slices.SortStableFunc(short, func(a, b string) int { return len(b) - len(a) })
	return short
}

// Notes masks a chart's notes: values of any length, and the password in any URL.
func (s *Set) Notes(text string) string {
	_, short, names := s.current()
	text = s.Text(text)
	for _, value := range short {
		// A value of a letter or two is part of most words.
		text = hide(text, value, len(value) < minWordLength, names)
		text = hide(text, base64.StdEncoding.EncodeToString([]byte(value)), true, names)
	}
	return urlPassword.ReplaceAllStringFunc(text, func(match string) string {
		parts := urlPassword.FindStringSubmatch(match)
		if strings.ContainsAny(parts[2][:1], "$<") {
			// That is how notes say where the reader is to put a password.
			return match
		}
		return parts[1] + Placeholder + "@"
	})
}

// field masks the text of an object's field.
func (s *Set) field(text string) string {
	_, short, names := s.current()
	text = s.Text(text)
	for _, value := range short {
		if len(value) >= minWordLength {
			text = hide(text, value, true, names)
		}
	}
	return text
}

// hide masks a value wherever it is not part of a name and, if asWord is set, of a longer word.
func hide(text, value string, asWord bool, names []string) string {
	var masked strings.Builder
	end := 0
	for at := range occurrences(text, value) {
		if at < end || asWord && !isWord(text, at, at+len(value)) || insideName(text, at, len(value), names) || strings.Contains(Placeholder, value) {
			continue
		}
		masked.WriteString(text[end:at] + Placeholder)
		end = at + len(value)
	}
	return masked.String() + text[end:]
}

func isWord(text string, start, end int) bool {
	isPart := func(c rune) bool { return unicode.IsLetter(c) || unicode.IsDigit(c) }
	before, _ := utf8.DecodeLastRuneInString(text[:start])
	after, _ := utf8.DecodeRuneInString(text[end:])
	return !isPart(before) && !isPart(after)
}
