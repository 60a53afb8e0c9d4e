package authorcmd

import (
	"fmt"
	"strings"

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
func (r validateReport) text(file string, colours palette) string {
	var text strings.Builder
	totals := map[string]int{}
	colour := map[string]string{severityError: red, severityWarning: yellow}
	for _, problem := range r.Problems {
		totals[problem.Severity]++
		message := printable(strings.Join(strings.Split(strings.TrimSpace(problem.Message), "\n"), " "))
		fmt.Fprintf(&text, "%s: %s: %s\n", problem.Position, colours.paint(colour[problem.Severity], problem.Severity), message)
	}
	if r.Valid {
		fmt.Fprintf(&text, "%s is valid: %s", file, count(r.Watches, "watch"))
	} else {
		fmt.Fprintf(&text, "%s is not valid: %s", file, count(totals[severityError], severityError))
	}
	if warnings := totals[severityWarning]; warnings > 0 {
		text.WriteString(", " + count(warnings, severityWarning))
	}
	return text.String() + "\n"
}
