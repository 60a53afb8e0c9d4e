package generated

import (
	"cmp"
	"slices"
	"strings"
	"sync"
)

// embedded is what the live text has in the place of a form.
type embedded struct {
	form form
	live string
	// line and hole say where the rendered text has the form.
	line, hole int
}

// cursor is a line of which the start has been matched.
type cursor struct {
	line int
	rest string
}

// search matches the lines of a pattern from left to right. Lines that begin alike are matched
// together, and nothing is tried twice, so a large text takes little time.
type search struct {
	anchors func() []anchor
	found   []embedded
}

// findEmbedded returns what a live text has in the holes of a pattern, in the order of the pattern.
func findEmbedded(p pattern, liveText string) []embedded {
	if len(p.holed) == 0 {
		return nil
	}
	live := splitLines(liveText)
	s := search{anchors: sync.OnceValue(func() []anchor { return findAnchors(p.lines, live) })}
	s.match(p.holed, 0, cursorsOf(p.lines), cursorsOf(live))
	slices.SortStableFunc(s.found, func(a, b embedded) int {
		return cmp.Or(cmp.Compare(a.line, b.line), cmp.Compare(a.hole, b.hole))
	})
	return s.found
}

func cursorsOf(lines []string) []cursor {
	var cursors []cursor
	for number, line := range lines {
		if len(line) > minLength {
			cursors = append(cursors, cursor{number, line})
		}
	}
	return cursors
}

// match reads the nth hole of some lines, and then their later ones.
// The cursors are all the lines of either text that look like those up to that hole.
func (s *search) match(lines []holedLine, n int, rendered, live []cursor) {
	groups := map[shape][]holedLine{}
	for _, line := range lines {
		groups[line.holes[n].shape] = append(groups[line.holes[n].shape], line)
	}
	byRest := func(a, b cursor) int { return strings.Compare(a.rest, b.rest) }
	slices.SortFunc(rendered, byRest)
	slices.SortFunc(live, byRest)
	for shape, group := range groups {
		renderedAt := shape.reach(rendered)
		liveAt := shape.reach(live)
		pairs := pair(shape.fitting(renderedAt), shape.fitting(liveAt), shape.width, s.anchors)
		var longer []holedLine
		for _, line := range group {
			if text, paired := pairs[line.number]; paired {
				s.read(line, n, text)
			}
			if len(line.holes) > n+1 {
				longer = append(longer, line)
			}
		}
		if len(longer) > 0 && len(liveAt) > 0 {
			s.match(longer, n+1, shape.pass(renderedAt), shape.pass(liveAt))
		}
	}
}

// read divides the start of a live text among the parts of the nth hole of a line.
func (s *search) read(line holedLine, n int, text string) {
	for _, part := range line.holes[n].parts {
		s.found = append(s.found, embedded{form: part.form, live: text[:part.width], line: line.number, hole: n})
		text = text[part.width:]
	}
}

// reach moves cursors up to the hole, and drops those with another text before it.
// It takes them sorted by their text, and returns them sorted by line.
func (s shape) reach(cursors []cursor) []cursor {
	first, _ := slices.BinarySearchFunc(cursors, s.before, func(c cursor, before string) int { return strings.Compare(c.rest, before) })
	var reached []cursor
	for _, c := range cursors[first:] {
		rest, found := strings.CutPrefix(c.rest, s.before)
		if !found {
			break
		}
		reached = append(reached, cursor{c.line, rest})
	}
	slices.SortFunc(reached, func(a, b cursor) int { return cmp.Compare(a.line, b.line) })
	return reached
}

// fits reports whether a cursor is at a value of the hole's width.
func (s shape) fits(c cursor) bool {
	return len(c.rest) > s.width && c.rest[s.width] == s.next
}

func (s shape) fitting(cursors []cursor) []cursor {
	return slices.DeleteFunc(slices.Clone(cursors), func(c cursor) bool { return !s.fits(c) })
}

// pass moves cursors over the hole. A value of another width is passed too, so that the later ones are not lost with it.
func (s shape) pass(cursors []cursor) []cursor {
	var passed []cursor
	for _, c := range cursors {
		width := s.width
		if !s.fits(c) {
			width = strings.IndexByte(c.rest, s.next)
		}
		if width > 0 {
			passed = append(passed, cursor{c.line, c.rest[width:]})
		}
	}
	return passed
}
