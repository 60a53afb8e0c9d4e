package yamlfile

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Position is a place in a file. Lines and columns count from 1; zero means the whole file.
type Position struct {
	File   string `json:"file"`
	Line   int    `json:"line,omitempty"`
	Column int    `json:"column,omitempty"`
}

// String returns file:line:column.
func (p Position) String() string {
	if p.Line == 0 {
		return p.File
	}
	return fmt.Sprintf("%s:%d:%d", p.File, p.Line, p.Column)
}

// Severity says what a [Problem] stops.
type Severity int

// The severities, mildest first.
const (
	// Advice stops nothing.
	Advice Severity = iota
	// Unread is text that has no effect, such as an unknown key. The operator starts
	// all the same, as helm-operator does, but `skeg validate` fails.
	Unread
	// Fatal stops the file from loading.
	Fatal
)

// Problem is one thing that is wrong with a file.
type Problem struct {
	Position
	Severity Severity
	Cause    string
}

// String returns file:line:column: cause.
func (p Problem) String() string {
	return p.Position.String() + ": " + p.Cause
}

// Problems are what is wrong with a file. They are an error if one is [Fatal].
type Problems []Problem //nolint:errname // it also holds warnings, and is then no error

// Error lists the problems, one a line.
func (p Problems) Error() string {
	lines := make([]string, len(p))
	for i, problem := range p {
		lines[i] = problem.String()
	}
	return strings.Join(lines, "\n")
}

// Sorted returns the problems in the order of each file. Text that aliases repeat is reported once.
func (p Problems) Sorted() Problems {
	return slices.Compact(slices.SortedFunc(slices.Values(p), func(a, b Problem) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Column, b.Column), cmp.Compare(a.Cause, b.Cause))
	}))
}

// Worst returns the highest severity among the problems, or Advice if there are none.
func (p Problems) Worst() Severity {
	worst := Advice
	for _, problem := range p {
		worst = max(worst, problem.Severity)
	}
	return worst
}
