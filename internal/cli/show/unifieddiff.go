package show

import (
	"slices"
	"strings"

	"github.com/pmezard/go-difflib/difflib"
	"sigs.k8s.io/yaml"
)

// UnifiedDiff runs in kubectl diff's direction: from what is there to what would be.
func UnifiedDiff(before, after map[string]any, beforeName, afterName string) (string, error) {
	var sides [2][]string
	for i, object := range []map[string]any{before, after} {
		if object == nil {
			continue
		}
		text, err := yaml.Marshal(object)
		if err != nil {
			return "", err
		}
		sides[i] = slices.Collect(strings.Lines(string(text)))
	}
	return difflib.GetUnifiedDiffString(difflib.UnifiedDiff{A: sides[0], B: sides[1], FromFile: beforeName, ToFile: afterName, Context: 3})
}

var diffColours = map[byte]string{'-': Red, '+': Green, '@': Cyan}

// PaintedDiff colours each line of a unified diff.
func PaintedDiff(diff string, colours Palette) string {
	var text strings.Builder
	for line := range strings.Lines(diff) {
		text.WriteString(colours.Paint(diffColours[line[0]], Printable(strings.TrimSuffix(line, "\n"))) + "\n")
	}
	return text.String()
}

// IndentedDiff leaves out the first two lines, which only name the sides.
func IndentedDiff(diff string, colours Palette) string {
	var text strings.Builder
	for _, line := range slices.Collect(strings.Lines(diff))[min(strings.Count(diff, "\n"), 2):] {
		text.WriteString("  " + colours.Paint(diffColours[line[0]], "    "+Printable(strings.TrimSuffix(line, "\n"))) + "\n")
	}
	return text.String()
}
