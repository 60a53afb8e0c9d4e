package generated

import (
	"slices"
	"strings"
)

// maxEmbedded bounds the work for one key of a Secret. Further values in it count as plain text.
const maxEmbedded = 2 * maxDraws

// pattern is a rendered text, with holes where the noted values are.
type pattern struct {
	// lines each end in a newline.
	lines []string
	// holed are the lines that have holes.
	holed []holedLine
}

type holedLine struct {
	number int
	holes  []hole
}

// hole is one noted value in a line, or several side by side.
type hole struct {
	shape
	parts []part
}

// shape is what a hole is known by in the live text.
type shape struct {
	// before is the text since the last hole, or since the start of the line.
	before string
	width  int
	next   byte
}

type part struct {
	form  form
	width int
}

// splitLines ends the last line too, so that a value always has a next character.
func splitLines(text string) []string {
	return slices.Collect(strings.Lines(strings.TrimSuffix(text, "\n") + "\n"))
}

// parse finds the holes in a text. It writes in the values in use that are already known,
// since those may have another length than their draws.
func parse(noted index, text string, inUse map[string]string) pattern {
	p := pattern{lines: splitLines(text)}
	room := maxEmbedded
	for number, line := range p.lines {
		var holes []hole
		var filled strings.Builder
		end := 0
		for at, f := range noted.scan(strings.TrimSuffix(line, "\n")) {
			if room == 0 {
				break
			}
			room--
			before := line[end:at]
			if before != "" || len(holes) == 0 {
				holes = append(holes, hole{shape: shape{before: before}})
			}
			written := f.encoding.write(inUse[f.value])
			if written == "" || len(written) > maxValueBytes || strings.Contains(written, "\n") {
				written = f.text
			}
			filled.WriteString(before + written)
			end = at + len(f.text)
			last := &holes[len(holes)-1]
			last.parts = append(last.parts, part{f, len(written)})
			last.width += len(written)
			last.next = line[end]
		}
		if len(holes) > 0 {
			p.lines[number] = filled.String() + line[end:]
			p.holed = append(p.holed, holedLine{number, holes})
		}
	}
	return p
}
