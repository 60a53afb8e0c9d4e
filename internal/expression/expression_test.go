package expression

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

var scope = NewScope(Variables{"it": Any})

func TestResults(t *testing.T) {
	it := map[string]any{"memory": "1Gi", "ports": []any{int64(80), int64(443)}}
	for text, want := range map[string]any{
		"quantity(it.memory).isGreaterThan(quantity('900Mi'))":        true,
		"semver('1.10.0').isGreaterThan(semver('1.9.0'))":             true,
		"url('https://example.com/a').getHost()":                      "example.com",
		"it.ports.max()":                                              int64(443),
		"{'ports': it.ports}":                                         map[string]any{"ports": it["ports"]},
		"it.?absent.orValue('none')":                                  "none",
		"timestamp('2030-07-01T12:00:00Z').getHours('Europe/Lisbon')": int64(13),
	} {
		e, err := scope.Compile(text, Any)
		if err != nil {
			t.Fatalf("%s: %v", text, err)
		}
		if got, err := e.JSON(map[string]any{"it": it}); err != nil || !cmp.Equal(got, want) {
			t.Errorf("%s gives %#v, %v", text, got, err)
		}
	}
}

func TestMistakesAreFoundWhenCompiling(t *testing.T) {
	for text, want := range map[string]string{
		"it == ":                         "Syntax error",
		"true && other":                  "undeclared reference to 'other', at character 9",
		"'up'":                           "it gives string, and not bool",
		strings.Repeat("1", maxLength+1): "the limit is",
	} {
		if _, err := scope.Compile(text, Bool); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.20s: got %v, want %q", text, err, want)
		}
	}
}

func TestCostIsBounded(t *testing.T) {
	e, err := scope.Compile("it.all(a, it.all(b, it.all(c, it.all(d, a == d))))", Bool)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := e.Bool(map[string]any{"it": make([]int64, 1000)}); err == nil || !strings.Contains(err.Error(), "cost limit") {
		t.Errorf("got %v", err)
	}
}
