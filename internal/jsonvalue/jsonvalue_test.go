package jsonvalue_test

import (
	"testing"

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
