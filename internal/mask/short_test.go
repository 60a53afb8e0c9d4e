package mask

import (
	"slices"
	"strings"
	"testing"
)

func TestWhereShortValuesAndPasswordsAreMasked(t *testing.T) {
	var set Set
	set.Put("test", []string{"x7Qz9", "ab", "postgres://app:p%40ss-word@db/app", "host=db password=hunter22 user=app"})
	set.Exempt([]string{"ab-shop"})
	for text, want := range map[string]string{
		"PINx7Qz9 or eDdRejk=":      "PIN*** or ***",
		"ab, but not about ab-shop": "***, but not about ab-shop",
		"p%40ss-word p@ss-word":     "*** ***",
		"hunter22":                  "***",
		"amqp://guest:any@queue":    "amqp://guest:***@queue",
		"redis://:$PASSWORD@cache":  "redis://:$PASSWORD@cache",
		"http://host:80/a@b":        "http://host:80/a@b",
	} {
		if got := set.Notes(text); got != want {
			t.Errorf("in notes, %q: got %q", text, got)
		}
	}
	if got := set.Text(`Invalid value: "x7Qz9", about ab`); got != "Invalid value: ***, about ab" {
		t.Errorf("in a message: got %q", got)
	}
	if got := set.Object(map[string]any{"arg": "--pin=x7Qz9 ab"}); got["arg"] != "--pin=*** ab" {
		t.Errorf("in an object: got %q", got)
	}
}

func TestWhichValuesATextShows(t *testing.T) {
	var set Set
	set.Put("test", []string{"x7Qz9", "in-base64", "not-there", "a line of many, that all keys have\nthe key"})
	if got, want := set.FoundIn("x7Qz9 aW4tYmFzZTY0 a line of many, that all keys have"), []string{"a line of many, that all keys have", "aW4tYmFzZTY0", "x7Qz9"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestABinaryValueTakesFewTimesItsSize(t *testing.T) {
	value := strings.Repeat("\x00\xff\"\x01", 100_000)
	size := 0
	for _, piece := range piecesOf(value) {
		size += len(piece)
	}
	if size > 7*len(value) {
		t.Errorf("%d bytes take %d", len(value), size)
	}
}
