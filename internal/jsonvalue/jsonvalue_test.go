package jsonvalue_test

import (
	"reflect"
	"testing"

	"github.com/go-json-experiment/json"
	"pgregory.net/rapid"

	"github.com/skeg-operator/skeg/internal/jsonvalue"
	"github.com/skeg-operator/skeg/test/property"
)

func TestValuesSurviveARoundTrip(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		object := property.Map(3).Draw(t, "object")
		text, err := jsonvalue.Encode(object)
		if err != nil {
			t.Fatal(err)
		}
		if decoded, err := jsonvalue.Decode(text); err != nil || !jsonvalue.Equal(decoded, object) {
			t.Fatalf("%s came back as %v, %v", text, decoded, err)
		}
	})
}

func TestUntypedKeepsWholeNumbers(t *testing.T) {
	var got map[string]jsonvalue.Untyped
	err := json.Unmarshal([]byte(`{"a": {"b": [1, 1.5]}, "c": null}`), &got, jsonvalue.Lenient)
	want := map[string]jsonvalue.Untyped{"a": {Value: map[string]any{"b": []any{int64(1), 1.5}}}, "c": {}}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %#v, %v", got, err)
	}
}

func TestACopyHasTheSameFingerprint(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		object := property.Map(3).Draw(t, "object")
		if jsonvalue.FingerprintOf(object) != jsonvalue.FingerprintOf(jsonvalue.Clone(object)) {
			t.Fatalf("a copy of %v has another fingerprint", object)
		}
	})
}

func TestAFingerprintKnowsWhereAValueIs(t *testing.T) {
	for a, b := range map[string]string{
		`{a: 1, b: 2}`:           `{a: 2, b: 1}`,
		`{a: null}`:              `{}`,
		`{a: b}`:                 `{b: a}`,
		`{a: [1, 2]}`:            `{a: [2, 1]}`,
		`{a: [[1], [2]]}`:        `{a: [[1, 2], []]}`,
		`{a: {c: 1}, b: {d: 2}}`: `{a: {d: 2}, b: {c: 1}}`,
		`{a: {b: {}}, c: 1}`:     `{a: {b: {}, c: 1}}`,
	} {
		if jsonvalue.FingerprintOf(property.Object(t, a)) == jsonvalue.FingerprintOf(property.Object(t, b)) {
			t.Errorf("%s and %s share a fingerprint", a, b)
		}
	}
}

func TestLargeWholeNumbersStayExact(t *testing.T) {
	object, err := jsonvalue.Decode([]byte(`{"n": 9007199254740993}`))
	if err != nil || object["n"] != int64(9007199254740993) {
		t.Fatalf("got %#v, %v", object["n"], err)
	}
}

func TestMalformedTextIsAnError(t *testing.T) {
	for _, text := range []string{``, `[]`, `{"a":`, `{"a":[1,}`, `{"a" 1}`, `{} {}`, `{"a":1e999}`} {
		if object, err := jsonvalue.Decode([]byte(text)); err == nil {
			t.Errorf("%q decoded as %v", text, object)
		}
	}
}

func TestANullMemberDoesNotChangeTheCanonicalForm(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		object := property.Map(3).Draw(t, "object")
		without, _ := jsonvalue.Canonical(map[string]any{"object": object})
		with, err := jsonvalue.Canonical(map[string]any{"object": object, "absent": nil})
		if err != nil || string(with) != string(without) {
			t.Fatalf("got %s, %v; want %s", with, err, without)
		}
	})
}

// The expected text is what v0.1.0 gave. Hashes of it are stored in clusters.
func TestTheCanonicalFormNeverChanges(t *testing.T) {
	type tagged struct {
		Text  string `json:"text"`
		Empty *int   `json:"empty"`
	}
	value := map[string]any{
		"\uFF5E": "<a> & \u2028 \x7f \x01 \t \"q\" \\ é \xff", "\U0001F600": []any{nil, map[string]any{"gone": nil}, []any(nil), map[string]any(nil)},
		"gone": nil, "numbers": []any{int64(-9007199254740993), 1e21, 1e-7, 0.1, 1e6, 3},
		"other": []any{tagged{Text: "<\u2028>"}, map[string]string{"b": "&", "a": ""}, []string{"<"}, []byte("raw")},
	}
	const want = `{"numbers":[-9007199254740993,1e+21,1e-7,0.1,1000000,3],` +
		`"other":[{"text":"\u003c\u2028\u003e","empty":null},{"a":"","b":"\u0026"},["\u003c"],"cmF3"],` +
		"\"\uFF5E\":\"<a> & \u2028 \x7f \\u0001 \\t \\\"q\\\" \\\\ é \uFFFD\",\"\U0001F600\":[null,{},null,null]}"
	if got, err := jsonvalue.Canonical(value); err != nil || string(got) != want {
		t.Errorf("got  %s, %v\nwant %s", got, err, want)
	}
}

// The expected hashes are what v0.2.0 gave. Seals, records and the names of recipes are made this way.
func TestStoredHashesNeverChange(t *testing.T) {
	const text = `{"z": null, "numbers": [1, -0, 1.0, 1e3, 0.5, 9007199254740993, 9223372036854775808],` +
		` "text": "<a> & \u2028 \u00e9 \ud800", "empty": [{}, [], "", null], "nested": {"b": true, "a": {"gone": null}}}`
	const wantDigest = "cce39ad7fd9e273cf771ed0e60553d5c1658c4ddaab8a18ab6342e28eca9644a"
	const wantHash = "e4998368e2325b53f1acdfd4638a5567d83800e933cb9ef84af52500a4a40dc0"
	decoded, err := jsonvalue.Decode([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	normalized, err := jsonvalue.Normalize(decoded)
	if err != nil {
		t.Fatal(err)
	}
	for name, value := range map[string]any{"decoded": decoded, "normalized": normalized} {
		if got, err := jsonvalue.Digest(value); err != nil || got != wantDigest {
			t.Errorf("%s: the digest is %s, %v", name, got, err)
		}
		if got, err := jsonvalue.Hash([]byte("key"), value); err != nil || got != wantHash {
			t.Errorf("%s: the hash is %s, %v", name, got, err)
		}
	}
}
