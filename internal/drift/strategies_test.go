package drift

import (
	"reflect"
	"strconv"
	"testing"

	"github.com/skeg-operator/skeg/plugins/strategy"
)

func TestExtend(t *testing.T) {
	link := func(name, option string) strategy.Successor {
		return strategy.Successor{Name: name, Options: strategy.Options{"option": option}}
	}
	var full []strategy.Successor
	for i := range maxChain {
		full = append(full, link("a", strconv.Itoa(i)))
	}
	for _, c := range []struct {
		name  string
		chain []strategy.Successor
		next  strategy.Successor
		loops bool
	}{
		{"another strategy", full[:1], link("b", "0"), false},
		{"other options", full[:1], link("a", "1"), false},
		{"the same options", full[:2], link("a", "0"), true},
		{"empty options are no options", []strategy.Successor{{Name: "a"}}, strategy.Successor{Name: "a", Options: strategy.Options{}}, true},
		{"the last that fits", full[1:], link("b", "0"), false},
		{"one too many", full, link("b", "0"), true},
	} {
		got, err := extend(c.chain, c.next)
		if (err != nil) != c.loops || err == nil && !reflect.DeepEqual(got[len(c.chain):], []strategy.Successor{c.next}) {
			t.Errorf("%s: got %v, %v", c.name, got, err)
		}
	}
	if full[1].Name != "a" {
		t.Error("extend wrote into its argument")
	}
}
