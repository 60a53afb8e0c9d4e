package rbac

import (
	"regexp"
	"strconv"
	"strings"
)

// Format writes sections as the items of a role's rules, each under a comment with its reason.
func Format(sections ...Section) string {
	var text strings.Builder
	for _, section := range sections {
		if len(section.Rules) > 0 {
			text.WriteString("# " + section.Reason + "\n")
		}
		for _, r := range section.Rules {
			prefix := "- "
			field := func(name string, values []string) {
				if len(values) > 0 {
					text.WriteString(prefix + name + ": " + list(values) + "\n")
					prefix = "  "
				}
			}
			field("apiGroups", r.APIGroups)
			field("resources", r.Resources)
			field("resourceNames", r.ResourceNames)
			field("nonResourceURLs", r.NonResourceURLs)
			field("verbs", r.Verbs)
		}
	}
	return text.String()
}

// plainWord matches what reads back as the same string without quotes, unless it is a yamlKeyword.
var (
	plainWord   = regexp.MustCompile(`^[a-z][a-z0-9./-]*$`)
	yamlKeyword = regexp.MustCompile(`^(y|n|yes|no|on|off|true|false|null)$`)
)

func list(values []string) string {
	words := make([]string, len(values))
	for i, value := range values {
		words[i] = value
		if !plainWord.MatchString(value) || yamlKeyword.MatchString(value) {
			words[i] = strconv.QuoteToASCII(value)
		}
	}
	return "[" + strings.Join(words, ", ") + "]"
}
