package jsonvalue_test

import (
	"hash/maphash"
	"testing"

	"pgregory.net/rapid"

	"github.com/skeg-operator/skeg/internal/jsonvalue"
	"github.com/skeg-operator/skeg/plugins/strategy"
	"github.com/skeg-operator/skeg/test/property"
)

func TestValuesSurviveARoundTrip(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		object := property.Map(3).Draw(t, "object")
		text, err := jsonvalue.Encode(object)
		if err != nil {
			t.Fatal(err)
		}
		if decoded, err := jsonvalue.Decode(text); err != nil || !strategy.Equal(decoded, object) {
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

func TestHashTellsValuesApart(t *testing.T) {
	seed := maphash.MakeSeed()
	hash := func(value any) uint64 {
		var digest maphash.Hash
		digest.SetSeed(seed)
		jsonvalue.Hash(&digest, value)
		return digest.Sum64()
	}
	property.Check(t, func(t *rapid.T) {
		a, b := property.Map(2).Draw(t, "a"), property.Map(2).Draw(t, "b")
		if hash(a) != hash(strategy.Clone(a)) || (hash(a) == hash(b)) != strategy.Equal(a, b) {
			t.Fatalf("the hashes of %v and %v disagree with their equality", a, b)
		}
	})
	lookalikes := []any{nil, false, "", int64(0), []any{}, map[string]any{}, []any{"a", "b"}, []any{"ab", ""}, []any{[]any{}}}
	seen := map[uint64]any{}
	for _, value := range lookalikes {
		if other, clash := seen[hash(value)]; clash {
			t.Errorf("%#v and %#v have one hash", value, other)
		}
		seen[hash(value)] = value
	}
}
