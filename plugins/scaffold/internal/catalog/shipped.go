package catalog

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	sigsyaml "sigs.k8s.io/yaml"

	"github.com/skeg-operator/skeg/internal/route"
)

// Charts are those that one version of an operator ships, by kind. Each kind's latest is first.
type Charts map[string][]route.Chart

// Shipped has the charts of each version of an operator, as far as they are known.
type Shipped map[string]Charts

// ParseShipped reads the YAML of a [Shipped], which may be empty.
func ParseShipped(content []byte) (Shipped, error) {
	var read Shipped
	if err := sigsyaml.UnmarshalStrict(content, &read); err != nil {
		return nil, err
	}
	shipped := Shipped{}
	for version, charts := range read {
		maps.DeleteFunc(charts, func(_ string, ofKind []route.Chart) bool { return len(ofKind) == 0 })
		shipped[strings.TrimPrefix(version, "v")] = charts
	}
	return shipped, nil
}

// limitsUpgrades reports whether there is any chart version from which the latest of its kind cannot be reached straight.
func (c Charts) limitsUpgrades() bool {
	for _, charts := range c {
		if charts[0].From != "" {
			return true
		}
	}
	return false
}

// CheckStep returns an error if an upgrade of the operator from one version to another may leave a release with no upgrade path.
func (s Shipped) CheckStep(from, to string) error {
	before, isKnown := s[from]
	if !isKnown && s[to].limitsUpgrades() {
		return fmt.Errorf("the charts of version %s are not known, so they may have no upgrade path in %s", from, to)
	}
	for _, kind := range slices.Sorted(maps.Keys(s[to])) {
		was, is := before[kind], s[to][kind]
		for _, chart := range was {
			hadPath := route.Find(chart.Version, was[0], was) != nil
			if hadPath && route.Find(chart.Version, is[0], is) == nil {
				return fmt.Errorf("version %s runs the chart %s of %s, from which %s has no way to its %s", from, chart.Version, kind, to, is[0].Version)
			}
		}
	}
	return nil
}

// SkipRange returns the earlier versions of the operator that may go straight to one, or "" for none.
func (s Shipped) SkipRange(version string) string {
	if !s[version].limitsUpgrades() {
		return "<" + version
	}
	skipRange := ""
	for _, earlier := range slices.Backward(slices.SortedFunc(maps.Keys(s), route.Compare)) {
		if route.Compare(earlier, version) >= 0 {
			continue
		}
		if s.CheckStep(earlier, version) != nil {
			break
		}
		skipRange = ">=" + earlier + " <" + version
	}
	return skipRange
}
