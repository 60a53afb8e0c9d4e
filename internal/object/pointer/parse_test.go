package pointer_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/skeg-operator/skeg/internal/object/pointer"

	"pgregory.net/rapid"

	"github.com/skeg-operator/skeg/plugins/strategy"
)

var valid = map[string]pointer.Pattern{
	"/spec/replicas":                  {{Name: "spec"}, {Name: "replicas"}},
	"/data/app.conf":                  {{Name: "data"}, {Name: "app.conf"}},
	"/spec/ports/0/*":                 {{Name: "spec"}, {Name: "ports"}, {Name: "0"}, {Any: true}},
	"/metadata/annotations/a.io~1b~0": {{Name: "metadata"}, {Name: "annotations"}, {Name: "a.io/b~"}},
	"/data/~01":                       {{Name: "data"}, {Name: "~1"}},
	"/env/[name=A=B]/value":           {{Name: "env"}, {Key: "name", Value: "A=B"}, {Name: "value"}},
	"/mounts/[mountPath=/var/lib]/x":  {{Name: "mounts"}, {Key: "mountPath", Value: "/var/lib"}, {Name: "x"}},
	"/mounts/[mountPath=~1var]":       {{Name: "mounts"}, {Key: "mountPath", Value: "/var"}},
	"/spec/hosts/*.example.com":       {{Name: "spec"}, {Name: "hosts"}, {Name: "*.example.com"}},
}

func TestParse(t *testing.T) {
	for text, want := range valid {
		if got, err := pointer.Parse(" " + text + "\r"); err != nil || !slices.Equal(got, want) {
			t.Errorf("pointer.Parse(%q) = %#v, %v; want %#v", text, got, err, want)
		}
	}
}

// refused maps a path to how its error ends.
var refused = map[string]string{
	"spec.replicas":                              "not dots; write /spec/replicas",
	".spec.replicas":                             "write /spec/replicas",
	"$.spec.replicas":                            "write /spec/replicas",
	"{.spec.replicas}":                           "write /spec/replicas",
	"/spec.replicas":                             "not dots; write /spec/replicas",
	"spec/replicas":                              "starts with a slash; write /spec/replicas",
	"data/app.conf":                              "write /data/app.conf",
	"#/spec/replicas":                            "write /spec/replicas",
	"/spec/replicas/":                            "empty step; write /spec/replicas",
	"/spec//replicas":                            "empty step; write /spec/replicas",
	"spec.containers[0].image":                   "write /spec/containers/0/image",
	".spec.containers[].image":                   "write /spec/containers/*/image",
	`.spec.containers[?(@.name=="web")].image`:   "write /spec/containers/[name=web]/image",
	`.metadata.annotations["a.io/b"]`:            "write /metadata/annotations/a.io~1b",
	"metadata.labels.app.kubernetes.io/version":  "write /metadata/labels/app.kubernetes.io~1version",
	"/metadata/annotations/a.io/b":               "is written ~1; write /metadata/annotations/a.io~1b",
	"/spec/containers[name=web]/image":           "step of its own; write /spec/containers/[name=web]/image",
	"/spec/containers/[*]/image":                 "write /spec/containers/*/image",
	`/spec/containers/[name="web"]`:              "write /spec/containers/[name=web]",
	"/spec/containers/[name = web]":              "write /spec/containers/[name=web]",
	"/data/a~b":                                  "write /data/a~0b",
	"/metadata/labels/team-*":                    "never for part of a name",
	"/spec/**/image":                             "all that is below it",
	"":                                           "leaves a whole object alone)",
	"/":                                          "leaves a whole object alone)",
	strings.Repeat("/a", pointer.MaxSteps+1):     "limit of 64",
	"/" + strings.Repeat("a", pointer.MaxLength): "limit is 2048",
}

func TestErrorsGiveTheRightForm(t *testing.T) {
	for text, want := range refused {
		if _, err := pointer.Parse(text); err == nil || !strings.HasSuffix(err.Error(), want) {
			t.Errorf("pointer.Parse(%.80q): %v; want an error that ends in %q", text, err, want)
		}
	}
}

func TestReportedPathsCanBePastedIntoIgnore(t *testing.T) {
	word := rapid.StringMatching(`[a-zA-Z0-9_./~-]{1,12}`)
	rapid.Check(t, func(t *rapid.T) {
		list, item, key := word.Draw(t, "list"), word.Draw(t, "item"), word.Draw(t, "key")
		object := func(value string) strategy.Object {
			return strategy.Object{"spec": map[string]any{list: []any{map[string]any{"name": item, "x": map[string]any{key: value}}}}}
		}
		reported := strategy.ChangedPaths(object("a"), object("b"))[0]
		want := pointer.Pattern{{Name: "spec"}, {Name: list}, {Key: "name", Value: item}, {Name: "x"}, {Name: key}}
		if got, err := pointer.Parse(reported); err != nil || !slices.Equal(got, want) || got.String() != reported {
			t.Fatalf("pointer.Parse(%q) = %#v, %v", reported, got, err)
		}
	})
}

func FuzzParse(f *testing.F) {
	for text := range valid {
		f.Add(text)
	}
	for text := range refused {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		pattern, err := pointer.Parse(text)
		if err != nil || len(pattern.String()) > pointer.MaxLength {
			return
		}
		if again, err := pointer.Parse(pattern.String()); err != nil || !slices.Equal(again, pattern) {
			t.Fatalf("%q prints as %q, which reads as %#v, %v", text, pattern, again, err)
		}
	})
}
