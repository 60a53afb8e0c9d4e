package authorcmd

import (
	"fmt"
	"strings"

	"github.com/skeg-operator/skeg/internal/cli/show"
	"github.com/skeg-operator/skeg/internal/yamlfile"
)

type validateReport struct {
	Valid    bool      `json:"valid"`
	Watches  int       `json:"watches"`
	Problems []finding `json:"problems"`
}

type finding struct {
	yamlfile.Position
	Severity string `json:"severity"`
	Message  string `json:"message"`
}

const (
	severityError   = "error"
	severityWarning = "warning"
)

func newValidateReport(problems yamlfile.Problems, watchCount int, strict bool) validateReport {
	report := validateReport{Valid: problems.Worst() == yamlfile.Advice && (!strict || len(problems) == 0), Watches: watchCount, Problems: []finding{}}
	for _, problem := range problems {
		severity := severityError
		if problem.Severity == yamlfile.Advice {
			severity = severityWarning
		}
		report.Problems = append(report.Problems, finding{problem.Position, severity, problem.Cause})
	}
	return report
}

// text has a compiler's form, which editors can jump through.
func (r validateReport) text(file string, colours show.Palette) string {
	var text strings.Builder
	totals := map[string]int{}
	colour := map[string]string{severityError: show.Red, severityWarning: show.Yellow}
	for _, problem := range r.Problems {
		totals[problem.Severity]++
		message := show.Printable(strings.Join(strings.Split(strings.TrimSpace(problem.Message), "\n"), " "))
		fmt.Fprintf(&text, "%s: %s: %s\n", problem.Position, colours.Paint(colour[problem.Severity], problem.Severity), message)
	}
	if r.Valid {
		fmt.Fprintf(&text, "%s is valid: %s", file, show.Count(r.Watches, "watch"))
	} else {
		fmt.Fprintf(&text, "%s is not valid: %s", file, show.Count(totals[severityError], severityError))
	}
	if warnings := totals[severityWarning]; warnings > 0 {
		text.WriteString(", " + show.Count(warnings, severityWarning))
	}
	return text.String() + "\n"
}
