package mask

import (
	"encoding/base64"
	"encoding/json"
	"html"
	"iter"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/skeg-operator/skeg/internal/jsonvalue"
	"github.com/skeg-operator/skeg/internal/object/pointer"
)

const (
	// minLength is the length from which a value is masked wherever it turns up.
	// A shorter one is too likely to be an ordinary word.
	minLength = 6
	// minWordLength is the length from which a shorter value is masked in an object, as a whole word, and in a message, in quotes.
	minWordLength = 4
	// minLineLength is as minLength, for one line of a longer value, which shows up
	// indented or wrapped.
	minLineLength = 20
	// pieceLength is the most that is looked for at once. A longer form is masked piece by piece,
	// so the work at each place in a text is bounded, and a quotation that was cut short is caught.
	pieceLength = 64
	// All forms of a value together take at most spareBytes, and formsOfLongValue times its length.
	spareBytes       = 8 << 10
	formsOfLongValue = 5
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

// formsOf yields a value's spellings, the likeliest first. Some may be the same.
func formsOf(value string) iter.Seq[string] {
	return func(yield func(string) bool) {
		if !yield(value) || !yield(strings.TrimSpace(value)) || !yield(base64.StdEncoding.EncodeToString([]byte(value))) {
			return
		}
		for _, spell := range slices.Concat(quotings, escapings) {
			if !yield(spell(value)) {
				return
			}
		}
		// A message may quote an object that holds the value inside JSON of its own.
		for _, first := range quotings {
			for _, second := range quotings {
				if !yield(second(first(value))) {
					return
				}
			}
		}
	}
}

// piecesOf returns what to look for in order to mask a value, in any of its forms.
func piecesOf(value string) []string {
	if len(value) < minLength {
		return quotedPieces(value)
	}
	forms := map[string]bool{}
	// Quoted, a binary value grows sixfold each time, and nobody would recognise it.
	room := spareBytes + formsOfLongValue*len(value)
	for form := range formsOf(value) {
		if !forms[form] {
			room -= len(form)
		}
		if room < 0 {
			break
		}
		forms[form] = true
	}
	for line := range strings.Lines(value) {
		if line := strings.TrimSpace(line); len(line) >= minLineLength {
			forms[line] = true
		}
	}
	var pieces []string
	for form := range forms {
		pieces = append(pieces, cut(form)...)
	}
	return pieces
}

// quotedPieces is for a short value. A message has it in quotes, as when the server refuses it.
func quotedPieces(value string) []string {
	if len(value) < minWordLength {
		return nil
	}
	return []string{strconv.Quote(value)}
}

// cut returns the pieces of one form.
func cut(form string) []string {
	var pieces []string
	for ; len(form) > 2*pieceLength; form = form[pieceLength:] {
		pieces = append(pieces, form[:pieceLength])
	}
	if len(form) > pieceLength {
		pieces = append(pieces, form[:pieceLength])
		form = form[len(form)-pieceLength:]
	}
	if len(form) >= minLength {
		pieces = append(pieces, form)
	}
	return pieces
}

var (
	// urlPassword has all of a URL before its password in its first group, and the password in its second.
	urlPassword = regexp.MustCompile(`(://[^\s/:@]*:)([^\s/]+)@`)
	// settingPassword is the same for a connection string, or a line of a configuration file.
	settingPassword = regexp.MustCompile(`(?i)(pass(?:word|wd)["']?[ \t]*[=:][ \t]*["']?)([^\s;&,"']+)`)
)

// withPasswords adds to some values the passwords that are inside them. Notes often show just that part.
func withPasswords(values []string) []string {
	all := slices.Clone(values)
	for _, value := range values {
		if !utf8.ValidString(value) {
			continue
		}
		for _, match := range slices.Concat(urlPassword.FindAllStringSubmatch(value, -1), settingPassword.FindAllStringSubmatch(value, -1)) {
			all = append(all, match[2])
			if unescaped, err := url.PathUnescape(match[2]); err == nil {
				all = append(all, unescaped)
			}
		}
	}
	return all
}
