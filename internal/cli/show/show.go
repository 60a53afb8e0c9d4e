// Package show prints what the commands have found, for people and for programs.
package show

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode"

	"github.com/spf13/cobra"
	"golang.org/x/term"
	"sigs.k8s.io/yaml"
)

// Choice is a flag that takes one of a few words.
type Choice struct {
	Value   string
	allowed []string
}

// String implements pflag.Value.
func (c *Choice) String() string { return c.Value }

// Type implements pflag.Value.
func (c *Choice) Type() string { return strings.Join(c.allowed, "|") }

// Set implements pflag.Value.
func (c *Choice) Set(value string) error {
	value = strings.ToLower(value)
	if !slices.Contains(c.allowed, value) {
		return errors.New("use " + strings.Join(c.allowed, " or "))
	}
	c.Value = value
	return nil
}

// AddFlag adds the flag to a command.
func (c *Choice) AddFlag(command *cobra.Command, name, short, usage string, allowed ...string) {
	c.allowed = allowed
	command.Flags().VarP(c, name, short, usage)
	cobra.CheckErr(command.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(allowed, cobra.ShellCompDirectiveNoFileComp)))
}

// Format is the -o flag.
type Format struct{ Choice }

// AddFlag adds the flag to a command.
func (f *Format) AddFlag(command *cobra.Command) {
	f.Choice.AddFlag(command, "output", "o", "print for programs, not for people", "json", "yaml")
}

// ForPeople reports whether the flag was left out.
func (f *Format) ForPeople() bool {
	return f.Value == ""
}

// Print writes a report as JSON or YAML, or else what text returns.
func (f *Format) Print(out io.Writer, report any, text func() string) error {
	var encoded []byte
	var err error
	switch f.Value {
	case "json":
		encoded, err = json.MarshalIndent(report, "", "  ")
		encoded = append(encoded, '\n')
	case "yaml":
		encoded, err = yaml.Marshal(report)
	default:
		encoded = []byte(text())
	}
	if err == nil {
		_, err = out.Write(encoded)
	}
	return err
}

// Table aligns some rows.
func Table(rows [][]string) string {
	var aligned, text strings.Builder
	writer := tabwriter.NewWriter(&aligned, 0, 0, 3, ' ', 0)
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = Printable(cell)
		}
		_, _ = fmt.Fprintln(writer, strings.Join(cells, "\t"))
	}
	_ = writer.Flush()
	for line := range strings.Lines(aligned.String()) {
		text.WriteString(strings.TrimRight(line, " \n") + "\n")
	}
	return text.String()
}

// Printable keeps text from a chart or a cluster on one line, and from driving the terminal.
func Printable(text string) string {
	var safe strings.Builder
	for _, c := range text {
		if unicode.IsControl(c) {
			safe.WriteString(strings.Trim(strconv.QuoteRune(c), "'"))
		} else {
			safe.WriteRune(c)
		}
	}
	return safe.String()
}

// Count returns a number with its noun.
func Count(n int, noun string) string {
	switch {
	case n == 1:
		return "1 " + noun
	case strings.HasSuffix(noun, "ry"):
		return fmt.Sprintf("%d %sies", n, strings.TrimSuffix(noun, "y"))
	case strings.HasSuffix(noun, "ch"):
		return fmt.Sprintf("%d %ses", n, noun)
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// Warnf prints a warning to the standard error.
func Warnf(command *cobra.Command, format string, args ...any) {
	command.PrintErrln("Warning: " + Printable(fmt.Sprintf(format, args...)))
}

func isTerminal(out io.Writer) bool {
	file, ok := out.(*os.File)
	return ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"
}

// Palette colours text if it is true.
type Palette bool

// The colours, as a terminal numbers them.
const (
	Bold   = "1"
	Red    = "31"
	Green  = "32"
	Yellow = "33"
	Cyan   = "36"
)

// PaletteFor colours the output of a terminal, unless NO_COLOR is set.
func PaletteFor(out io.Writer) Palette {
	return Palette(os.Getenv("NO_COLOR") == "" && isTerminal(out))
}

// Paint returns a text in a colour.
func (p Palette) Paint(colour, text string) string {
	if !p || colour == "" {
		return text
	}
	return "\x1b[" + colour + "m" + text + "\x1b[0m"
}
