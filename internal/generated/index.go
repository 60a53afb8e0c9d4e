package generated

import (
	"cmp"
	"encoding/base64"
	"iter"
	"slices"
	"strings"
)

// encoding is how a value is written in a Secret's decoded data.
type encoding int

const (
	// verbatim is the value itself.
	verbatim encoding = iota
	// encoded is its base64, from a chart that calls b64enc twice.
	encoded
	// decoded is its base64 decoding, from a chart that puts randBytes straight into data.
	decoded
)

// write returns the text for a value, or "" if it has none in this encoding.
func (e encoding) write(value string) string {
	switch e {
	case encoded:
		return toBase64(value)
	case decoded:
		return fromBase64(value)
	default:
		return value
	}
}

// read returns the value that is written as a text, or "" if there is none.
func (e encoding) read(text string) string {
	switch e {
	case encoded:
		return fromBase64(text)
	case decoded:
		return toBase64(text)
	default:
		return text
	}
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

// form is a noted value in one encoding.
type form struct {
	origin
	encoding encoding
	text     string
}

// index finds noted values in texts.
type index struct {
	whole map[string]form
	// byStart holds the forms that may be embedded, by their first bytes. The longest is first.
	byStart map[string][]form
}

func newIndex(d Draws) index {
	x := index{whole: map[string]form{}, byStart: map[string][]form{}}
	for _, e := range []encoding{verbatim, encoded, decoded} {
		for i, draw := range d.Calls {
			x.add(origin{draw.Value, i}, e)
			for _, conversion := range draw.Conversions {
				x.add(origin{conversion.To, i}, e)
			}
		}
	}
	for _, forms := range x.byStart {
		slices.SortStableFunc(forms, func(a, b form) int { return cmp.Compare(len(b.text), len(a.text)) })
	}
	return x
}

func (x index) add(o origin, e encoding) {
	f := form{origin: o, encoding: e, text: e.write(o.value)}
	if _, known := x.whole[f.text]; known || len(o.value) < minLength || f.text == "" {
		return
	}
	x.whole[f.text] = f
	if e != decoded {
		start := f.text[:minLength]
		x.byStart[start] = append(x.byStart[start], f)
	}
}

// scan yields the forms in a text with their offsets. They do not overlap, so a value hides its own `trunc`.
func (x index) scan(text string) iter.Seq2[int, form] {
	return func(yield func(int, form) bool) {
		for at := 0; at+minLength <= len(text); {
			f, found := x.startOf(text[at:])
			if !found {
				at++
				continue
			}
			if !yield(at, f) {
				return
			}
			at += len(f.text)
		}
	}
}

func (x index) startOf(text string) (form, bool) {
	for _, f := range x.byStart[text[:minLength]] {
		if strings.HasPrefix(text, f.text) {
			return f, true
		}
	}
	return form{}, false
}

// holds reports whether a text is a noted value, or has one in it.
func (x index) holds(text string) bool {
	for range x.scan(text) {
		return true
	}
	_, found := x.whole[text]
	return found
}
