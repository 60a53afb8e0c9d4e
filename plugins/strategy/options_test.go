package strategy_test

import (
	"fmt"
	"testing"

	"github.com/skeg-operator/skeg/plugins/strategy"
)

func TestDecodeNamesWhatIsWrong(t *testing.T) {
	type shared struct {
		Strict bool `json:"strict,omitempty"`
	}
	type options struct {
		shared
		Limit  uint8 `json:"limit"`
		Nested struct {
			Name string `json:"name"`
		} `json:"nested"`
		Untagged string
		Skipped  string `json:"-"`
	}
	const hint = "; the options are strict, limit, nested, Untagged"
	for want, given := range map[string]strategy.Options{
		"<nil>":                         {"strict": true, "limit": int64(3), "nested": nil},
		`unknown option "Limit"` + hint: {"Limit": int64(3)},
		`unknown option "a", unknown option "b"` + hint:              {"a": nil, "b": ""},
		`unknown option "nested.nme"` + hint:                         {"nested": map[string]any{"nme": ""}},
		`option "nested.name": got number, want a string`:            {"nested": map[string]any{"name": int64(1)}},
		`option "nested": got array, want a map`:                     {"nested": []any{}},
		`option "limit": got number 300, want a value of type uint8`: {"limit": int64(300)},
	} {
		if got := fmt.Sprint(given.Decode(&options{})); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	if got, want := fmt.Sprint(strategy.Options{"a": ""}.Decode(&struct{}{})), `unknown option "a"; this strategy takes no options`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
