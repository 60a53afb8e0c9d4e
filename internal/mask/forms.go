package mask

import (
	"encoding/base64"
	"encoding/json"
	"html"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/skeg-operator/skeg/internal/jsonvalue"
	"github.com/skeg-operator/skeg/internal/object/pointer"
)

const (
	// minLength is the length from which a value is masked wherever it turns up.
	// A shorter one is too likely to be an ordinary word.
	minLength = 6
	// minLineLength is the same for one line of a longer value, which shows up
	// indented or wrapped.
	minLineLength = 20
	// pieceLength is the most that is looked for at once. A longer form is masked piece by piece,
	// so the work at each place in a text is bounded, and a quotation that was cut short is caught.
	pieceLength = 64
)

// quotings are the ways in which text is put between quotes, in JSON, Go and YAML.
var quotings = []func(string) string{
	func(text string) string {
		// Text can always be written as JSON.
		quoted, _ := json.Marshal(text)
		return inner(string(quoted))
	},
	func(text string) string {
		quoted, _ := jsonvalue.Encode(text)
		return inner(string(quoted))
	},
	func(text string) string { return inner(strconv.Quote(text)) },
	func(text string) string { return inner(strconv.QuoteToASCII(text)) },
	func(text string) string { return strings.ReplaceAll(text, "'", "''") },
}

func inner(quoted string) string {
	return quoted[1 : len(quoted)-1]
}

// escapings are the other spellings that a template or a server gives to a short value.
var escapings = []func(string) string{
	url.QueryEscape, url.PathEscape, html.EscapeString,
	func(text string) string { return url.User(text).String() },
	func(text string) string { return base64.RawURLEncoding.EncodeToString([]byte(text)) },
	pointer.EscapeKey,
}

// piecesOf returns what to look for in order to mask a value, in any of its forms.
func piecesOf(value string) []string {
	if len(value) < minLength {
		return nil
	}
	forms := map[string]bool{value: true}
	// Twice, since a message may quote an object that holds the value inside JSON of its own.
	for range 2 {
		for _, form := range slices.Collect(maps.Keys(forms)) {
			for _, quote := range quotings {
				forms[quote(form)] = true
			}
		}
	}
	for _, escape := range escapings {
		forms[escape(value)] = true
	}
	forms[base64.StdEncoding.EncodeToString([]byte(value))], forms[strings.TrimSpace(value)] = true, true
	for line := range strings.Lines(value) {
		if line := strings.TrimSpace(line); len(line) >= minLineLength {
			forms[line] = true
		}
	}
	var pieces []string
	for form := range forms {
		for ; len(form) > 2*pieceLength; form = form[pieceLength:] {
			pieces = append(pieces, form[:pieceLength])
		}
		if len(form) > pieceLength {
			pieces, form = append(pieces, form[:pieceLength]), form[len(form)-pieceLength:]
		}
		if len(form) >= minLength {
			pieces = append(pieces, form)
		}
	}
	return pieces
}
