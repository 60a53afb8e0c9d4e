package values

import (
	"testing"

	"pgregory.net/rapid"

	"github.com/skeg-operator/skeg/internal/jsonvalue"
)

func TestADigestSeesEveryDigitAndOutlastsARecord(t *testing.T) {
	of := func(number any) string { return Digest(map[string]any{"n": []any{number}}) }
	if of(int64(1234567890123456789)) == of(int64(1234567890123456790)) {
		t.Error("two long numbers have one digest")
	}
	rapid.Check(t, func(t *rapid.T) {
		given := map[string]any{"whole": rapid.Int64().Draw(t, "whole"), "real": rapid.Float64Range(-1e30, 1e30).Draw(t, "real")}
		text, err := jsonvalue.Encode(given)
		if err != nil {
			t.Fatal(err)
		}
		stored, err := jsonvalue.Decode(text)
		if err != nil || Digest(stored) != Digest(given) || RoundedDigest(stored) != RoundedDigest(given) {
			t.Fatalf("%v comes back as %v, %v", given, stored, err)
		}
	})
}
