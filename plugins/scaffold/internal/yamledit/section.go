package yamledit

import (
	"fmt"
	"slices"
	"strings"
)

// The comments that enclose a section. Each is followed by the section's name.
const (
	BeginMarker = "# skeg-sdk:begin "
	EndMarker   = "# skeg-sdk:end "
)

// SetSection keeps items between two named comments in the list at key. It replaces what is between
// them, or appends a new section.
func SetSection(text, key, name, items string) (string, error) {
	section := BeginMarker + name + "\n" + items + EndMarker + name + "\n"
	lines := split(text)
	find := func(marker string) int {
		return slices.IndexFunc(lines, func(line string) bool { return strings.TrimSpace(line) == marker+name })
	}
	first, last := find(BeginMarker), find(EndMarker)
	switch {
	case first < 0 && last < 0:
		return Append(text, key, section)
	case first < 0 || last < first:
		return "", fmt.Errorf("the comments %q and %q must both be there, in that order", BeginMarker+name, EndMarker+name)
	}
	// Formatters move comments, so the items' own indentation counts.
	indent := indentation(lines[first])
	for _, line := range lines[first:last] {
		if strings.HasPrefix(strings.TrimSpace(line), "-") {
			indent = indentation(line)
			break
		}
	}
	return strings.Join(slices.Replace(lines, first, last+1, indented(section, indent)), ""), nil
}
