package generated

import (
	"cmp"
	"slices"
)

// anchor is a text that two lists each have exactly once, by its position in either.
type anchor struct {
	rendered, live int
}

// findAnchors returns the anchors in the rendered order.
func findAnchors(rendered, live []string) []anchor {
	inRendered := positions(rendered)
	inLive := positions(live)
	var anchors []anchor
	for i, text := range rendered {
		if at, found := inLive[text]; found && at != repeated && inRendered[text] != repeated {
			anchors = append(anchors, anchor{rendered: i, live: at})
		}
	}
	return anchors
}

// repeated is the position of a text that a list has more than once.
const repeated = -1

func positions(texts []string) map[string]int {
	at := map[string]int{}
	for i, text := range texts {
		if _, seen := at[text]; seen {
			at[text] = repeated
		} else {
			at[text] = i
		}
	}
	return at
}

// pair decides which live line stands for which rendered one, among lines that look alike up to a hole.
// It returns the live text from the hole on, by the number of the rendered line. A line in doubt is left out.
func pair(rendered, live []cursor, width int, lineAnchors func() []anchor) map[int]string {
	pairs := map[int]string{}
	byPosition := len(rendered) == len(live)
	// The rest of a line tells it from the others, wherever it has gone.
	for _, a := range findAnchors(tails(rendered, width), tails(live, width)) {
		pairs[rendered[a.rendered].line] = live[a.live].rest
		byPosition = byPosition && a.rendered == a.live
	}
	if !byPosition || len(rendered) > 1 && haveMoved(rendered, live, lineAnchors()) {
		return pairs
	}
	for i, c := range rendered {
		pairs[c.line] = live[i].rest
	}
	return pairs
}

func tails(cursors []cursor, width int) []string {
	texts := make([]string, len(cursors))
	for i, c := range cursors {
		texts[i] = c.rest[width:]
	}
	return texts
}

// haveMoved reports whether an anchor next to one of the lines has another place among them in the live text.
// Such an anchor may be a user's name, and going by position would then give that user another's password.
func haveMoved(rendered, live []cursor, anchors []anchor) bool {
	for _, c := range rendered {
		below, _ := slices.BinarySearchFunc(anchors, c.line, func(a anchor, line int) int { return cmp.Compare(a.rendered, line) })
		for _, a := range anchors[max(below-1, 0):min(below+1, len(anchors))] {
			if countAbove(rendered, a.rendered) != countAbove(live, a.live) {
				return true
			}
		}
	}
	return false
}

func countAbove(cursors []cursor, line int) int {
	count, _ := slices.BinarySearchFunc(cursors, line, func(c cursor, line int) int { return cmp.Compare(c.line, line) })
	return count
}
