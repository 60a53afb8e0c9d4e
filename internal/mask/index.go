package mask

import (
	"slices"
	"strings"
)

// index finds pieces in a text, in time that grows with the text and hardly with their number.
type index struct {
	// pieces are sorted, and none is shorter than minLength.
	pieces []string
	// first tells which bytes a piece starts with, which rules out most places at once.
	first [256]bool
}

func newIndex(pieces []string) *index {
	slices.Sort(pieces)
	x := &index{pieces: slices.Compact(pieces)}
	for _, piece := range x.pieces {
		x.first[piece[0]] = true
	}
	return x
}

// longestAt returns the length of the longest piece that text starts with, or 0.
func (x *index) longestAt(text string) int {
	if len(text) < minLength || !x.first[text[0]] {
		return 0
	}
	for text = text[:min(len(text), pieceLength)]; len(text) >= minLength; {
		at, found := slices.BinarySearch(x.pieces, text)
		if found {
			return len(text)
		}
		if at == 0 {
			return 0
		}
		// Any piece that text starts with is also the start of the one that sorts just before it.
		before := x.pieces[at-1]
		if strings.HasPrefix(text, before) {
			return len(before)
		}
		shared := 0
		for text[shared] == before[shared] {
			shared++
		}
		text = text[:shared]
	}
	return 0
}
