package clustercmd

import (
	"errors"

	"github.com/spf13/cobra"
	"k8s.io/client-go/rest"

	"github.com/skeg-operator/skeg/internal/cli/connect"
	"github.com/skeg-operator/skeg/internal/cli/exit"
	"github.com/skeg-operator/skeg/internal/cli/project"
	"github.com/skeg-operator/skeg/internal/cli/show"
	"github.com/skeg-operator/skeg/internal/inspect"
)

type diffOptions struct {
	survey                    survey
	compare, summary, suggest bool
}

func diffCommand(program func(*rest.Config) (project.Program, error)) *cobra.Command {
	o := diffOptions{survey: survey{project: project.Project{Configure: program}}}
	command := &cobra.Command{
		Use:   "diff [KIND/NAME... | KIND [NAME...]]",
		Short: "Show how a cluster has drifted from its releases",
		Long: `Show how the objects of custom resources have drifted from their deployed releases: what a repair would
change, and who made the edit. With no argument, every watched resource in the namespace is checked.

With no watches file, it goes by the running operator's watches and policy. With one, Skeg need not be running.
Nothing is written. Repairs are tried as server-side dry runs, or estimated if you may not update the objects.
Values of Secrets are masked.

The exit status is 0 with no drift, 1 with drift, and 2 after an error.`,
		Example: `  # One resource
  skeg diff shop/corner -n retail

  # What each built-in strategy makes of it
  skeg diff shop/corner -n retail --compare

  # Who has changed what, across the cluster, and the policy that would let them
  skeg diff -A --summary
  skeg diff -A --suggest`,
		Args: cobra.ArbitraryArgs,
	}
	exit.ByDifference(command, o.run)
	o.survey.addFlags(command)
	command.Flags().BoolVar(&o.compare, "compare", false, "show the verdicts of the strategy in use and of semantic, spec-hash and dry-run-hash side by side")
	command.Flags().BoolVar(&o.summary, "summary", false, "count the drift by kind, path and field manager")
	command.Flags().BoolVar(&o.suggest, "suggest", false, "print a policy that would tolerate the drift")
	return command
}

// run reports all that it could check, even beside an error.
func (o *diffOptions) run(command *cobra.Command, args []string) (drifted bool, err error) {
	s := &o.survey
	if o.compare && (o.summary || o.suggest) {
		return false, errors.New("--compare cannot be combined with --summary or --suggest")
	}
	targets, err := connect.ParseTargets(args)
	if err != nil {
		return false, err
	}
	sites, notFound := s.project.Sites(command, targets, s.picker(command, targets))
	if project.IsEmpty(sites) && notFound != nil {
		return false, notFound
	}
	items, err := inspectEach(command, "Checked", sites, func(r subject) comparedResource {
		item, err := o.inspectOne(command.Context(), r)
		// One that was asked for by name must have a release.
		if errors.Is(err, inspect.ErrNotDeployed) && !connect.ByName(targets) {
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
	if err := o.print(command, report); err != nil {
		return false, err
	}
	if s.format.ForPeople() && len(items) > 0 {
		command.PrintErrln(report.summary())
	}
	return report.Drifted > 0, errors.Join(notFound, report.failures())
}

func (o *diffOptions) print(command *cobra.Command, report diffReport) error {
	out, format := command.OutOrStdout(), &o.survey.format
	groups := groupsOf(report.Items)
	switch {
	case o.suggest:
		entries, left := suggestionFor(groups)
		for _, group := range left {
			show.Warnf(command, "no `ignore` can tolerate this: %s", group)
		}
		return format.Print(out, entries, func() string { return suggestionText(entries) })
	case o.summary:
		return format.Print(out, driftSummary{groups}, func() string { return summaryText(groups) })
	}
	return format.Print(out, report, func() string { return report.text(o.survey.palette(command)) })
}
