package generated

import (
	"cmp"
	"encoding/base64"
	"iter"
	"regexp"
	"slices"
	"strings"
)

// index finds the noted values, both drawn and derived, in texts.
type index struct {
	origins map[string]origin
	// byStart holds the values by their first bytes. Of those that newIndex was given, the longest is first.
	byStart map[string][]string
}

// origin is the draw that a noted value comes from.
type origin struct {
	// draw is a position in [Draws.Calls].
	draw int
	// prefixed is set if the value starts with the draw before: see [Draws.prefix].
	prefixed bool
}

func newIndex(d Draws) index {
	x := index{origins: map[string]origin{}, byStart: map[string][]string{}}
	for i, draw := range d.Calls {
		x.add(draw.Value, origin{draw: i})
		x.add(d.prefix(i)+draw.Value, origin{draw: i, prefixed: true})
		for _, conversion := range draw.Conversions {
			x.add(conversion.To, origin{draw: i})
		}
	}
	for _, values := range x.byStart {
		slices.SortFunc(values, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	}
	return x
}

func (x index) add(value string, from origin) {
	if len(value) < minLength || x.has(value) {
		return
	}
	x.origins[value] = from
	start := value[:minLength]
	x.byStart[start] = append(x.byStart[start], value)
}

func (x index) has(value string) bool {
	_, found := x.origins[value]
	return found
}

// scan yields the values in a text with their offsets. They do not overlap, so a value hides its own `trunc`.
func (x index) scan(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		for at := 0; at+minLength <= len(text); {
			value := x.startOf(text[at:])
			if value != "" && !yield(at, value) {
				return
			}
			at += max(len(value), 1)
		}
	}
}

// startOf returns the value that a text starts with, or "".
func (x index) startOf(text string) string {
	for _, value := range x.byStart[text[:minLength]] {
		if strings.HasPrefix(text, value) {
			return value
		}
	}
	return ""
}

// isDecoded reports whether a text is the base64 decoding of a value.
// That is what a Secret holds if a chart puts randBytes straight into its data.
func (x index) isDecoded(text string) bool {
	return len(text) <= maxValueBytes && x.has(toBase64(text))
}

// holds reports whether the data of a Secret's key has a value in it.
func (x index) holds(text string) bool {
	for range x.scan(text) {
		return true
	}
	return x.isDecoded(text)
}

var base64Word = regexp.MustCompile(`[A-Za-z0-9+/]{6,}=*`)

// decode returns a text with the base64 decoded wherever that hides a value, as it does in a Secret's manifest.
func (x index) decode(text string) string {
	return base64Word.ReplaceAllStringFunc(text, func(encoded string) string {
		decoded := fromBase64(encoded)
		for range x.scan(decoded) {
			return decoded
		}
		return encoded
	})
}

func toBase64(text string) string {
	return base64.StdEncoding.EncodeToString([]byte(text))
}

// fromBase64 returns "" unless toBase64 would give the same text back.
func fromBase64(text string) string {
	data, err := base64.StdEncoding.DecodeString(text)
	if err != nil || toBase64(string(data)) != text {
		return ""
	}
	return string(data)
}
