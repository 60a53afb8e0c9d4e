package route

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/skeg-operator/skeg/test/property"
)

func TestFind(t *testing.T) {
	one, two, three := Chart{"1.0.0", "1.x"}, Chart{"2.0.0", "1.x || 2.x"}, Chart{"3.0.0", "2.x || 3.x"}
	for name, c := range map[string]struct {
		from    string
		to      Chart
		shipped []Chart
		want    string
	}{
		"with no limit":                      {"1.0.0", Chart{Version: "9.0.0"}, []Chart{two}, "9.0.0"},
		"straight":                           {"2.0.0", three, []Chart{one, two}, "3.0.0"},
		"by one stop":                        {"1.0.0", three, []Chart{one, two}, "2.0.0 3.0.0"},
		"by two":                             {"1.0.0", Chart{"4.0.0", "3.x"}, []Chart{three, one, two}, "2.0.0 3.0.0 4.0.0"},
		"by the last of two that would do":   {"1.0.0", three, []Chart{two, {"2.5.0", ">=1"}}, "2.5.0 3.0.0"},
		"by the fewest":                      {"1.0.0", three, []Chart{two, {"2.5.0", "2.x"}}, "2.0.0 3.0.0"},
		"the stop is not shipped":            {"1.0.0", three, []Chart{one}, ""},
		"the stop cannot be reached":         {"0.9.0", three, []Chart{one, two}, ""},
		"a step back that is not allowed":    {"3.0.0", two, []Chart{one, three}, ""},
		"back by a stop":                     {"3.0.0", Chart{"1.0.0", "<3"}, []Chart{{Version: "2.0.0"}}, "2.0.0 1.0.0"},
		"never past the end and back":        {"1.0.0", Chart{"2.0.0", "3.x"}, []Chart{{Version: "3.0.0"}}, ""},
		"from a pre-release":                 {"2.1.0-rc.1", three, nil, "3.0.0"},
		"from a version that cannot be read": {"latest", three, []Chart{two}, ""},
	} {
		if got := strings.Join(Find(c.from, c.to, c.shipped), " "); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestNewest(t *testing.T) {
	versions := []string{"1.10.0", "2.0.0", "1.9.0", "3.0.0-rc.1"}
	for text, want := range map[string]string{"1.x": "1.10.0", "1": "1.10.0", "1.9": "1.9.0", ">=1": "2.0.0", "3.0.0-rc.1": "3.0.0-rc.1", "4.x": ""} {
		r, err := ParseRange(text)
		if got := r.Newest(versions); err != nil || got != want {
			t.Errorf("%s: got %q, %v", text, got, err)
		}
	}
}

// fewestSteps tries every choice of stops. It returns 0 if there is no way.
func fewestSteps(from string, to Chart, shipped []Chart) int {
	if to.Takes(from) {
		return 1
	}
	fewest := 0
	for _, stop := range shipped {
		if Compare(stop.Version, from)*Compare(to.Version, stop.Version) <= 0 || !stop.Takes(from) {
			continue
		}
		if rest := fewestSteps(stop.Version, to, shipped); rest > 0 && (fewest == 0 || rest+1 < fewest) {
			fewest = rest + 1
		}
	}
	return fewest
}

func TestAWayIsAllowedShortestAndTheSameFromEachStop(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		var shipped []Chart
		for major := 1; major <= 7; major++ {
			below, above := rapid.IntRange(0, 2).Draw(t, "below"), rapid.IntRange(0, 2).Draw(t, "above")
			shipped = append(shipped, Chart{fmt.Sprintf("%d.0.0", major), fmt.Sprintf(">=%d <=%d", max(0, major-below), major+above)})
		}
		shipped = rapid.Permutation(shipped).Draw(t, "shipped")
		from, to := shipped[0].Version, shipped[1]
		way := Find(from, to, shipped)
		if want := fewestSteps(from, to, shipped); len(way) != want {
			t.Fatalf("got %q, want %d steps", way, want)
		}
		for i, version := range way {
			stop := shipped[slices.IndexFunc(shipped, func(c Chart) bool { return c.Version == version })]
			if rest := Find(from, to, shipped); !stop.Takes(from) || !slices.Equal(rest, way[i:]) {
				t.Fatalf("%q goes from %s to %+v, and the way from there is %q", way, from, stop, rest)
			}
			from = version
		}
	})
}
