package object

import (
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"
	sigsyaml "sigs.k8s.io/yaml"
)

func TestTextInAValueDoesNotCountAsValues(t *testing.T) {
	long := strings.Repeat(`{"a":[1,2]},`, 1000)
	for name, c := range map[string]struct {
		yaml    string
		isDense bool
	}{
		"a block scalar":                 {"metadata: {name: \"x\"}\ndata:\n  a.json: |-\n    " + long + "\n  b: c", false},
		"a text in quotes":               {"# it's a comment\ndata:\n  a: " + strconv.Quote(long), false},
		"a list in brackets":             {"list: [" + long + "]", true},
		"a list of dashes":               {strings.Repeat("- 1\n", 2000), true},
		"a list after a block scalar":    {"a: |\n  text\nb: [" + long + "]", true},
		"a header that is within quotes": {"a: [\"\nb: |\n  \", " + long + "]", true},
		"a comment that is within them":  {"a: [\"\n#\", " + long + "]", true},
		"another kind of line break":     {"a: |\n  text\rb: [" + long + "]", true},
	} {
		if got := MostValues(c.yaml); got > 1000 != c.isDense {
			t.Errorf("%s: got %d", name, got)
		}
	}
}

func TestNoDocumentHasManyMoreValuesThanItIsTakenToHave(t *testing.T) {
	parts := []string{"a: ", "b: |\n", "- ", "\n", "\n  ", "[", "]", "{", "}", ", ", `"`, "'", "#", "x", "[1,1,1,1,1,1,1,1,1,1,1,1]", `\`}
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(rapid.SampledFrom(parts), 1, 12).Draw(t, "parts"), "")
		var parsed any
		if sigsyaml.Unmarshal([]byte(text), &parsed) != nil {
			return
		}
		if got, bound := countValues(parsed), MostValues(text); got > 2*bound+1+len(text)/bytesPerValue {
			t.Fatalf("%q has %d values, and is taken to have %d", text, got, bound)
		}
	})
}

func TestADenseDocumentIsRefusedUnparsed(t *testing.T) {
	for name, text := range map[string]string{
		"many values":  "list: [" + strings.Repeat("{a: 1},", maxDocumentValues) + "]",
		"many aliases": "text: &a " + strings.Repeat("x", 1<<20) + "\nlist: [" + strings.Repeat("*a,", 1000) + "]",
	} {
		if _, err := Parse("apiVersion: v1\nkind: ConfigMap\n" + text); err == nil || !strings.Contains(err.Error(), "in one document") {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
