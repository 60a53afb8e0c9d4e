// Package route chooses a chart's version, and the way to it. It is pure.
package route

import (
	"fmt"
	"slices"

	"github.com/Masterminds/semver/v3"
)

// Chart is one version of a chart.
type Chart struct {
	Version string `json:"version"`
	// From is its `upgrade.from`: the versions from which it may be reached. Empty stands for any.
	From string `json:"from,omitempty"`
}

// Range is some versions, such as 2.x or ">=1 <3". The zero value is all.
type Range struct{ constraints *semver.Constraints }

// ParseRange reads a version or a range, as Helm does.
func ParseRange(text string) (Range, error) {
	if text == "" {
		return Range{}, nil
	}
	constraints, err := semver.NewConstraint(text)
	if err != nil {
		return Range{}, fmt.Errorf(`%.60q is no version or range such as 2.1.0, 2.x or ">=1 <3"`, text)
	}
	return Range{constraints}, nil
}

// Has reports whether a version is in the range. A pre-release is only if the range names one.
func (r Range) Has(version string) bool {
	if r.constraints == nil {
		return true
	}
	parsed, err := semver.NewVersion(version)
	return err == nil && r.constraints.Check(parsed)
}

// Compare orders two versions. One that cannot be read comes first.
func Compare(a, b string) int {
	return parse(a).Compare(parse(b))
}

func parse(version string) *semver.Version {
	parsed, err := semver.NewVersion(version)
	if err != nil {
		return semver.New(0, 0, 0, "0", "")
	}
	return parsed
}

// Newest returns the highest of some versions that is in the range, or "".
func (r Range) Newest(versions []string) string {
	within := slices.DeleteFunc(slices.Clone(versions), func(version string) bool { return !r.Has(version) })
	if len(within) == 0 {
		return ""
	}
	return slices.MaxFunc(within, Compare)
}

// Takes reports whether a release of some version may move straight to the chart. A pre-release counts as the version that it leads to.
func (c Chart) Takes(version string) bool {
	if c.From == "" || version == c.Version {
		return true
	}
	from, err := ParseRange(c.From)
	// Taking the pre-release off cannot fail.
	released, _ := parse(version).SetPrerelease("")
	return err == nil && (from.Has(version) || from.Has(released.String()))
}

// Find returns the versions through which a release gets to a chart, which is the last of them. It returns nil if there is no way.
//
// The way has the fewest stops and, of such ways, the ones nearest to its end. It stops only at shipped charts that lie between
// its two ends, in their order: going past a version and back would run migrations that nobody has asked for.
func Find(from string, to Chart, shipped []Chart) []string {
	direction := Compare(to.Version, from)
	isBefore := func(a, b string) bool { return direction*Compare(b, a) > 0 }
	stops := slices.DeleteFunc(slices.Clone(shipped), func(c Chart) bool { return !isBefore(from, c.Version) || !isBefore(c.Version, to.Version) })
	slices.SortFunc(stops, func(a, b Chart) int { return direction * Compare(b.Version, a.Version) })

	// ways[i] leads from stops[i], which it begins with, to the end.
	var ways [][]string
	shortestFrom := func(version string) []string {
		if to.Takes(version) {
			return []string{to.Version}
		}
		var shortest []string
		for i, way := range ways {
			if way != nil && stops[i].Takes(version) && (shortest == nil || len(way) < len(shortest)) {
				shortest = way
			}
		}
		return shortest
	}
	for _, stop := range stops {
		way := shortestFrom(stop.Version)
		if way != nil {
			way = append([]string{stop.Version}, way...)
		}
		ways = append(ways, way)
	}
	return shortestFrom(from)
}

// Reachable returns the versions of those charts that a release can get to, lowest first, less its own.
func Reachable(from string, charts, shipped []Chart) []string {
	var versions []string
	for _, c := range charts {
		if c.Version != from && Find(from, c, shipped) != nil {
			versions = append(versions, c.Version)
		}
	}
	slices.SortFunc(versions, Compare)
	return slices.Compact(versions)
}
