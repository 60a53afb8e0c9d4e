package main

import (
	"flag"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/skeg-operator/skeg/plugins/strategy"
	"github.com/skeg-operator/skeg/plugins/strategytest"
)

// TestMain fixes the seed of the property tests, unless -rapid.seed gives another.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	m.Run()
}

func TestConformance(t *testing.T) {
	strategytest.Conform(t, Strategy{}, strategy.Options{"allow": []any{"--debug"}, "forbid": []any{"--port"}})
}

func TestCases(t *testing.T) {
	strategytest.Replay(t, Strategy{}, "testdata")
}

func TestAnOptionNamesFlags(t *testing.T) {
	for _, name := range []string{"", "--", "--a=b", "--a b", "--["} {
		if _, err := (Strategy{}).Describe(strategy.Options{"forbid": []any{name}}); err == nil {
			t.Errorf("%q was accepted", name)
		}
	}
}

var policy = options{Allow: []string{"--v", "--log-*", "--quiet"}, Forbid: []string{"--insecure", "--log-secrets"}, Switches: []string{"--quiet"}}

func TestReconcile(t *testing.T) {
	const inSync = "in sync"
	for name, c := range map[string]struct{ declared, live, want string }{
		"another order and spelling":      {"--a=1 --b 2 --c", "--c --b=2 --a 1", inSync},
		"a longer value":                  {"--bucket=foo", "--bucket=foobar", "--bucket=foo"},
		"a longer name":                   {"--bucket=foo", "--bucket-x=foo", "--bucket=foo"},
		"swapped values":                  {"--a 1 --b 2", "--a 2 --b 1", "--a 1 --b 2"},
		"a value with an equals sign":     {"--set=a=b", "--set a=b", inSync},
		"a negative value":                {"--n=-1", "--n -1", inSync},
		"an empty value is a value":       {"--a", "--a=", "--a"},
		"a missing flag":                  {"--a --b", "--b", "--a --b"},
		"an added flag":                   {"--a", "--a --b", "--a"},
		"a flag repeated to override it":  {"--a=1", "--a=1 --a=2", "--a=1"},
		"repeated flags keep their order": {"--a=1 --a=2", "--a=2 --a=1", "--a=1 --a=2"},
		"operands keep their order":       {"from to", "to from", "from to"},
		"nothing after -- is a flag":      {"-- --a --b", "-- --b --a", "-- --a --b"},
		"allowed flags":                   {"--a", "--v 4 --a --log-format=json", inSync},
		"an allowed name is a whole name": {"--a", "--a --version", "--a"},
		"allowed flags survive a repair":  {"--a=1 -- x", "--v 4 --a=2 -- x", "--a=1 --v 4 -- x"},
		"an allowed flag cannot override": {"--v=1", "--v=1 -v=9", "--v=1"},
		"forbidden beats allowed":         {"--a", "--a --log-secrets", "--a"},
		"forbidden beats the chart":       {"--a -insecure", "--a -insecure", "--a"},
		"a switch takes no value":         {"serve", "--quiet serve", inSync},
		"a swallowed operand":             {"serve", "--v serve", "serve"},
		"an operand stays an operand":     {"--a --insecure=1 serve", "", "serve --a"},
	} {
		if c.want == inSync {
			c.want = c.live
		}
		if got := strings.Join(policy.reconcile(strings.Fields(c.declared), strings.Fields(c.live)), " "); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestARepairIsInSyncAndHasNothingForbidden(t *testing.T) {
	words := rapid.SliceOf(rapid.SampledFrom([]string{"--a", "--a=1", "-a", "--b=", "--v", "--v=2", "--quiet", "--insecure", "--insecure=1", "--", "-", "-1", "x", ""}))
	rapid.Check(t, func(t *rapid.T) {
		declared := words.Draw(t, "declared")
		repair := policy.reconcile(declared, words.Draw(t, "live"))
		if again := policy.reconcile(declared, repair); !slices.Equal(again, repair) {
			t.Fatalf("the repair %q is repaired to %q", repair, again)
		}
		if meaning(policy.parse(repair))["--insecure"] != nil {
			t.Fatalf("the repair %q has a forbidden flag", repair)
		}
	})
}

func TestOrderAndSpellingDoNotMatter(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		names := rapid.SliceOfDistinct(rapid.StringMatching(`--x[a-c]{0,3}`), rapid.ID).Draw(t, "names")
		var declared, live []string
		for _, name := range names {
			declared = append(declared, name+"=value"+name)
		}
		for _, name := range rapid.Permutation(names).Draw(t, "order") {
			live = append(live, rapid.SampledFrom([][]string{{name + "=value" + name}, {name, "value" + name}}).Draw(t, name)...)
		}
		if got := policy.reconcile(declared, live); !slices.Equal(got, live) {
			t.Fatalf("%q was repaired to %q", live, got)
		}
	})
}
