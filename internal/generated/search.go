package generated

import (
	"regexp"
	"strings"
)

// spot is a place in a text that may have the values of a group of holes.
type spot struct {
	// before and after are all of the text on either side.
	before, after string
	// matches is nil if no values can be read there.
	matches []match
}

// clues tell apart the spots that have the same label. Each returns some of the text around a spot.
//
// No clue looks beyond the spot's own entry in a list. What it saw there could be the name of another user.
var clues = []func(spot) string{
	// The label is enough if the text has it only once.
	func(spot) string { return "" },
	// postgres://app:VALUE@db
	spot.lineBefore,
	// VALUE bob
	// {"password":"VALUE","user":"bob"}
	func(s spot) string { return s.lineBefore() + "\n" + s.lineAfter() },
	// - name: bob
	//   password: VALUE
	spot.heading,
	// - password: VALUE
	//   user: bob
	spot.entry,
}

// search finds a group of holes in a live text that has changed in other ways too.
//
// It compares the spots where either text has the group's label, by one clue after another.
// A clue settles it if it fits one spot in each text. In doubt, nothing is found, since a guess
// could give one user the password of another.
func search(holes []hole, rendered, live string) []match {
	label := labelOf(holes[0])
	own := spotAt(holes, rendered, holes[0].offset)
	renderedSpots := spotsOf(label, holes, rendered)
	liveSpots := spotsOf(label, holes, live)
	for _, clue := range clues {
		inRendered := alike(own, renderedSpots, clue)
		inLive := alike(own, liveSpots, clue)
		if len(inRendered) == 1 && len(inLive) == 1 {
			return inLive[0].matches
		}
	}
	return nil
}

// alike returns the spots that a clue cannot tell from one.
func alike(own spot, spots []spot, clue func(spot) string) []spot {
	want := clue(own)
	var found []spot
	for _, s := range spots {
		if clue(s) == want {
			found = append(found, s)
		}
	}
	return found
}

// lastWord includes the character before the word, so that "bob:" is not found in "jimbob:".
var lastWord = regexp.MustCompile(`[^\w.@-]?[\w.@-]*\w\W*$`)

// labelOf returns the end of the text before a hole, from the last word of its line on: ` password = "`, say.
// If the line has no word there, it returns all of the line.
func labelOf(h hole) string {
	line := h.before[max(strings.LastIndexByte(h.before, '\n'), 0):]
	if label := lastWord.FindString(line); label != "" {
		return label
	}
	return line
}

// spotsOf returns a spot for each time that a text has a label.
func spotsOf(label string, holes []hole, text string) []spot {
	var spots []spot
	for start := 0; ; start++ {
		next := strings.Index(text[start:], label)
		// The newline that ends the text starts no line.
		if next < 0 || start+next == len(text)-1 {
			return spots
		}
		start += next
		spots = append(spots, spotAt(holes, text, start+len(label)))
	}
}

func spotAt(holes []hole, text string, offset int) spot {
	matches, rest := read(holes, text[offset:])
	return spot{before: text[:offset], after: rest, matches: matches}
}

// lineBefore and lineAfter stop at a brace too, since toJson writes all entries in one line.
func (s spot) lineBefore() string {
	return s.before[strings.LastIndexAny(s.before, "\n{")+1:]
}

func (s spot) lineAfter() string {
	return s.after[:max(strings.IndexAny(s.after, "\n}"), 0)]
}

// maxEntry is the number of lines that a clue reads in either direction.
const maxEntry = 50

// heading returns the line above the spot that starts its entry, or "" if there is none.
func (s spot) heading() string {
	heading, _, isAbove := strings.Cut(s.entryBefore(), "\n")
	if !isAbove {
		return ""
	}
	return heading
}

// entry returns all lines of the spot's entry, or "" if it is in none.
func (s spot) entry() string {
	before := s.entryBefore()
	if before == "" {
		return ""
	}
	_, own := cutLastLine(before)
	end := len(firstLine(s.after))
	for range maxEntry {
		line := firstLine(s.after[end:])
		if startsEntry(line, own) {
			break
		}
		end += len(line)
	}
	return before + "\n" + s.after[:end]
}

// entryBefore returns the text from the start of the spot's entry up to the spot, or "" if it is in none.
func (s spot) entryBefore() string {
	rest, own := cutLastLine(s.before)
	line := own
	for range maxEntry {
		if startsEntry(line, own) {
			return s.before[len(rest)+1:]
		}
		rest, line = cutLastLine(rest)
	}
	return ""
}

// startsEntry reports whether a line is indented less than a spot's own, or starts a section of an INI file.
// In YAML, the first line of an item is indented less than its own key.
func startsEntry(line, own string) bool {
	text := strings.TrimSpace(line)
	if strings.HasPrefix(text, "[") && strings.HasSuffix(text, "]") {
		return true
	}
	indent := len(line) - len(strings.TrimLeft(line, " \t"))
	ownIndent := len(own) - len(strings.TrimLeft(own, " \t-"))
	return text != "" && indent < ownIndent
}

func cutLastLine(text string) (rest, line string) {
	newline := strings.LastIndexByte(text, '\n')
	return text[:max(newline, 0)], text[newline+1:]
}
