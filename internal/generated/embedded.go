package generated

import (
	"regexp"
	"strings"
)

// maxSearchedBytes bounds the work for a key whose text has changed, since each search reads all of it.
// The values that there is no time for are drawn anew.
const maxSearchedBytes = 32 << 20

// match is a noted value, and what a live text has in its place.
type match struct {
	value, inUse string
}

// hole is a noted value in a rendered text.
type hole struct {
	value  string
	offset int
	// before and after are the fixed text up to the neighbouring holes, or to the ends of the text.
	before, after string
}

// findEmbedded returns what a live text has in the place of the noted values of a rendered one.
func findEmbedded(noted index, rendered, live string) []match {
	// With a newline at either end, the first and the last line need no rules of their own.
	rendered = "\n" + strings.TrimSuffix(rendered, "\n") + "\n"
	live = "\n" + strings.TrimSuffix(live, "\n") + "\n"
	holes := findHoles(noted, rendered)
	if len(holes) == 0 {
		return nil
	}

	// Most often, the texts differ in nothing but the values.
	if rest, found := strings.CutPrefix(live, holes[0].before); found {
		if matches, rest := read(holes, rest); matches != nil && rest == holes[len(holes)-1].after {
			return matches
		}
	}

	var matches []match
	groups := group(holes)
	searches := min(len(groups), maxSearchedBytes/(len(rendered)+len(live)))
	for _, holes := range groups[:searches] {
		matches = append(matches, search(holes, rendered, live)...)
	}
	return matches
}

func findHoles(noted index, text string) []hole {
	var holes []hole
	end := 0
	for offset, value := range noted.scan(text) {
		if len(holes) > 0 {
			holes[len(holes)-1].after = text[end:offset]
		}
		holes = append(holes, hole{value: value, offset: offset, before: text[end:offset], after: text[offset+len(value):]})
		end = offset + len(value)
	}
	return holes
}

var word = regexp.MustCompile(`\w`)

// group joins holes that have only punctuation between them, such as those of a list of keys.
// Nothing but their order tells them apart, so they are found together or not at all.
func group(holes []hole) [][]hole {
	var groups [][]hole
	start := 0
	for i, h := range holes {
		if i == len(holes)-1 || word.MatchString(h.after) {
			groups = append(groups, holes[start:i+1])
			start = i + 1
		}
	}
	return groups
}

// read matches consecutive holes to the start of a text, and returns what follows the last.
// If they do not all fit, it returns no matches and the whole text.
func read(holes []hole, text string) ([]match, string) {
	var matches []match
	rest := text
	for i, h := range holes {
		if i > 0 {
			var found bool
			if rest, found = strings.CutPrefix(rest, h.before); !found {
				return nil, text
			}
		}
		inUse := h.readValue(rest)
		if inUse == "" {
			return nil, text
		}
		matches = append(matches, match{h.value, inUse})
		rest = rest[len(inUse):]
	}
	return matches, rest
}

// readValue returns the value at the start of a text, or "" if it is not clear where that ends.
func (h hole) readValue(text string) string {
	line, _, _ := strings.Cut(text, "\n")
	size := len(h.value)
	// The value has the same length, and its line goes on in the same way. Then it may hold any character.
	if size <= len(line) && strings.HasPrefix(text[size:], firstLine(h.after)) {
		return text[:size]
	}
	if h.after == "" {
		return ""
	}
	// Otherwise it must be plain, and have the same character after it.
	value := plainPrefix(line)
	if len(value) > size && strings.HasPrefix(value[size:], h.after[:1]) {
		return value[:size]
	}
	if strings.HasPrefix(text[len(value):], h.after[:1]) {
		return value
	}
	return ""
}

// firstLine includes the newline.
func firstLine(text string) string {
	for line := range strings.Lines(text) {
		return line
	}
	return ""
}
