package yamledit

import (
	"testing"

	"go.yaml.in/yaml/v3"
)

func TestEditsWithinAField(t *testing.T) {
	appendItem := func(text string, entry *yaml.Node) string { return AppendToField(text, entry, "list", "- new\n") }
	setKey := func(text string, entry *yaml.Node) string { return SetInField(text, entry, "map", "key", ">=2") }
	copyList := func(text string, entry *yaml.Node) string { return FieldText(text, entry, "list") }
	for _, c := range []struct {
		edit       func(string, *yaml.Node) string
		text, want string
	}{
		{appendItem, "- a: 1\n", "- a: 1\n  list:\n  - new\n"},
		{appendItem, "- list:\n  - old # mine\n  a: 1\n", "- list:\n  - old # mine\n  - new\n  a: 1\n"},
		{appendItem, "- list:\n    - b: 1\n      c: 2\n- a: 1\n", "- list:\n    - b: 1\n      c: 2\n    - new\n- a: 1\n"},
		{appendItem, "- list: [{b: 1}]\n", "- list:\n  - {b: 1}\n  - new\n"},
		{setKey, "- a: 1\n", "- a: 1\n  map:\n    key: \">=2\"\n"},
		{setKey, "- map:\n    key: old\n    b: 1\n", "- map:\n    key: \">=2\"\n    b: 1\n"},
		{setKey, "- map: {key: old, b: 1}\n", "- map:\n    b: 1\n    key: \">=2\"\n"},
		{setKey, "- map: {} # mine\n", "- map: # mine\n    key: \">=2\"\n"},
		{copyList, "- list:\n  - b: |\n\n      text\n  a: 1\n", "list:\n- b: |\n\n    text\n"},
	} {
		roots, err := Documents(c.text)
		if err != nil {
			t.Fatal(err)
		}
		if got := c.edit(c.text, roots[0].Content[0]); got != c.want {
			t.Errorf("%q: got %q, want %q", c.text, got, c.want)
		}
	}
}
