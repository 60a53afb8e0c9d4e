package history

import (
	"cmp"
	"maps"
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"

	"github.com/skeg-operator/skeg/internal/jsonvalue"
	"github.com/skeg-operator/skeg/internal/mask"
	"github.com/skeg-operator/skeg/internal/object"
	"github.com/skeg-operator/skeg/internal/object/fields"
	"github.com/skeg-operator/skeg/plugins/strategy"
	"github.com/skeg-operator/skeg/test/property"
)

var keyedList = &strategy.Schema{Fields: map[string]*strategy.Schema{"spec": {Fields: map[string]*strategy.Schema{"env": {Keys: []string{"name"}}}}}}

type failer interface {
	Helper()
	Fatal(...any)
}

func parse(t failer, text string) map[string]any {
	t.Helper()
	converted, err := yaml.YAMLToJSON([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	content, _ := jsonvalue.Decode(converted)
	return content
}

// stored returns the entry of an edit, as it is read back from a log.
func stored(t failer, edited, restored map[string]any, masks *mask.Set) Entry {
	t.Helper()
	pair, err := object.NewPair(object.Ref{}, restored, object.Live{Object: edited}, keyedList, object.Sharing{})
	if err != nil {
		t.Fatal(err)
	}
	var entry Entry
	edit := Edit{Pair: pair, Paths: fields.Diff(edited, restored, keyedList), Restored: restored}
	if err := jsonvalue.DecodeInto(encode(edit.Entry(masks, start)), &entry); err != nil {
		t.Fatal(err)
	}
	return entry
}

func TestPatch(t *testing.T) {
	for name, c := range map[string]struct{ edited, restored, now, want string }{
		"a key with a slash": {`data: {a/b: x}`, `data: {a/b: z}`, ``, `[{"op":"replace","path":"/data/a~1b","value":"x"}]`},
		"empty text":         {`data: {a: ""}`, `data: {a: z}`, ``, `[{"op":"replace","path":"/data/a","value":""}]`},
		"a long number":      {`spec: {id: 9007199254740993}`, `spec: {id: 1}`, ``, `[{"op":"replace","path":"/spec/id","value":9007199254740993}]`},
		"the only key":       {`{}`, `data: {a: z}`, `data: {a: z, b: z}`, `[{"op":"remove","path":"/data/a"}]`},
		"a whole struct":     {`spec: {a: 1}`, `spec: {a: 1, probe: {get: {port: 1}}}`, ``, `[{"op":"remove","path":"/spec/probe"}]`},
		"a new list":         {`spec: {env: [{name: a}]}`, `{}`, ``, `[{"op":"add","path":"/spec","value":{"env":[{"name":"a"}]}}]`},
		"an item that has moved": {`spec: {env: [{name: a, value: x}]}`, `spec: {env: [{name: a, value: z}]}`, `spec: {env: [{name: b}, {name: a, value: z}]}`,
			`[{"op":"replace","path":"/spec/env/1/value","value":"x"}]`},
		"an item that has gone": {`spec: {env: [{name: a, value: x}]}`, `spec: {env: [{name: a, value: z}]}`, `spec: {env: [{name: b}]}`,
			"/spec/env/[name=a]/value: the object no longer has that list item"},
	} {
		patch, _, err := stored(t, parse(t, c.edited), parse(t, c.restored), &mask.Set{}).Patch(parse(t, cmp.Or(c.now, c.restored)))
		got := strings.TrimSpace(string(encode(patch)))
		if err != nil {
			got = err.Error()
		}
		if got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestAPatchMakesTheEditAgain(t *testing.T) {
	scalar := rapid.SampledFrom([]any{"one", "two", int64(3), false})
	leaves := rapid.MapOfN(rapid.SampledFrom([]string{"a", "b~/"}), scalar, 1, 2)
	version := rapid.Custom(func(t *rapid.T) map[string]any {
		spec := map[string]any{"fixed": true}
		maps.Copy(spec, rapid.MapOfN(rapid.SampledFrom([]string{"x", "y"}), rapid.OneOf(scalar, leaves.AsAny()), 0, 2).Draw(t, "fields"))
		var env []any
		for _, name := range rapid.SliceOfNDistinct(rapid.SampledFrom([]string{"A", "B", "C", "D"}), 1, 4, rapid.ID).Draw(t, "names") {
			env = append(env, map[string]any{"name": name, "value": scalar.Draw(t, "value")})
		}
		spec["env"] = env
		return map[string]any{"spec": spec}
	})
	property.Check(t, func(t *rapid.T) {
		edited, restored := version.Draw(t, "edited"), version.Draw(t, "restored")
		patch, lost, err := stored(t, edited, restored, &mask.Set{}).Patch(restored)
		if err != nil || len(lost) > 0 {
			t.Fatal(err, lost)
		}
		if got, err := patched(restored, patch); err != nil || !jsonvalue.Equal(got, edited) {
			t.Fatalf("%s gives %s, %v", encode(patch), encode(got), err)
		}
	})
}

func TestAnEntryHasNoSecretValue(t *testing.T) {
	const secret = "apiVersion: v1\nkind: Secret\n"
	for name, c := range map[string]struct{ edited, restored string }{
		"a Secret's data":       {secret + "data: {a: ZmlyLWNvbmUtNDI=}", secret + "data: {a: cGluZS1uZWVkbGU=}"},
		"a short value":         {secret + "data: {a: Zmly}", secret},
		"a value in a field":    {"spec: {url: 'db://pine-needle@host'}", "spec: {url: none}"},
		"a value as a list key": {"spec: {env: [{name: pine-needle}]}", "spec: {}"},
	} {
		masks := &mask.Set{}
		masks.Put("chart", []string{"pine-needle"})
		entry := stored(t, parse(t, c.edited), parse(t, c.restored), masks)
		_, lost, _ := entry.Patch(parse(t, c.restored))
		if text := string(encode(entry)); regexp.MustCompile("pine|Zmly|cGlu").MatchString(text) || len(lost) != 1 {
			t.Errorf("%s: got %s, of which %v is lost", name, text, lost)
		}
	}
}

func TestAnEditWithinAnItemWhoseKeyIsSecretCanBeMadeAgain(t *testing.T) {
	masks := &mask.Set{}
	masks.Put("chart", []string{"postgres"})
	restored := parse(t, "spec: {env: [{name: a}, {name: postgres, limit: 1}]}")
	entry := stored(t, parse(t, "spec: {env: [{name: a}, {name: postgres, limit: 2}]}"), restored, masks)
	patch, _, err := entry.Patch(restored)
	if err != nil || len(patch) != 1 || patch[0].Path != "/spec/env/1/limit" || strings.Contains(string(encode(entry)), "postgres") {
		t.Errorf("got %v, %v of %s", patch, err, encode(entry))
	}
}
