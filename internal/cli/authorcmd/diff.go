package authorcmd

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/labels"
)

// The exit statuses of diff, which are those of kubectl diff.
const (
	exitDrift   = 1
	exitTrouble = 2
)

type diffOptions struct {
	project       project
	connection    connection
	format        format
	colour        choice
	selector      string
	allNamespaces bool
	compare       bool
}

func diffCommand() *cobra.Command {
	o := diffOptions{colour: choice{value: "auto"}}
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
		Args:              cobra.ArbitraryArgs,
		ValidArgsFunction: completion(o.completeTargets),
		RunE: func(command *cobra.Command, args []string) error {
			drifted, err := o.run(command, args)
			switch {
			case err != nil:
				return exit{exitTrouble, err}
			case drifted:
				return exit{code: exitDrift}
			}
			return nil
		},
	}
	// A mistyped flag must not read as drift.
	command.SetFlagErrorFunc(func(_ *cobra.Command, err error) error {
		return exit{exitTrouble, fmt.Errorf("%w; see skeg diff --help", err)}
	})
	o.project.addFlags(command)
	o.connection.addFlags(command)
	o.format.addFlag(command)
	o.colour.addFlag(command, "color", "", "when to colour the output; auto is on a terminal, unless NO_COLOR is set", "auto", "always", "never")
	flags := command.Flags()
	flags.BoolVarP(&o.allNamespaces, "all-namespaces", "A", false, "check resources in every namespace")
	flags.StringVarP(&o.selector, "selector", "l", "", "check only resources with these labels, such as tier=gold")
	flags.BoolVar(&o.compare, "compare", false, "show the verdicts of the three built-in strategies side by side")
	return command
}

// run reports all that it could check, even beside an error.
func (o *diffOptions) run(command *cobra.Command, args []string) (drifted bool, err error) {
	targets, selector, err := o.selection(args)
	if err != nil {
		return false, err
	}
	file, programs, err := o.project.load(command)
	if err != nil {
		return false, err
	}
	// The inspector runs its own, whose output is masked.
	programs.Close()
	config, namespace, err := o.connection.config()
	if err != nil {
		return false, err
	}
	scope := "the namespace " + namespace
	if o.allNamespaces {
		namespace, scope = "", "any namespace"
	}
	f, err := newFinder(config, file.Watches, namespace)
	if err != nil {
		return false, err
	}
	resources, notFound := f.find(command.Context(), targets, selector)
	if len(resources) == 0 && notFound != nil {
		return false, notFound
	}
	if len(resources) == 0 {
		command.PrintErrf("No watched resources found in %s.\n", scope)
	}
	report, err := o.inspect(command, config, resources, byName(targets))
	if err != nil {
		return false, err
	}

	out := command.OutOrStdout()
	colours := o.colour.value == "always" || o.colour.value == "auto" && bool(paletteFor(out))
	if err := o.format.print(out, report, func() string { return report.text(palette(colours)) }); err != nil {
		return false, err
	}
	if o.format.forPeople() && len(resources) > 0 {
		command.PrintErrln(report.summary())
	}
	return report.Drifted > 0, errors.Join(notFound, report.failures())
}

func (o *diffOptions) selection(args []string) ([]target, labels.Selector, error) {
	targets, err := parseTargets(args)
	if err != nil {
		return nil, nil, err
	}
	if byName(targets) && (o.allNamespaces || o.selector != "") {
		return nil, nil, errors.New("a name cannot be combined with --all-namespaces or --selector")
	}
	selector, err := labels.Parse(o.selector)
	if err != nil {
		return nil, nil, fmt.Errorf("--selector: %w", err)
	}
	return targets, selector, nil
}
