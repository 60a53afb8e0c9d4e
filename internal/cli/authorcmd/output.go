package authorcmd

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode"

	"github.com/spf13/cobra"
	"golang.org/x/term"
	"sigs.k8s.io/yaml"
)

// choice is a flag that takes one of a few words.
type choice struct {
	value   string
	allowed []string
}

func (c *choice) String() string { return c.value }
func (c *choice) Type() string   { return strings.Join(c.allowed, "|") }

func (c *choice) Set(value string) error {
	value = strings.ToLower(value)
	if !slices.Contains(c.allowed, value) {
		return errors.New("use " + strings.Join(c.allowed, " or "))
	}
	c.value = value
	return nil
}

func (c *choice) addFlag(command *cobra.Command, name, short, usage string, allowed ...string) {
	c.allowed = allowed
	command.Flags().VarP(c, name, short, usage)
	cobra.CheckErr(command.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(allowed, cobra.ShellCompDirectiveNoFileComp)))
}

// format is the -o flag.
type format struct{ choice }

func (f *format) addFlag(command *cobra.Command) {
	f.choice.addFlag(command, "output", "o", "print for programs, not for people", "json", "yaml")
}

func (f *format) forPeople() bool {
	return f.value == ""
}

// print writes a report as JSON or YAML, or else what text returns.
func (f *format) print(out io.Writer, report any, text func() string) error {
	var encoded []byte
	var err error
	switch f.value {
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

// identity names an object in a report.
type identity struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Namespace  string `json:"namespace,omitempty"`
	Name       string `json:"name"`
}

func (i identity) String() string {
	return printable(i.Kind + " " + path.Join(i.Namespace, i.Name))
}

// within names an object briefly, among others of one namespace.
func (i identity) within(namespace string) string {
	if i.Namespace == "" || i.Namespace == namespace {
		return printable(i.Kind + "/" + i.Name)
	}
	return printable(i.Kind + "/" + i.Name + " in " + i.Namespace)
}

func table(rows [][]string) string {
	var aligned, text strings.Builder
	writer := tabwriter.NewWriter(&aligned, 0, 0, 3, ' ', 0)
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = printable(cell)
		}
		_, _ = fmt.Fprintln(writer, strings.Join(cells, "\t"))
	}
	_ = writer.Flush()
	for line := range strings.Lines(aligned.String()) {
		text.WriteString(strings.TrimRight(line, " \n") + "\n")
	}
	return text.String()
}

// printable keeps text from a chart or a cluster on one line, and from driving the terminal.
func printable(text string) string {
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

func count(n int, noun string) string {
	switch {
	case n == 1:
		return "1 " + noun
	case strings.HasSuffix(noun, "ch"):
		return fmt.Sprintf("%d %ses", n, noun)
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

func warnf(command *cobra.Command, format string, args ...any) {
	command.PrintErrln("Warning: " + printable(fmt.Sprintf(format, args...)))
}

func isTerminal(out io.Writer) bool {
	file, ok := out.(*os.File)
	return ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"
}

// palette colours text if it is true.
type palette bool

// The colours, as a terminal numbers them.
const (
	bold   = "1"
	red    = "31"
	green  = "32"
	yellow = "33"
	cyan   = "36"
)

func paletteFor(out io.Writer) palette {
	return palette(os.Getenv("NO_COLOR") == "" && isTerminal(out))
}

func (p palette) paint(colour, text string) string {
	if !p || colour == "" {
		return text
	}
	return "\x1b[" + colour + "m" + text + "\x1b[0m"
}
