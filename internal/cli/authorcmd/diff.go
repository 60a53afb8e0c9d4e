package authorcmd

import (
	"errors"

	"github.com/spf13/cobra"
	"k8s.io/client-go/rest"

	"github.com/skeg-operator/skeg/internal/inspect"
)

type diffOptions struct {
	survey  survey
	compare bool
}

func diffCommand(program func(*rest.Config) (Program, error)) *cobra.Command {
	o := diffOptions{survey: survey{project: project{configure: program}}}
	command := &cobra.Command{
		Use:   "diff [KIND/NAME... | KIND [NAME...]]",
		Short: "Show how a cluster has drifted from its releases",
		Long: `Show how the objects of custom resources have drifted from their deployed releases: what a repair would
change, and who made the edit. With no argument, every watched resource in the namespace is checked.

Nothing is written, and Skeg need not be running, so this also previews a move from helm-operator. Repairs are
tried as server-side dry runs, which need the right to update the objects. Values of Secrets are masked.

The exit status is 0 with no drift, 1 with drift, and 2 after an error.`,
		Example: `  # One resource
  skeg diff shop/corner -n retail

  # What each built-in strategy makes of it
  skeg diff shop/corner -n retail --compare

  # Everything that watches.yaml covers, as JSON
  skeg diff -A -o json`,
		Args: cobra.ArbitraryArgs,
	}
	exitByDifference(command, o.run)
	o.survey.addFlags(command)
	command.Flags().BoolVar(&o.compare, "compare", false, "show the verdicts of the strategy in use and of semantic, spec-hash and dry-run-hash side by side")
	return command
}

// run reports all that it could check, even beside an error.
func (o *diffOptions) run(command *cobra.Command, args []string) (drifted bool, err error) {
	s := &o.survey
	targets, err := parseTargets(args)
	if err != nil {
		return false, err
	}
	inspector, err := s.open(command)
	if err != nil {
		return false, err
	}
	defer inspector.Close()
	resources, notFound := s.find(command, targets)
	if len(resources) == 0 && notFound != nil {
		return false, notFound
	}
	items, err := inspectEach(command, "Checked", resources, func(r sample) comparedResource {
		item, err := o.inspectOne(command.Context(), inspector, r)
		// One that was asked for by name must have a release.
		if errors.Is(err, inspect.ErrNotDeployed) && !byName(targets) {
			item.Skipped = err.Error()
		} else if err != nil {
			item.Error = err.Error()
		}
		return item
	})
	if err != nil {
		return false, err
	}
	report := newDiffReport(items)
	if err := s.format.print(command.OutOrStdout(), report, func() string { return report.text(s.palette(command)) }); err != nil {
		return false, err
	}
	if s.format.forPeople() && len(resources) > 0 {
		command.PrintErrln(report.summary())
	}
	return report.Drifted > 0, errors.Join(notFound, report.failures())
}
