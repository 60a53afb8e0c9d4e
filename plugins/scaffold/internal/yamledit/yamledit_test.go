package yamledit

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"go.yaml.in/yaml/v3"
	"pgregory.net/rapid"

	"github.com/skeg-operator/skeg/test/property"
)

func TestAppend(t *testing.T) {
	for name, c := range map[string]struct{ key, text, want string }{
		"before a marker":       {"r", "r:\n- a\n# marker\nz: 1\n", "r:\n- a\n- new\n# marker\nz: 1\n"},
		"indented":              {"r", "r:\n    -   a: 1\n        b: 2", "r:\n    -   a: 1\n        b: 2\n    - new\n"},
		"after a block of text": {"r", "r:\n- |\n  a\n\n  # b\n\nz: 1\n", "r:\n- |\n  a\n\n  # b\n- new\n\nz: 1\n"},
		"empty brackets":        {"r", "r: [] # none\nz: 1\n", "r: # none\n- new\nz: 1\n"},
		"no value":              {"r", "r:\n# marker\nz: 1\n", "r:\n- new\n# marker\nz: 1\n"},
		"no key":                {"r", "z: 1\n", "z: 1\nr:\n- new\n"},
		"an anchor":             {"r", "r: &x\n  - a\n", "r: &x\n  - a\n  - new\n"},
		"a later document":      {"r", "z: 1\n---\nr:\n- a\n---\nz: 2\n", "z: 1\n---\nr:\n- a\n- new\n---\nz: 2\n"},
		"only comments":         {"", "# none\n", "# none\n- new\n"},
		"an empty file's list":  {"", "[]\n", "\n- new\n"},
		"after an item's notes": {"", "- a: 1\n  # b: 2\n# marker\n", "- a: 1\n  # b: 2\n- new\n# marker\n"},
	} {
		if got, err := Append(c.text, c.key, "- new\n"); err != nil || got != c.want {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
	for _, text := range []string{"r: [a]\n", "r: a\n", "r: [\n", "{z: 1}\n", "{r: []}\n", "{\n  \"r\": [],\n  \"z\": 1\n}\n"} {
		if got, err := Append(text, "r", "- new\n"); err == nil {
			t.Errorf("%q became %q", text, got)
		}
	}
}

func TestSectionsChangeOnlyThemselves(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		type document struct{ Before, Rules, Z []string }
		texts := rapid.SliceOfN(rapid.StringMatching(`[a-c#\-\[\]]([a-c#: \n-]{0,8}[a-c])?`), 1, 3)
		want := document{texts.Draw(t, "before"), texts.Draw(t, "rules"), texts.Draw(t, "after")}
		var encoded strings.Builder
		encoder := yaml.NewEncoder(&encoded)
		encoder.SetIndent(rapid.IntRange(2, 4).Draw(t, "indent"))
		err := encoder.Encode(want)
		text := encoded.String()
		for _, step := range [][2]string{{"one", "- old\n- older\n"}, {"two", "- second\n"}, {"one", "- first\n"}, {"two", "- second\n"}} {
			if err == nil {
				text, err = SetSection(text, "rules", step[0], step[1])
			}
		}
		var got document
		if err == nil {
			err = yaml.Unmarshal([]byte(text), &got)
		}
		want.Rules = append(want.Rules, "first", "second")
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Fatalf("%v\n%s\n%s", err, diff, text)
		}
	})
}

func TestHalfASectionIsAnError(t *testing.T) {
	if _, err := SetSection("r:\n"+BeginMarker+"x\n- a\n- mine\n", "r", "x", "- b\n"); err == nil {
		t.Error("the section was replaced")
	}
}

func TestAddToMapping(t *testing.T) {
	for text, want := range map[string]string{
		"- a: 1\n  b:\n    c: 2\n- d: 1\n": "- a: 1\n  b:\n    c: 2\n  new: 1\n- d: 1\n",
		"- b:\n  - c\n  - d: 1\n    e: 2":  "- b:\n  - c\n  - d: 1\n    e: 2\n  new: 1\n",
		"- b: |\n    c\n# marker\n":        "- b: |\n    c\n  new: 1\n# marker\n",
	} {
		roots, err := Documents(text)
		if err != nil {
			t.Fatal(err)
		}
		if got := AddToMapping(text, roots[0].Content[0], "new: 1\n"); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
