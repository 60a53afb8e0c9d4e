package admincmd

import (
	"fmt"
	"strings"
	"time"

	"github.com/skeg-operator/skeg/internal/cli/show"
)

type historyReport struct {
	Items []item `json:"items"`
}

// valueWidth is how much of a value the text shows. JSON has all of it.
const valueWidth = 200

func (r historyReport) text() string {
	var text strings.Builder
	sources := sourcesOf(r.Items)
	for _, source := range sources {
		if len(sources) > 1 {
			text.WriteString("From the operator in the namespace " + source + ":\n")
		}
		for _, i := range r.Items {
			if i.OperatorNamespace == source {
				text.WriteString(i.text())
			}
		}
	}
	return text.String()
}

func (i item) text() string {
	text := show.Printable(fmt.Sprintf("#%d  %s  %s  %s", i.Number, i.Time.UTC().Format(time.RFC3339), i.Resource, i.summary())) + "\n"
	for _, line := range i.details() {
		text += "    " + show.Printable(line) + "\n"
	}
	return text
}

func (i item) summary() string {
	if !i.IsEdit() {
		return i.Message
	}
	edit := "an edit to"
	if i.Deleted {
		edit = "the deletion of"
	}
	summary := fmt.Sprintf("%s undid %s %s", i.Cause, edit, i.Object)
	if len(i.Managers) > 0 {
		summary += " by " + strings.Join(i.Managers, ", ")
	}
	return summary
}

func (i item) details() []string {
	var lines []string
	for _, change := range i.Changes {
		lines = append(lines, change.Describe(valueWidth))
	}
	if i.Omitted > 0 {
		lines = append(lines, fmt.Sprintf("and %d more, which are only in the operator's log", i.Omitted))
	}
	if i.Repeats > 0 {
		lines = append(lines, fmt.Sprintf("%d times since %s", i.Repeats+1, i.Since.UTC().Format(time.RFC3339)))
	}
	if i.Unconfirmed {
		lines = append(lines, "the write got no answer, and may not have taken effect")
	}
	return lines
}
