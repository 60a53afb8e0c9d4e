package pointer

import (
	"regexp"
	"strings"
)

// foreignStep is one step in JSONPath, jq or dotted notation: ['key'], "key", [item] or a bare name.
var foreignStep = regexp.MustCompile(`\[["']([^\]]*)["']\]|"([^"]*)"|\[([^\]]*)\]|((?:\\\.|[^./\["])+)`)

var filterNoise = strings.NewReplacer("?(@.", "", "==", "=", ")", "", `"`, "", "'", "", " ", "")

// respell guesses which pointer was meant by a path in another notation. The
// guess is only ever shown in an error.
func respell(text string) string {
	text = strings.TrimLeft(strings.Trim(text, "{}"), "$#./")
	first, _, _ := strings.Cut(text, "/")
	dotted := strings.Contains(first, ".")

	var pattern Pattern
	last := 0
	for _, at := range foreignStep.FindAllStringSubmatchIndex(text, -1) {
		group := func(n int) string { return text[max(at[2*n], 0):max(at[2*n+1], 0)] }
		name := unescaper.Replace(strings.ReplaceAll(group(1)+group(2)+group(4), `\.`, "."))
		gap, end := text[last:at[0]], len(pattern)-1
		last = at[1]
		switch {
		case name == "":
			pattern = append(pattern, respellItem(group(3)))
		case pattern.metadataKey() >= 0, !dotted && gap == "." && end >= 0 && pattern[end].Name != "":
			pattern[end].Name += gap + name
		default:
			pattern = append(pattern, Segment{Name: name})
		}
	}
	return pattern.String()
}

func respellItem(item string) Segment {
	item = filterNoise.Replace(item)
	if key, value, paired := strings.Cut(item, "="); paired {
		return Segment{Key: key, Value: unescaper.Replace(value)}
	}
	return Segment{Any: item == "" || item == "*", Name: item}
}
