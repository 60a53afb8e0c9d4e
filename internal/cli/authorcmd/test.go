package authorcmd

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skeg-operator/skeg/internal/cli/exit"
	"github.com/skeg-operator/skeg/internal/cli/project"
	"github.com/skeg-operator/skeg/internal/cli/show"
)

type testOptions struct {
	project project.Project
	samples project.Samples
	format  show.Format
}

func testCommand() *cobra.Command {
	o := testOptions{samples: project.Samples{Namespace: "default"}}
	command := &cobra.Command{
		Use:   "test FILE...",
		Short: "Check what a policy does about edits, with no cluster",
		Long: `Check what the watches file, and a policy if one is given, do about edits. Each file is a list of cases:

  - name: memory may be raised
    resource: config/samples/shop.yaml   # or the resource itself; by default one with no spec
    object: Deployment/corner            # or just the kind, if only one is rendered
    edit: {spec: {replicas: 5}}          # a map to merge, a JSON patch, or: delete
    by: vpa-updater                      # the field manager; by default kubectl-edit
    at: 2030-01-31T22:00:00Z             # the time; by default now
    expect: left                         # or reverted, reported, partly-reverted

The chart is rendered, and the real strategies judge the edit. There is no server, so defaults, admission and
immutable fields play no part; skeg diff shows those.

The exit status is 1 if a case fails, and 2 after an error.`,
		Example: `  skeg test drift-tests.yaml
  skeg test drift-tests.yaml --policy-file policy.yaml`,
		Args: cobra.ArbitraryArgs,
	}
	exit.ByDifference(command, o.run)
	o.project.AddFlags(command)
	o.samples.AddAPIFlag(command)
	o.format.AddFlag(command)
	return command
}

type testReport struct {
	Passed int          `json:"passed"`
	Failed int          `json:"failed"`
	Items  []testResult `json:"items"`
	// Unknown is what no case can tell.
	Unknown string `json:"unknown"`
}

const unknownOffline = "With no server, no default was filled in, no webhook or validation ran, and no field was immutable."

type testResult struct {
	Name     string `json:"name"`
	Passed   bool   `json:"passed"`
	Expected fate   `json:"expected"`
	Got      fate   `json:"got,omitempty"`
	// Because says which settings decided, and Notes what a server might change about that.
	Because []string `json:"because,omitempty"`
	Notes   []string `json:"notes,omitempty"`
	Error   string   `json:"error,omitempty"`
}

func (o *testOptions) run(command *cobra.Command, files []string) (failed bool, err error) {
	if len(files) == 0 {
		return false, errors.New("name a file of cases; see skeg test --help")
	}
	if err := o.project.Load(command); err != nil {
		return false, err
	}
	programs, err := o.project.StartStrategies()
	if err != nil {
		return false, err
	}
	defer programs.Close()
	var cases []testCase
	for _, file := range files {
		more, err := readCases(file)
		if err != nil {
			return false, err
		}
		cases = append(cases, more...)
	}
	report, broken := testReport{Unknown: unknownOffline}, 0
	for _, c := range cases {
		result := o.runCase(command, programs, c)
		report.Items = append(report.Items, result)
		switch {
		case result.Passed:
			report.Passed++
		case result.Error != "":
			broken++
			fallthrough
		default:
			report.Failed++
		}
	}
	err = o.format.Print(command.OutOrStdout(), report, func() string { return report.text(show.PaletteFor(command.OutOrStdout())) })
	if err == nil && broken > 0 {
		err = fmt.Errorf("%s could not be run", show.Count(broken, "case"))
	}
	return report.Failed > 0, err
}

func (o *testOptions) runCase(command *cobra.Command, programs project.Strategies, c testCase) testResult {
	result := testResult{Name: c.Name, Expected: c.Expect}
	s, err := c.sample(command, o.project.Watches, o.samples.Namespace)
	if err == nil {
		err = o.judge(command.Context(), programs, c, o.project.Govern(s), &result)
	}
	if err != nil {
		result.Error = err.Error()
	}
	result.Passed = err == nil && result.Got == result.Expected
	return result
}

func (o *testOptions) judge(ctx context.Context, programs project.Strategies, c testCase, g project.Governed, result *testResult) error {
	rendered, err := o.project.Render(ctx, g, o.samples.APIVersions)
	if err != nil {
		return fmt.Errorf("rendering %s: %w", show.Identify(g.Resource), err)
	}
	e, err := newEdit(c, g, rendered.Objects)
	if err != nil {
		return err
	}
	result.Notes = notesOn(g.Sample, false)
	return e.judge(ctx, programs, result)
}

func (r testReport) text(colours show.Palette) string {
	var text strings.Builder
	for _, item := range r.Items {
		details := item.Notes
		switch {
		case item.Passed:
			fmt.Fprintf(&text, "%s  %s\n", colours.Paint(show.Green, "ok  "), show.Printable(item.Name))
		case item.Error != "":
			fmt.Fprintf(&text, "%s  %s: %s\n", colours.Paint(show.Red, "FAIL"), show.Printable(item.Name), show.Printable(item.Error))
		default:
			fmt.Fprintf(&text, "%s  %s: the edit is %s, and not %s\n", colours.Paint(show.Red, "FAIL"), show.Printable(item.Name), item.Got, item.Expected)
			details = append(item.Because, details...)
		}
		for _, detail := range details {
			fmt.Fprintf(&text, "      %s\n", show.Printable(detail))
		}
	}
	fmt.Fprintf(&text, "%d passed, %d failed. %s\n", r.Passed, r.Failed, r.Unknown)
	return text.String()
}
